package sandbox

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"lineal/repro/internal/child"
)

// A setup is a Spec whose From and Scratch paths hold no symbolic links.
type setup struct {
	Spec
	// Needed lists paths to keep in sight under a folder that cannot be listed.
	Needed []string
}

var shim = child.NewShim("lineal-sandbox", func(s setup) error {
	confine := s.enterNamespaces
	if s.Level == Landlock {
		confine = s.enterLandlock
	}
	if err := confine(); err != nil {
		return fmt.Errorf("set up the sandbox: %w", err)
	}
	return nil
})

// Best returns the strongest level that works here, but none stronger than most,
// which may be empty. It tries each in a new process, at some 20 ms a try. The
// phrase says why stronger levels failed and what this kernel's Landlock lacks;
// it is empty if there is nothing to say.
func Best(most Level) (level Level, why string) {
	if most == None {
		return None, ""
	}
	var reasons []string
	if most != Landlock {
		err := probe(Namespaces)
		if err == nil {
			return Namespaces, ""
		}
		reasons = append(reasons, "this user cannot mount in a namespace of their own ("+cause(err)+")")
	}
	if abi := landlockABI(); abi == 0 {
		level, reasons = None, append(reasons, "the kernel offers no Landlock")
	} else if err := probe(Landlock); err != nil {
		level, reasons = None, append(reasons, "Landlock does not work ("+cause(err)+")")
	} else {
		level, reasons = Landlock, append(reasons, landlockGaps(abi)...)
	}
	return level, strings.Join(reasons, "; ")
}

// cause leaves out the shim's own path, which means nothing to a user.
func cause(err error) string {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno.Error()
	}
	return strings.TrimPrefix(err.Error(), "set up the sandbox: ")
}

// probe builds a small sandbox, since some systems let a user make a namespace
// and then refuse every mount in it.
func probe(level Level) error {
	dir, err := os.MkdirTemp("", "lineal-probe-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	cmd := &exec.Cmd{Dir: "/"}
	spec := Spec{Level: level, Scratch: dir, Mounts: []Mount{{From: dir, To: "/lineal-probe", Mode: Writable}}}
	if err := spec.Through(cmd); err != nil {
		return err
	}
	return cmd.Wait()
}

// Through starts cmd in the sandbox, as a [child.Command.Through]. The process
// that it starts becomes the command, and cmd.Dir is a path inside the sandbox.
func (s Spec) Through(cmd *exec.Cmd) (err error) {
	if s.Level != Namespaces && s.Level != Landlock {
		return fmt.Errorf("set up the sandbox: there is none at the level %q", s.Level)
	}
	if cmd.Dir, err = filepath.Abs(cmd.Dir); err != nil {
		return err
	}
	if s, err = s.resolved(); err != nil {
		return fmt.Errorf("set up the sandbox: %w", err)
	}
	if s.Level == Namespaces {
		askForNamespaces(cmd, s)
	}
	needed := []string{cmd.Dir}
	for _, entry := range cmd.Environ() {
		_, value, _ := strings.Cut(entry, "=")
		needed = append(needed, filepath.SplitList(value)...)
	}
	needed = slices.DeleteFunc(append(needed, cmd.Args...), func(path string) bool { return !filepath.IsAbs(path) })
	return shim.Start(cmd, setup{s, needed})
}

func (s Spec) resolved() (_ Spec, err error) {
	paths := append([]string{s.Scratch}, s.Hide...)
	for _, m := range s.Mounts {
		paths = append(paths, m.From, m.To)
	}
	if i := slices.IndexFunc(paths, func(path string) bool { return !filepath.IsAbs(path) }); i >= 0 {
		return s, fmt.Errorf("the path %q is not absolute", paths[i])
	}
	s.Mounts = slices.Clone(s.Mounts)
	for i, m := range s.Mounts {
		if s.Mounts[i].From, err = filepath.EvalSymlinks(m.From); err != nil {
			return s, err
		}
	}
	s.Scratch, err = filepath.EvalSymlinks(s.Scratch)
	return s, err
}

// under returns the rest of a clean path that is dir or lies below it.
func under(dir, path string) (rest string, ok bool) {
	return strings.CutPrefix(path+"/", strings.TrimSuffix(dir, "/")+"/")
}
