//go:build !linux

package sandbox

import (
	"errors"
	"fmt"
	"os/exec"
)

// Best returns None, since only Linux has the other levels.
func Best(most Level) (level Level, why string) {
	if most == None {
		return None, ""
	}
	return None, "a sandbox needs Linux"
}

// Through fails, since only Linux has a sandbox.
func (s Spec) Through(*exec.Cmd) error {
	return fmt.Errorf("start a sandbox: %w", errors.ErrUnsupported)
}
