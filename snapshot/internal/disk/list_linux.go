package disk

import (
	"bytes"
	"encoding/binary"
	"io/fs"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

var listBuffers = sync.Pool{New: func() any { return new([32 << 10]byte) }}

// names reads the kernel's records itself, since os.File allocates twice for each.
func (d *Dir) names() (names []Name, err error) {
	buf := listBuffers.Get().(*[32 << 10]byte)
	defer listBuffers.Put(buf)
	for {
		var n int
		if err := retry(func() (err error) { n, err = unix.Getdents(d.fd, buf[:]); return err }); err != nil {
			return nil, &fs.PathError{Op: "list", Path: d.file.Name(), Err: err}
		}
		if n == 0 {
			return names, nil
		}
		if names, err = d.appendNames(names, buf[:n]); err != nil {
			return nil, err
		}
	}
}

// These are places in a record.
const (
	lengthAt = int(unsafe.Offsetof(unix.Dirent{}.Reclen))
	typeAt   = int(unsafe.Offsetof(unix.Dirent{}.Type))
	nameAt   = int(unsafe.Offsetof(unix.Dirent{}.Name))
)

func recordLength(records []byte) int { return int(binary.NativeEndian.Uint16(records[lengthAt:])) }

// appendNames adds the entries of some records. Their names share one string.
func (d *Dir) appendNames(names []Name, records []byte) ([]Name, error) {
	count := 0
	for rest := records; len(rest) > 0; rest = rest[recordLength(rest):] {
		count++
	}
	var text strings.Builder
	text.Grow(len(records) - count*(nameAt+1))
	for names = slices.Grow(names, count); len(records) > 0; records = records[recordLength(records):] {
		raw, start := records[nameAt:recordLength(records)], text.Len()
		text.Write(raw[:bytes.IndexByte(raw, 0)])
		n := Name{Name: text.String()[start:], Kind: Other}
		if n.Name == "." || n.Name == ".." {
			continue
		}
		switch records[typeAt] {
		case unix.DT_REG:
			n.Kind = Regular
		case unix.DT_DIR:
			n.Kind = Folder
		case unix.DT_LNK:
			n.Kind = Link
		case unix.DT_UNKNOWN: // some file systems keep no types in folders
			stat, err := d.Stat(n.Name)
			if err != nil {
				return nil, err
			}
			n.Kind = stat.Kind
		}
		if n.Kind != Absent {
			names = append(names, n)
		}
	}
	return names, nil
}
