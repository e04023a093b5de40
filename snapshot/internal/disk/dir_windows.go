package disk

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unsafe"

	"golang.org/x/sys/windows"
)

// KeepsExecutable reports whether this system has an executable bit.
const KeepsExecutable = false

// A Dir is an open folder. Its methods take slash-separated paths under it, and
// never follow a link that is the path's last part.
type Dir struct {
	file *os.File
}

// Open opens the folder at path, following links.
func Open(path string) (*Dir, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	return &Dir{f}, nil
}

// at calls call with the full name of path, unless Windows would read path as
// something else: another folder, a device, a stream, or a shorter name.
func (d *Dir) at(path string, call func(name string) error) error {
	for part := range strings.SplitSeq(path, "/") {
		if !filepath.IsLocal(part) || strings.ContainsAny(part, `\:`) || strings.TrimRight(part, ". ") != part {
			return &fs.PathError{Op: "open", Path: d.Path(path), Err: errors.New("this name is not allowed on Windows")}
		}
	}
	return call(d.Path(path))
}

// Sub opens a folder.
func (d *Dir) Sub(path string) (*Dir, error) {
	s, err := d.Stat(path)
	if err != nil {
		return nil, err
	}
	if s.Kind == Link {
		return nil, &fs.PathError{Op: "open", Path: d.Path(path), Err: windows.ERROR_DIRECTORY}
	}
	return Open(d.Path(path))
}

func statOf(h windows.Handle, mode fs.FileMode) (Stat, error) {
	var info windows.ByHandleFileInformation
	if err := windows.GetFileInformationByHandle(h, &info); err != nil {
		return Stat{}, err
	}
	var basic struct {
		created, accessed, written, changed windows.Filetime
		_                                   [8]byte
	}
	if err := windows.GetFileInformationByHandleEx(h, windows.FileBasicInfo, (*byte)(unsafe.Pointer(&basic)), uint32(unsafe.Sizeof(basic))); err != nil {
		return Stat{}, err
	}
	if basic.changed == (windows.Filetime{}) {
		basic.changed = basic.written
	}
	return Stat{
		Kind: kindOf(mode), Size: int64(info.FileSizeHigh)<<32 | int64(info.FileSizeLow),
		Mtime: basic.written.Nanoseconds(), Ctime: basic.changed.Nanoseconds(),
		Inode: uint64(info.FileIndexHigh)<<32 | uint64(info.FileIndexLow),
	}, nil
}

// Stat describes path. Its Kind is Absent if there is no such entry.
func (d *Dir) Stat(path string) (s Stat, err error) {
	err = d.at(path, func(name string) error {
		info, err := os.Lstat(name)
		if err != nil {
			return err
		}
		if s.Kind = kindOf(info.Mode()); s.Kind != Regular {
			return nil
		}
		f, err := d.Open(path)
		if err != nil {
			return err
		}
		defer f.Close()
		s, err = f.Stat()
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return Stat{}, nil
	}
	return s, err
}

// Readlink returns a link's target.
func (d *Dir) Readlink(path string) (target string, err error) {
	err = d.at(path, func(name string) (err error) {
		target, err = os.Readlink(name)
		return err
	})
	return filepath.ToSlash(target), err
}

// Symlink makes a link at path.
func (d *Dir) Symlink(target, path string) error {
	return d.at(path, func(name string) error { return os.Symlink(target, name) })
}

// Mkdir makes a folder.
func (d *Dir) Mkdir(path string) error {
	return d.at(path, func(name string) error { return os.Mkdir(name, 0o777) })
}

// Remove deletes a file, a link or an empty folder.
func (d *Dir) Remove(path string, _ Kind) error { return d.at(path, os.Remove) }

// Rename moves an entry, replacing any file at to.
func (d *Dir) Rename(from, to string) error {
	return d.at(to, func(name string) error { return os.Rename(d.Path(from), name) })
}

// A File is an open file.
type File struct {
	*os.File
}

func (d *Dir) open(path string, flags int) (f *File, err error) {
	err = d.at(path, func(name string) error {
		file, err := os.OpenFile(name, flags, 0o666)
		if err == nil {
			f = &File{file}
		}
		return err
	})
	return f, err
}

// Open opens a file to read.
func (d *Dir) Open(path string) (*File, error) { return d.open(path, os.O_RDONLY) }

// Create makes a file that must not exist yet.
func (d *Dir) Create(path string, _ bool) (*File, error) {
	return d.open(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
}

// Stat describes the open file.
func (f *File) Stat() (Stat, error) {
	info, err := f.File.Stat()
	if err != nil {
		return Stat{}, err
	}
	return statOf(windows.Handle(f.Fd()), info.Mode())
}

// Alive reports whether a process of this host has the given id.
func Alive(pid int) bool {
	h, err := windows.OpenProcess(windows.PROCESS_QUERY_LIMITED_INFORMATION, false, uint32(pid))
	if err != nil {
		return !errors.Is(err, windows.ERROR_INVALID_PARAMETER)
	}
	_ = windows.CloseHandle(h)
	return true
}

// CanSyncAll reports whether SyncAll does anything on this system.
const CanSyncAll = false

// SyncAll would flush the folder's whole file system.
func (d *Dir) SyncAll() error { return nil }

// OnNetwork reports whether path is on a network file system.
func OnNetwork(path string) bool {
	root, err := windows.UTF16PtrFromString(filepath.VolumeName(path) + `\`)
	return err == nil && windows.GetDriveType(root) == windows.DRIVE_REMOTE
}

func (f *File) descriptor() uintptr { return 0 }
