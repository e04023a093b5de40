package repro

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"lineal/repro/internal/child"
	"lineal/repro/internal/env"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/sandbox"
	"lineal/repro/internal/slash"
)

// A choice is an environment that a replay could run in.
type choice struct {
	// prefix is empty for whatever this process's variables lead to.
	prefix string
	env.Survey
}

// equip finds or builds the environment, notes its drift, and returns the command.
func (s *stage) equip(ctx context.Context) (c child.Command, err error) {
	chosen := s.choose(ctx)
	if err := s.addScripts(chosen.Place); err != nil {
		return c, err
	}
	// Lock files come with the code, unless they were ignored; neither is drift.
	s.present, s.Machine = chosen.Environment, chosen.Machine
	s.present.Locks = s.recorded.Locks
	for _, p := range s.recorded.Packages { // its recorded files stand in for an editable install
		if p.Editable && s.of.sawAll() && len(s.of.Place.Imports) > 0 && !slices.ContainsFunc(s.present.Packages, func(other env.Package) bool { return other.Name == p.Name }) {
			s.present.Packages = append(s.present.Packages, p)
		}
	}
	if s.of.Reported == nil {
		s.Drift = append(s.Drift, env.Drift(s.recorded, s.present, s.of.Machine, s.Machine)...)
	} else {
		s.warn("%s kept no environment, so the present one is used", s.of.Reported.Tool)
	}
	for _, gap := range chosen.Gaps {
		s.warn("%s", gap)
	}
	if err := s.lendEnvironments(chosen.Place.Prefix); err != nil {
		return c, err
	}
	program, standsIn := s.program(chosen.prefix)
	if _, err := child.FindOn(getVariable(s.hostVariables(chosen.prefix), "PATH"), program, slash.At(s.Root, s.of.Dir)); err != nil {
		return c, err
	}
	if standsIn && chosen.prefix == "" {
		s.Drift = append(s.Drift, Drift{Kind: "program", Name: "path", Recorded: s.Command[0], Present: program})
	}
	root, redirect := s.Root, s.redirect
	if s.Sandbox == Namespaces && s.moved(s.of.Root) != "" {
		root, redirect = s.of.Root, func(text string) string { return text }
	}
	c = child.Command{Args: mapped(mapped(s.Command, unmask), redirect), Dir: slash.At(root, s.of.Dir)}
	if standsIn {
		c.Args[0] = program
	}
	c.Env = withParams(s.variables(chosen.prefix, redirect), c.Dir, mappedValues(mappedValues(s.Given, unmask), redirect))
	// An editable install here may lead to today's files, or be missing.
	if imports := mapped(s.of.Place.Imports, redirect); len(imports) > 0 && !slices.Equal(imports, chosen.Place.Imports) {
		c.Env = append(c.Env, "PYTHONPATH="+strings.Join(append(imports, filepath.SplitList(getVariable(c.Env, "PYTHONPATH"))...), string(filepath.ListSeparator)))
	}
	for _, dir := range chosen.Place.Imports {
		if s.of.Watch != Traced && s.moved(dir) == "" {
			s.warn("an editable install leads to %s, so the replay may import today's files of it and not the recorded ones", dir)
		}
	}
	return c, nil
}

// choose takes the first environment that has all that was recorded: the present one,
// the one at the recorded place, or else one that it builds.
func (s *stage) choose(ctx context.Context) choice {
	prefixes, was := []string{""}, s.of.Place.Prefix
	// A command that finds its own way to an environment does not use the present one.
	ownWay := was != "" && (s.of.Probe == byInterpreter || slash.Under(s.recordedProgram(), was) || s.of.Scripts[s.Command[0]] != "")
	if was != "" {
		if w := s.repo.Workspace(); w != nil && slash.Under(was, s.of.Root) {
			prefixes = append(prefixes, slash.At(w.Root(), slash.Inside(was, s.of.Root)))
		}
		prefixes = slices.DeleteFunc(slices.Compact(append(prefixes, was)), func(prefix string) bool { return prefix != "" && !observe.IsInstalled(prefix) })
		if ownWay {
			prefixes = append(prefixes[1:], "")
		}
	}
	// The system's own Python may be hidden by another on PATH.
	if system := path.Dir(path.Dir(s.of.Place.Python)); was == "" && (system == "/usr" || system == "/usr/local") && !isGone(s.of.Place.Python) {
		prefixes = append(prefixes, system)
	}
	var first choice
	for i, prefix := range prefixes {
		c := s.survey(ctx, prefix)
		if s.KeepEnv || !env.NeedsBuild(s.recorded, c.Environment) && (!ownWay || c.Place.Prefix != "") {
			return c
		} else if i == 0 {
			first = c
		}
	}
	built, err := s.buildEnvironment(ctx)
	if err != nil && ctx.Err() != nil {
		return first
	} else if err != nil {
		why := strings.Join(strings.Fields(s.secrets.Text(err.Error())), " ")
		s.warn("the recorded environment could not be built, so the present one is used: %s", why)
		s.suspects = append(s.suspects, "it ran on other software than was recorded; this failed: "+why)
		return first
	}
	for _, note := range built.Notes {
		s.warn("%s", note)
	}
	s.rebuilt = built.Prefix
	return s.survey(ctx, built.Prefix)
}

