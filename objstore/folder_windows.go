package objstore

import (
	"cmp"
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

// syncDir does nothing: Windows has no documented way to sync a folder, and
// NTFS journals changes of name in order.
func syncDir(string) error { return nil }

// unsupported reports whether the file system lacks the call that failed.
func unsupported(err error) bool {
	return errors.Is(err, errors.ErrUnsupported) || errors.Is(err, windows.ERROR_INVALID_FUNCTION)
}

func renameNoReplace(from, to string) error {
	from16, errFrom := windows.UTF16PtrFromString(from)
	to16, errTo := windows.UTF16PtrFromString(to)
	if err := cmp.Or(errFrom, errTo); err != nil {
		return err
	}
	return os.NewSyscallError("rename", windows.MoveFileEx(from16, to16, windows.MOVEFILE_WRITE_THROUGH))
}
