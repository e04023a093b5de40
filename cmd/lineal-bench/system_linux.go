package main

import (
	"os"
	"runtime/debug"
	"syscall"

	"golang.org/x/sys/unix"
)

// flush waits until the file system of the working folder is on disk.
var flush = script{"sync -f ."}

// peakMemory is that of the largest process among a command and its children.
func peakMemory(state *os.ProcessState) int64 {
	return int64(state.SysUsage().(*syscall.Rusage).Maxrss) * kib
}

// forgetPeakMemory shrinks this process and resets its own peak, which Linux
// hands to each child as the least peak that the child can report.
func forgetPeakMemory() {
	debug.FreeOSMemory()
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
}

// evict drops a file's clean pages from the page cache.
func evict(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return unix.Fadvise(int(file.Fd()), 0, 0, unix.FADV_DONTNEED)
}
