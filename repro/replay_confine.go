package repro

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"lineal/repro/internal/child"
	"lineal/repro/internal/sandbox"
	"lineal/repro/internal/slash"
)

const scratchName = "scratch"

// confine sends the command through the sandbox.
func (s *stage) confine(c *child.Command) error {
	if s.Sandbox == NoSandbox {
		return nil
	}
	spec := sandbox.Spec{Level: s.Sandbox, Network: s.Network, Scratch: filepath.Join(s.temp, scratchName)}
	if err := os.Mkdir(spec.Scratch, 0o777); err != nil {
		return err
	}
	spec.Mounts = []sandbox.Mount{{From: s.Root, To: s.Root, Mode: sandbox.Writable}}
	if spec.Level == Landlock {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{From: s.temp, To: s.temp, Mode: sandbox.Writable})
		for _, m := range s.moves {
			spec.Hide = append(spec.Hide, m.from)
		}
		c.Env = append(c.Env, "TMPDIR="+spec.Scratch)
	} else if err := s.addViews(&spec, c); err != nil {
		return err
	}
	spec.Mounts = append(spec.Mounts, s.mounts...)
	c.Through = spec.Through
	return nil
}

// addViews shows each stand-in at its recorded path, and catches what programs write at
// home and in temporary folders.
func (s *stage) addViews(spec *sandbox.Spec, c *child.Command) error {
	home := getVariable(c.Env, "HOME")
	// The command may find a file by way of its home, which was another.
	isAtHome := func(key string) bool { return slash.Under(key, s.of.Home) }
	if path.IsAbs(s.of.Home) && s.of.Home != "/" && s.of.Home != home &&
		(slices.ContainsFunc(s.outputKeys(), isAtHome) || slices.ContainsFunc(s.of.Inputs, func(in Input) bool { return isAtHome(in.Source) })) {
		home, c.Env = s.of.Home, append(c.Env, "HOME="+s.of.Home)
	}
	for _, dir := range []string{home, "/tmp", "/var/tmp", getVariable(c.Env, "TMPDIR"), getVariable(c.Env, "XDG_CACHE_HOME")} {
		dir = path.Clean(dir)
		if !path.IsAbs(dir) || dir == "/" || s.place(dir) != "" || slices.ContainsFunc(spec.Mounts, func(m sandbox.Mount) bool { return slash.Under(dir, m.To) }) {
			continue
		}
		upper := filepath.Join(spec.Scratch, fmt.Sprint("upper", len(spec.Mounts)))
		if err := os.Mkdir(upper, 0o777); err != nil {
			return err
		}
		spec.Mounts = append(spec.Mounts, sandbox.Mount{From: upper, To: dir, Mode: sandbox.Overlay})
	}
	for _, dir := range slices.Sorted(maps.Keys(s.overlays)) {
		spec.Mounts = append(spec.Mounts, sandbox.Mount{From: s.overlays[dir], To: dir, Mode: sandbox.Overlay})
	}
	for _, m := range s.moves {
		mount := sandbox.Mount{From: m.to, To: m.from, Mode: sandbox.Writable}
		if m.readOnly {
			mount.Mode = sandbox.ReadOnly
		}
		if _, err := os.Stat(m.to); err == nil {
			spec.Mounts = append(spec.Mounts, mount)
		} else {
			spec.Hide = append(spec.Hide, m.from)
		}
	}
	return nil
}
