//go:build !linux && !darwin

package main

import "os"

// Here nothing is flushed, and peak memory is unknown.
var flush script

func peakMemory(*os.ProcessState) int64 { return 0 }

func forgetPeakMemory() {}

// evict can do nothing here, so a cold step may find its files cached.
func evict(string) error { return nil }
