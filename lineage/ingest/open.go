package ingest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lineal/lineage/openlineage"
)

// asText undoes gzip, and UTF-16 or UTF-8 with a byte order mark.
func asText(r io.Reader) io.Reader {
	return transform.NewReader(openlineage.Unpack(r), unicode.BOMOverride(transform.Nop))
}

// isStream reports whether a path can be read only once, as a pipe can.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// open may be called again for the same path.
func (in *ingestion) open(path string) (*os.File, error) {
	if in.copies[path] == "" && isStream(path) {
		if err := in.keep(path); err != nil {
			return nil, fmt.Errorf("read %s: %w", path, err)
		}
	}
	if kept := in.copies[path]; kept != "" {
		path = kept
	}
	return os.Open(path)
}

// stream reads a file once, with no copy.
func (in *ingestion) stream(path string, read func(io.Reader) error) error {
	if path == "-" {
		return read(in.Stdin)
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return read(file)
}

func (in *ingestion) keep(path string) error {
	return in.stream(path, func(stream io.Reader) error {
		kept, err := os.CreateTemp("", "lineal-ingest-")
		if err != nil {
			return err
		}
		in.copies[path] = kept.Name()
		_, err = io.Copy(kept, stream)
		return errors.Join(err, kept.Close())
	})
}

// maxWhole bounds a file that is read whole, once it is unpacked.
const maxWhole = 512 << 20

// whole returns the text of a file, with LF for CRLF.
func (in *ingestion) whole(path string) ([]byte, error) {
	file, err := in.open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(asText(file), maxWhole+1))
	if len(data) > maxWhole {
		return nil, fmt.Errorf("it is larger than %d MiB; split it, or leave out the rows of a dump", maxWhole>>20)
	} else if bytes.Contains(data, []byte("\r\n")) {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	return data, err
}
