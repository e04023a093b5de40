package objstore

import (
	"io"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

func renameNoReplace(from, to string) error {
	return os.NewSyscallError("rename", unix.Renameat2(unix.AT_FDCWD, from, unix.AT_FDCWD, to, unix.RENAME_NOREPLACE))
}

// A directWriter sends the whole blocks of a large, aligned write straight to the
// disk. They are about to be synced anyway, and a second copy of a dataset would
// only push the first out of the page cache.
type directWriter struct{ file *os.File }

func bulkWriter(file *os.File) io.Writer { return directWriter{file} }

func (w directWriter) Write(p []byte) (done int, err error) {
	const block, worthwhile = 4096, 2 << 20
	fd := w.file.Fd()
	if len(p) >= worthwhile && uintptr(unsafe.Pointer(&p[0]))%block == 0 {
		if _, err := unix.FcntlInt(fd, unix.F_SETFL, unix.O_DIRECT); err == nil {
			// What the file system refuses goes the usual way, which reports real failures.
			done, _ = w.file.Write(p[:len(p)&^(block-1)])
			if _, err := unix.FcntlInt(fd, unix.F_SETFL, 0); err != nil {
				return done, os.NewSyscallError("fcntl", err)
			}
		}
	}
	n, err := w.file.Write(p[done:])
	return done + n, err
}
