//go:build unix

package disk

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// KeepsExecutable reports whether this system has an executable bit.
const KeepsExecutable = true

// A Dir is an open folder. Its methods take slash-separated paths under it, and
// never follow a link that is the path's last part.
type Dir struct {
	file *os.File
	fd   int
}

// Open opens the folder at path, following links.
func Open(path string) (*Dir, error) {
	var fd int
	err := retry(func() (err error) {
		fd, err = unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
		return err
	})
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: path, Err: err}
	}
	return &Dir{os.NewFile(uintptr(fd), path), fd}, nil
}

func retry(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

// maxPath is below every system's limit on a path.
const maxPath = 1000

// at makes a system call on path, in steps if it is too long for one.
func (d *Dir) at(op, path string, call func(fd int, path string) error) error {
	if first, rest, ok := strings.Cut(path, "/"); ok && len(path) > maxPath {
		sub, err := d.Sub(first)
		if err != nil {
			return err
		}
		defer sub.Close()
		return sub.at(op, rest, call)
	}
	if err := retry(func() error { return call(d.fd, path) }); err != nil {
		return &fs.PathError{Op: op, Path: d.Path(path), Err: err}
	}
	return nil
}

func (d *Dir) open(op, path string, flags int, perm uint32) (opened int, err error) {
	err = d.at(op, path, func(fd int, path string) (err error) {
		opened, err = unix.Openat(fd, path, flags|unix.O_CLOEXEC|unix.O_NOFOLLOW, perm)
		return err
	})
	return opened, err
}

// Sub opens a folder.
func (d *Dir) Sub(path string) (*Dir, error) {
	fd, err := d.open("open", path, unix.O_RDONLY|unix.O_DIRECTORY, 0)
	if err != nil {
		return nil, err
	}
	return &Dir{os.NewFile(uintptr(fd), d.Path(path)), fd}, nil
}

func statOf(st *unix.Stat_t) Stat {
	s := Stat{Kind: Other, Size: st.Size, Mtime: st.Mtim.Nano(), Ctime: st.Ctim.Nano(), Inode: st.Ino}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		s.Kind, s.Executable = Regular, st.Mode&0o100 != 0
	case unix.S_IFDIR:
		s.Kind = Folder
	case unix.S_IFLNK:
		s.Kind = Link
	}
	return s
}

// Stat describes path. Its Kind is Absent if there is no such entry.
func (d *Dir) Stat(path string) (Stat, error) {
	var st unix.Stat_t
	err := d.at("stat", path, func(fd int, path string) error { return unix.Fstatat(fd, path, &st, unix.AT_SYMLINK_NOFOLLOW) })
	if err == nil {
		return statOf(&st), nil
	}
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, unix.ENOTDIR) {
		err = nil
	}
	return Stat{}, err
}

// Readlink returns a link's target.
func (d *Dir) Readlink(path string) (string, error) {
	buf, n := make([]byte, 4097), 0
	err := d.at("readlink", path, func(fd int, path string) (err error) {
		n, err = unix.Readlinkat(fd, path, buf)
		return err
	})
	return string(buf[:max(n, 0)]), err
}

// Symlink makes a link at path.
func (d *Dir) Symlink(target, path string) error {
	return d.at("link", path, func(fd int, path string) error { return unix.Symlinkat(target, fd, path) })
}

// Mkdir makes a folder.
func (d *Dir) Mkdir(path string) error {
	return d.at("mkdir", path, func(fd int, path string) error { return unix.Mkdirat(fd, path, 0o777) })
}

// Remove deletes a file, a link or, if kind is Folder, an empty folder.
func (d *Dir) Remove(path string, kind Kind) error {
	flags := 0
	if kind == Folder {
		flags = unix.AT_REMOVEDIR
	}
	return d.at("remove", path, func(fd int, path string) error { return unix.Unlinkat(fd, path, flags) })
}

// Rename moves an entry, replacing any file at to.
func (d *Dir) Rename(from, to string) error {
	return d.at("rename", from, func(fromFD int, from string) error {
		return errors.Unwrap(d.at("rename", to, func(toFD int, to string) error { return unix.Renameat(fromFD, from, toFD, to) }))
	})
}

// A File is an open file. It costs less to open than an os.File, and must be
// closed.
type File struct {
	fd   int
	dir  *Dir
	path string
}

// Open opens a file to read. It does not wait on a FIFO.
func (d *Dir) Open(path string) (*File, error) {
	fd, err := d.open("open", path, unix.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	return &File{fd, d, path}, nil
}

// Create makes a file that must not exist yet.
func (d *Dir) Create(path string, executable bool) (*File, error) {
	perm := uint32(0o666)
	if executable {
		perm = 0o777
	}
	fd, err := d.open("create", path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, perm)
	if err != nil {
		return nil, err
	}
	return &File{fd, d, path}, nil
}

func (f *File) descriptor() uintptr { return uintptr(f.fd) }

func (f *File) wrap(op string, err error) error {
	if err == nil {
		return nil
	}
	return &fs.PathError{Op: op, Path: f.dir.Path(f.path), Err: err}
}

func (f *File) Read(p []byte) (n int, err error) {
	err = retry(func() (err error) {
		n, err = unix.Read(f.fd, p)
		return err
	})
	if n == 0 && err == nil && len(p) > 0 {
		return 0, io.EOF
	}
	return max(n, 0), f.wrap("read", err)
}

func (f *File) Write(p []byte) (done int, err error) {
	for done < len(p) && err == nil {
		err = retry(func() error {
			n, err := unix.Write(f.fd, p[done:])
			done += max(n, 0)
			return err
		})
	}
	return done, f.wrap("write", err)
}

// Stat describes the open file.
func (f *File) Stat() (Stat, error) {
	var st unix.Stat_t
	err := retry(func() error { return unix.Fstat(f.fd, &st) })
	return statOf(&st), f.wrap("stat", err)
}

// Sync makes what was written durable.
func (f *File) Sync() error { return f.wrap("sync", retry(func() error { return unix.Fsync(f.fd) })) }

// Close closes the file.
func (f *File) Close() error { return f.wrap("close", unix.Close(f.fd)) }

// Alive reports whether a process of this host has the given id.
func Alive(pid int) bool { return !errors.Is(unix.Kill(pid, 0), unix.ESRCH) }
