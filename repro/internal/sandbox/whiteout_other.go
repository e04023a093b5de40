//go:build !linux

package sandbox

import "errors"

// Whiteout fails, since only Linux has overlays.
func Whiteout(string) error { return errors.ErrUnsupported }