func (s *stage) buildEnvironment(ctx context.Context) (*env.Built, error) {
	cache, err := s.repo.Options().CacheDir()
	if err != nil {
		return nil, err
	}
	opts := env.BuildOptions{Cache: filepath.Join(cache, "envs"), Log: s.Progress}
	if s.of.Author != s.Author {
		opts.Confine = s.confineTool(true)
	}
	return env.Build(ctx, s.recorded, opts)
}

// confineTool returns a way to start an installer or an interpreter that a record names.
func (s *stage) confineTool(network bool) func(*exec.Cmd, []string) error {
	if s.Sandbox == NoSandbox {
		return nil
	}
	return func(cmd *exec.Cmd, writable []string) error {
		scratch, err := os.MkdirTemp(s.temp, scratchName)
		if err != nil {
			return err
		}
		s.props[filepath.ToSlash(scratch)] = true
		spec := sandbox.Spec{Level: s.Sandbox, Scratch: scratch, Network: network}
		for _, dir := range writable {
			spec.Mounts = append(spec.Mounts, sandbox.Mount{From: dir, To: dir, Mode: sandbox.Writable})
		}
		return spec.Through(cmd)
	}
}

// survey describes an environment as the recorded one was described.
func (s *stage) survey(ctx context.Context, prefix string) choice {
	q := env.Query{Root: s.Root, Dir: slash.At(s.Root, s.of.Dir), Args: slices.Clone(s.Command), Env: s.hostVariables(prefix), Confine: s.confineTool(false)}
	if q.Args[0], _ = s.program(prefix); prefix != "" && s.of.Probe == byCommand && s.of.Scripts[filepath.Base(s.Command[0])] != "" {
		q.Args = []string{s.pythonOn(q.Env, "python")} // the script may not be there yet
	}
	return choice{prefix, s.of.Probe.survey(ctx, q, s.pythonOn(q.Env, path.Base(s.of.Place.Python)))}
}

func (s *stage) pythonOn(vars []string, name string) string {
	for _, other := range []string{name, "python3", "python"} {
		if _, err := child.FindOn(getVariable(vars, "PATH"), other, s.Root); err == nil {
			return other
		}
	}
	return name
}

// hostVariables are the command's variables, with paths that work outside the sandbox.
func (s *stage) hostVariables(prefix string) []string { return s.variables(prefix, s.redirect) }

func (s *stage) variables(prefix string, redirect func(string) string) []string {
	vars := mapped(s.of.restoredVariables(), func(entry string) string {
		name, value, _ := strings.Cut(entry, "=")
		entries := filepath.SplitList(value)
		for i, one := range entries {
			if !s.isEquipment(one) {
				entries[i] = redirect(one)
			}
		}
		return name + "=" + strings.Join(entries, string(filepath.ListSeparator))
	})
	if prefix != "" {
		vars = (&env.Built{Prefix: prefix}).Activate(vars)
	}
	if s.scripts != "" {
		vars = append(vars, "PATH="+getVariable(vars, "PATH")+string(filepath.ListSeparator)+s.scripts)
	}
	return vars
}

// isEquipment reports whether a path in a workspace is in an environment. No replay has
// its own, so a variable keeps leading there.
func (s *stage) isEquipment(name string) bool {
	for dir := name; filepath.IsAbs(dir) && s.moved(dir) != "" && s.moved(dir) != s.Root; dir = filepath.Dir(dir) {
		if isEnvironment(dir) {
			return true
		}
	}
	return false
}

func isEnvironment(dir string) bool {
	has := func(name string) bool { return !isGone(filepath.Join(dir, name)) }
	return has("pyvenv.cfg") || has("conda-meta") || has(".") && slices.Contains([]string{"node_modules", ".pixi"}, filepath.Base(dir))
}

// lendEnvironments shows the chosen environment where the recorded one was, and keeps in
// sight those of the present workspace.
func (s *stage) lendEnvironments(chosen string) error {
	loans := map[string]string{}
	if w := s.repo.Workspace(); w != nil {
		for _, dir := range []string{".", s.of.Dir} {
			entries, _ := os.ReadDir(slash.At(w.Root(), dir))
			for _, e := range entries {
				if key := path.Join(dir, e.Name()); (e.IsDir() || e.Type() == os.ModeSymlink) && isEnvironment(slash.At(w.Root(), key)) {
					loans[key] = slash.At(w.Root(), key)
				}
			}
		}
	}
	switch was := s.of.Place.Prefix; {
	case chosen == "":
	case s.moved(was) != "" && slash.Under(was, s.of.Root):
		loans[slash.Inside(was, s.of.Root)] = chosen
	case filepath.IsAbs(was) && was != chosen && filepath.Dir(was) != was && !climbs(was):
		s.addMove(move{from: was, to: chosen, readOnly: true})
	}
	for key, from := range loans {
		if _, err := os.Lstat(slash.At(s.Root, key)); err == nil || climbs(key) {
			continue
		}
		if err := s.lend(key, from); err != nil {
			return fmt.Errorf("show the environment %s: %w", from, err)
		}
	}
	if chosen != "" {
		if s.mounts = append(s.mounts, sandbox.Mount{From: chosen, To: chosen}); s.moved(chosen) != "" {
			s.props[filepath.ToSlash(s.moved(chosen))] = true
		}
	}
	return nil
}
