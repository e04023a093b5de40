package bundle

import (
	"archive/tar"
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"lineal/objstore"
)

const (
	blockSize = 512
	// endSize is that of the empty blocks which end a tar file.
	endSize = 2 * blockSize
	// storeFolder holds the objects of the excerpt.
	storeFolder = "store/"
)

// An archive is a tar file in one fixed form, so that no byte of it is left to choice. It is
// also the store of the objects in its storeFolder, which are read where they lie.
type archive struct {
	file *os.File
	// sealed is set if nothing may be added.
	sealed bool

	mu      sync.Mutex
	members []member
	named   map[string]member
	end     int64
}

// A member is a file in an archive.
type member struct {
	name         string
	offset, size int64
	// sha256 is set if this process wrote it.
	sha256 string
}

func (a *archive) open(m member) *io.SectionReader {
	return io.NewSectionReader(a.file, m.offset, m.size)
}

// header returns the one block that comes before a member.
func header(name string, size int64) ([]byte, error) {
	var block bytes.Buffer
	err := tar.NewWriter(&block).WriteHeader(&tar.Header{Name: name, Size: size, Mode: 0o644, ModTime: time.Unix(0, 0), Typeflag: tar.TypeReg, Format: tar.FormatGNU})
	if err == nil && block.Len() != blockSize {
		err = fmt.Errorf("the name %.100q is too long", name)
	}
	return block.Bytes(), err
}

func padding(size int64) int64 { return -size & (blockSize - 1) }

func sha256Of(ctx context.Context, r io.Reader) (string, error) {
	hash := sha256.New()
	for ctx.Err() == nil {
		if _, err := io.CopyN(hash, r, 16<<20); errors.Is(err, io.EOF) {
			return hex.EncodeToString(hash.Sum(nil)), nil
		} else if err != nil {
			return "", err
		}
	}
	return "", context.Cause(ctx)
}

func (a *archive) add(ctx context.Context, name string, body objstore.Body) error {
	head, err := header(name, body.Size())
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if _, taken := a.named[name]; taken {
		return objstore.ErrConflict
	} else if len(a.members) == maxParts {
		return fmt.Errorf("a bundle has at most %d parts; leave the data out", maxParts)
	}
	m, out := member{name: name, offset: a.end + blockSize, size: body.Size()}, io.NewOffsetWriter(a.file, a.end)
	if _, err := out.Write(head); err != nil {
		return err
	}
	if m.sha256, err = sha256Of(ctx, io.TeeReader(io.NewSectionReader(body, 0, m.size), out)); err != nil {
		return err
	}
	// The next member overwrites the end.
	if _, err := out.Write(make([]byte, padding(m.size)+endSize)); err != nil {
		return err
	}
	a.members, a.named[name], a.end = append(a.members, m), m, m.offset+m.size+padding(m.size)
	return nil
}

// readArchive lists the members of any tar file, and reads none of them.
func readArchive(file *os.File, size int64) (*archive, error) {
	a, whole := &archive{file: file, sealed: true, named: map[string]member{}, end: size}, io.NewSectionReader(file, 0, size)
	for entries, n := tar.NewReader(whole), 0; n <= maxParts; n++ {
		h, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return a, nil
		} else if err != nil {
			return nil, err
		} else if len(h.Name) > blockSize {
			return nil, errors.New("a name in it is too long")
		}
		if offset, _ := whole.Seek(0, io.SeekCurrent); h.Typeflag != tar.TypeDir {
			a.named[h.Name] = member{name: h.Name, offset: offset, size: h.Size}
			a.members = append(a.members, a.named[h.Name])
		}
	}
	return nil, fmt.Errorf("it has more than %d parts", maxParts)
}

// isCanonical reports whether all the bytes around the members are as add writes them.
func (a *archive) isCanonical() bool {
	at, gap := int64(0), int64(0)
	holds := func(wanted []byte) bool {
		wanted = append(make([]byte, gap), wanted...)
		found := make([]byte, len(wanted))
		n, _ := a.file.ReadAt(found, at)
		at += int64(len(wanted))
		return bytes.Equal(found[:n], wanted)
	}
	for _, m := range a.members {
		if head, err := header(m.name, m.size); err != nil || !holds(head) || at != m.offset {
			return false
		}
		at, gap = at+m.size, padding(m.size)
	}
	return holds(make([]byte, endSize)) && at == a.end
}

var errSealed = errors.New("a bundle is never changed")

func (a *archive) Get(_ context.Context, key string, span objstore.Span) (io.ReadCloser, error) {
	a.mu.Lock()
	m, ok := a.named[storeFolder+key]
	if a.mu.Unlock(); !ok {
		return nil, fmt.Errorf("%s: %w", key, objstore.ErrNotFound)
	}
	length := max(0, m.size-span.Offset)
	if span.Length > 0 {
		length = min(length, span.Length)
	}
	return io.NopCloser(io.NewSectionReader(a.open(m), span.Offset, length)), nil
}

func (a *archive) Put(ctx context.Context, key string, body objstore.Body, _ objstore.Condition) error {
	if a.sealed {
		return errSealed
	}
	return a.add(ctx, storeFolder+key, body)
}

func (a *archive) List(_ context.Context, prefix, after string) iter.Seq2[objstore.Info, error] {
	a.mu.Lock()
	named := maps.Clone(a.named)
	a.mu.Unlock()
	return func(yield func(objstore.Info, error) bool) {
		for _, name := range slices.Sorted(maps.Keys(named)) {
			key, inStore := strings.CutPrefix(name, storeFolder)
			if inStore && strings.HasPrefix(key, prefix) && key > after && !yield(objstore.Info{Key: key, Size: named[name].size}, nil) {
				return
			}
		}
	}
}

func (a *archive) Delete(context.Context, string) error { return errSealed }
