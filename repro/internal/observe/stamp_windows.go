package observe

import (
	"io/fs"
	"syscall"
)

func identity(info fs.FileInfo) (changed int64, inode uint64) {
	if data, ok := info.Sys().(*syscall.Win32FileAttributeData); ok {
		inode = uint64(data.CreationTime.Nanoseconds())
	}
	return info.ModTime().UnixNano(), inode
}
