package env

import (
	"context"
	"errors"
	"os/exec"
)

const condaUnderVenv = "conda"

// BuildOptions say where and how to build.
type BuildOptions struct {
	Cache   string
	Log     func(string)
	Confine func(cmd *exec.Cmd, writable []string) error
}

// Built is an environment that is ready to use.
type Built struct {
	Prefix, Python string
	Notes          []string
	Cached         bool
}

// NeedsBuild reports whether a build would bring present nearer to recorded.
func NeedsBuild(recorded, present Environment) bool { return false }

// Build makes the recorded environment.
func Build(context.Context, Environment, BuildOptions) (*Built, error) {
	return nil, errors.ErrUnsupported
}

// Formats lists what Export writes.
func Formats() []string { return []string{"requirements", "conda", "dockerfile"} }

// Export writes e in a form that other tools build.
func (e Environment) Export(format string) (text string, notes []string, err error) {
	return "", nil, errors.ErrUnsupported
}
