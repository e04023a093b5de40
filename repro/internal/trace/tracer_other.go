//go:build !linux || !(amd64 || arm64)

package trace

import (
	"errors"
	"os/exec"
	"runtime"
)

var errUnsupported = errors.New("tracing needs Linux on amd64 or arm64, and this is " + runtime.GOOS + " on " + runtime.GOARCH)

// A Tracer cannot be had on this system.
type Tracer struct{}

// Start always fails on this system.
func Start(Options) (*Tracer, error) { return nil, errUnsupported }

// Through always fails on this system.
func (*Tracer) Through(*exec.Cmd) error { return errUnsupported }

// Stop always fails on this system.
func (*Tracer) Stop() (leftRunning bool, err error) { return false, errUnsupported }
