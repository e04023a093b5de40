package disk

import "golang.org/x/sys/unix"

// CanSyncAll reports whether SyncAll does anything on this system.
const CanSyncAll = true

// SyncAll flushes the file systems, which for many new files is far quicker
// than flushing each.
func (d *Dir) SyncAll() error { return unix.Sync() }

// OnNetwork reports whether path is on a file system that other hosts may share.
func OnNetwork(path string) bool {
	var st unix.Statfs_t
	return unix.Statfs(path, &st) == nil && st.Flags&unix.MNT_LOCAL == 0
}
