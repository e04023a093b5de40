package disk

import (
	"io/fs"

	"golang.org/x/sys/unix"
)

// CanSyncAll reports whether SyncAll does anything on this system.
const CanSyncAll = true

// SyncAll flushes the folder's whole file system, which for many new files is
// far quicker than flushing each.
func (d *Dir) SyncAll() error {
	if err := unix.Syncfs(d.fd); err != nil {
		return &fs.PathError{Op: "sync", Path: d.file.Name(), Err: err}
	}
	return nil
}

// OnNetwork reports whether path is on a file system that other hosts may share.
func OnNetwork(path string) bool {
	const lustre, gpfs, beegfs, weka, panfs = 0x0BD00BD0, 0x47504653, 0x19830326, 0x18031977, 0xAAD7AAEA
	var st unix.Statfs_t
	if unix.Statfs(path, &st) != nil {
		return false
	}
	switch uint32(st.Type) {
	case unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC, unix.CEPH_SUPER_MAGIC,
		unix.V9FS_MAGIC, unix.FUSE_SUPER_MAGIC, unix.AFS_SUPER_MAGIC, unix.OCFS2_SUPER_MAGIC, lustre, gpfs, beegfs, weka, panfs:
		return true
	}
	return false
}

// setDirect turns the page cache off or on for a file, and reports whether it could.
func setDirect(fd uintptr, direct bool) bool {
	flags := 0
	if direct {
		flags = unix.O_DIRECT
	}
	_, err := unix.FcntlInt(fd, unix.F_SETFL, flags)
	return err == nil
}

// preferHugePages spares a fault for each page of a large buffer.
func preferHugePages(buf []byte) {
	if len(buf) >= 4<<20 {
		_ = unix.Madvise(buf[:len(buf)&^(Block-1)], unix.MADV_HUGEPAGE)
	}
}
