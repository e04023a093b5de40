package main

import (
	"os"
	"syscall"
)

var flush = script{"sync"}

func peakMemory(state *os.ProcessState) int64 { return state.SysUsage().(*syscall.Rusage).Maxrss }

func forgetPeakMemory() {}
