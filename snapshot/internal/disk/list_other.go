//go:build !linux

package disk

import (
	"errors"
	"io"
	"io/fs"
)

func (d *Dir) names() (names []Name, err error) {
	for {
		entries, err := d.file.ReadDir(1024)
		for _, e := range entries {
			names = append(names, Name{e.Name(), kindOf(e.Type())})
		}
		if errors.Is(err, io.EOF) {
			return names, nil
		}
		if err != nil {
			return nil, err
		}
	}
}

func kindOf(mode fs.FileMode) Kind {
	switch {
	case mode&fs.ModeSymlink != 0:
		return Link
	case mode.IsDir():
		return Folder
	case mode.Type()&^fs.ModeIrregular == 0: // cloud placeholders on Windows are irregular
		return Regular
	}
	return Other
}
