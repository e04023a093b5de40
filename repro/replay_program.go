package repro

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"strings"

	"lineal/repro/internal/child"
	"lineal/repro/internal/env"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/slash"
)

// addScripts makes again the commands that the run had and an environment lacks.
func (s *stage) addScripts(place Place) (err error) {
	for name, text := range s.of.Scripts {
		if place.Python == "" || !isGone(filepath.Join(filepath.Dir(place.Python), name)) || name != filepath.Base(name) {
			continue
		}
		if s.scripts == "" {
			s.scripts, err = s.newArea()
		}
		// An interpreter's path may be too long for the first line, or have a space in it.
		head := "#!/bin/sh\n'''exec' '" + strings.ReplaceAll(place.Python, "'", `'\''`) + "' \"$0\" \"$@\"\n' '''\n"
		if err = cmp.Or(err, os.WriteFile(filepath.Join(s.scripts, name), []byte(head+text), 0o777)); err != nil {
			return err
		}
	}
	return nil
}

// recordedProgram returns the path by which the command named its program, or "".
func (s *stage) recordedProgram() string {
	switch name := filepath.ToSlash(s.Command[0]); {
	case observe.IsOutside(name):
		return name
	case strings.Contains(name, "/"):
		return path.Join(filepath.ToSlash(s.of.Root), s.of.Dir, name)
	}
	return ""
}

// program returns the command's program as this machine has it, and whether that is
// another than the one that the recorded name will lead to.
func (s *stage) program(prefix string) (name string, standsIn bool) {
	vars, dir := s.hostVariables(prefix), slash.At(s.Root, s.of.Dir)
	find := func(name string) string { found, _ := child.FindOn(getVariable(vars, "PATH"), name, dir); return found }
	named, base := s.recordedProgram(), filepath.Base(s.Command[0])
	if was := s.of.Place.Prefix; prefix != "" && was != "" && slash.Under(named, was) && find(slash.At(prefix, slash.Inside(named, was))) != "" {
		return slash.At(prefix, slash.Inside(named, was)), false
	}
	name = s.redirect(unmask(s.Command[0]))
	if w := s.repo.Workspace(); w != nil && slash.Under(named, s.of.Root) && find(name) == "" {
		if other := slash.At(w.Root(), slash.Inside(named, s.of.Root)); s.isEquipment(other) && find(other) != "" {
			return other, false
		}
	}
	isPython := env.IsPython(base)
	if find(name) != "" && (named == "" || prefix == "" || !isPython) {
		return name, false
	}
	if isPython {
		base = s.pythonOn(vars, base)
	}
	return cmp.Or(find(base), name), find(base) != ""
}
