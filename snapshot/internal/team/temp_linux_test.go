package team

import (
	"os"
	"syscall"
	"testing"
)

// fastTempDir returns a folder in memory if there is ample room, since these tests
// would otherwise spend most of their time in fsync.
func fastTempDir(t *testing.T) string {
	const shared, ample = "/dev/shm", 2 << 30
	var fs syscall.Statfs_t
	if syscall.Statfs(shared, &fs) != nil || float64(fs.Bavail)*float64(fs.Bsize) < ample {
		return t.TempDir()
	}
	dir, err := os.MkdirTemp(shared, "lineal-test-")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
