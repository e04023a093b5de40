package lake

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

const (
	metadataFolder = "metadata/"
	metadataSuffix = ".metadata.json"
	hintPath       = metadataFolder + "version-hint.text"
)

func isMetadata(path string) bool {
	return strings.HasSuffix(strings.TrimSuffix(path, ".gz"), metadataSuffix)
}

// CutMetadata splits the path or URL of an Iceberg metadata file into that of its
// table, and the file's path in there.
func CutMetadata(location string) (table, file string, ok bool) {
	folder := location[:strings.LastIndexByte(location, '/')+1]
	table, ok = strings.CutSuffix(folder, metadataFolder)
	if !ok || !isMetadata(location) || table != "" && !strings.HasSuffix(table, "/") {
		return location, "", false
	}
	if file = location[len(table):]; table == "" {
		table = "."
	}
	return table, file, true
}

// metadataNumber reads the number in a name such as v3.metadata.json or 00003-UUID.gz.metadata.json.
func metadataNumber(path string) (int64, bool) {
	name, ok := strings.CutPrefix(path, metadataFolder)
	if !ok || !isMetadata(name) || strings.Contains(name, "/") {
		return 0, false
	}
	end := "-"
	if name, ok = strings.CutPrefix(name, "v"); ok {
		end = "."
	}
	name, _, _ = strings.Cut(name, end)
	return digits(name, 0)
}

// currentMetadata chooses among a table's metadata files.
func (r *reader) currentMetadata(all []string) (string, error) {
	if r.Metadata != "" {
		return r.Metadata, nil
	}
	slices.Sort(all)
	numbered, highest := map[int64][]string{}, int64(0)
	for _, path := range all {
		n, _ := metadataNumber(path)
		numbered[n], highest = append(numbered[n], path), max(highest, n)
	}
	newest := numbered[highest]
	if r.check(hintPath, anySize) == nil {
		data, err := r.read(hintPath, anySize)
		if err != nil {
			return "", err
		}
		hint := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
		if n, ok := digits(hint, 0); ok {
			// A writer commits by creating the next file, and only then updates the hint.
			for len(numbered[n+1]) == 1 && strings.HasPrefix(numbered[n+1][0], metadataFolder+"v") {
				n++
			}
			if len(numbered[n]) == 0 {
				return "", fmt.Errorf("%w: %q names version %d, whose metadata file is missing", ErrIncomplete, hintPath, n)
			}
			newest = numbered[n]
		} else if newest = []string{metadataFolder + hint}; !isMetadata(hint) {
			newest[0] += metadataSuffix
		}
		if n, _ := metadataNumber(newest[0]); n < highest {
			r.Warn(fmt.Sprintf("%s leads to %s, though %s is newer; to take that, give its URL", hintPath, newest[0], numbered[highest][0]))
		}
	} else if len(newest) == 1 && r.IcebergSnapshot == nil {
		if err := r.checkOneTable(newest[0], numbered[slices.Min(slices.Collect(maps.Keys(numbered)))]); err != nil {
			return "", err
		}
		r.Warn(fmt.Sprintf("%s is only a guess, as the newest: the table's catalog knows which is current; to be exact, give that file's URL", newest[0]))
	}
	if len(newest) > 1 {
		return "", fmt.Errorf("both %q and %q may be current; give the URL of the one that the table's catalog names", newest[0], newest[1])
	}
	return newest[0], nil
}

// checkOneTable refuses a folder in which a table was dropped and made again, since
// the highest number may be the dropped one's.
func (r *reader) checkOneTable(newest string, oldest []string) error {
	if slices.Equal(oldest, []string{newest}) {
		return nil
	}
	want := ""
	for _, path := range append([]string{newest}, oldest...) {
		var m struct {
			UUID string `json:"table-uuid"`
		}
		// A fault in the newest is reported when it is read, and the others are not needed.
		if data, err := r.readMetadata(path); err != nil || json.Unmarshal(data, &m) != nil || m.UUID == "" {
			continue
		} else if want = cmp.Or(want, m.UUID); m.UUID != want {
			return fmt.Errorf("%q and %q are of different tables, as when one is dropped and made again; give the URL of the metadata file that the catalog names", newest, path)
		}
	}
	return nil
}

func (r *reader) readMetadata(path string) ([]byte, error) {
	data, err := r.read(path, anySize)
	if err != nil || !bytes.HasPrefix(data, []byte{0x1f, 0x8b}) {
		return data, err
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(data))
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(unpacked, maxFile+1))
	}
	if err != nil {
		return nil, damaged(path, err)
	}
	return data, r.spend(path, int64(len(data)))
}
