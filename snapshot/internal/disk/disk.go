// Package disk reads and writes a user's files relative to an open folder, with
// few system calls and without following the links it finds. Start at [Open].
package disk

import (
	"io"
	"os"
	"slices"
	"strings"
	"time"
)

// A Kind is the type of a folder's entry.
type Kind uint8

// The kinds of entry. Other is a FIFO, socket or device.
const (
	Absent Kind = iota
	Regular
	Folder
	Link
	Other
)

// A Stat is what changes when a file does. Times are Unix nanoseconds.
type Stat struct {
	Kind         Kind
	Executable   bool
	Size         int64
	Mtime, Ctime int64
	Inode        uint64
}

// SettledBy reports whether the file was last changed so long before t that any
// later change must give it other times, however coarse its file system's clock.
func (s Stat) SettledBy(t time.Time) bool {
	step := ClockStep
	if s.Mtime%int64(time.Second) == 0 && s.Ctime%int64(10*time.Millisecond) == 0 {
		step = 2*time.Second + ClockStep // FAT, HFS+, ext3
	}
	return max(s.Mtime, s.Ctime) < t.Add(-step).UnixNano()
}

// ClockStep is above the tick of every file system that keeps fractions of a
// second.
const ClockStep = 20 * time.Millisecond

// A Name is one entry of a folder.
type Name struct {
	Name string
	Kind Kind
}

// List returns the folder's entries in byte order. It may be called once.
func (d *Dir) List() ([]Name, error) {
	names, err := d.names()
	slices.SortFunc(names, func(a, b Name) int { return strings.Compare(a.Name, b.Name) })
	return names, err
}

// Close releases the folder.
func (d *Dir) Close() error { return d.file.Close() }

// Path returns the full name of a slash-separated path under the folder.
func (d *Dir) Path(path string) string {
	return strings.TrimSuffix(d.file.Name(), string(os.PathSeparator)) + string(os.PathSeparator) + strings.ReplaceAll(path, "/", string(os.PathSeparator))
}

// ReadFile returns a whole file, or its first limit+1 bytes if it has more.
func (d *Dir) ReadFile(path string, limit int64) ([]byte, error) {
	f, err := d.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit+1))
}
