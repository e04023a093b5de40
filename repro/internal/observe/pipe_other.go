//go:build !linux

package observe

import "os"

// WatchPipe takes every pipe to have carried something.
func WatchPipe(*os.File) (carried func() bool) { return func() bool { return true } }
