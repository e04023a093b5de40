package main

import (
	"os"
	"syscall"
)

var flush = script{"sync"}

func peakMemory(state *os.ProcessState) int64 { return state.SysUsage().(*syscall.Rusage).Maxrss }

func forgetPeakMemory() {}

// evict can do nothing here, so a cold step may find its files cached.
func evict(string) error { return nil }
