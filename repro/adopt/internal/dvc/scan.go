package dvc

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"lineal/snapshot"
)

// A stage is a spec at its place in the project.
type stage struct {
	*spec
	// file is the .dvc file or the lock, and name is empty for the former.
	file, name string
	// dir is the folder that its paths are taken from.
	dir  string
	outs []output
	// key is that of its run, once that is known.
	key snapshot.ID
}

// An output is one of a stage's, with its Path from the top of the project.
type output struct {
	data
	metrics, persists bool
	// inner are the paths in it that the pipeline names as metrics.
	inner []string
}

func (s *stage) String() string {
	if s.name == "" {
		return s.file
	}
	return "stage " + s.job()
}

// job is the stage's name as DVC spells it from the top of the project.
func (s *stage) job() string {
	if dir := path.Dir(s.file); s.name == "" {
		return strings.TrimSuffix(s.file, ".dvc")
	} else if dir != "." {
		return dir + "/dvc.yaml:" + s.name
	}
	return s.name
}

// locate returns one of the stage's paths from the top of the project, if it is in there.
func (s *stage) locate(name string) (string, bool) {
	at := path.Join(s.dir, name)
	return at, name != "" && !path.IsAbs(name) && !strings.Contains(name, "://") && !strings.HasPrefix(name[1:], `:\`) && !strings.HasPrefix(name[1:], ":/") && fs.ValidPath(at)
}

// A scanner finds the stages in git's trees. It reads each tree and file once.
type scanner struct {
	*git
	miss func(name string, why error)
	// trees is by path and id, and files by those of what a stage is read from.
	trees map[[2]string][]*stage
	files map[[3]string][]*stage
	// at is the commit that is being read, and visits counts the new trees in it.
	at     *commit
	visits int
}

// stages returns those in the tree at a folder of the project.
func (s *scanner) stages(dir, tree string) ([]*stage, error) {
	if found, ok := s.trees[[2]string{dir, tree}]; ok {
		return found, nil
	}
	if s.visits++; s.visits > maxFiles || strings.Count(dir, "/") > maxDepth {
		return nil, fmt.Errorf("%s is above the limit of %d folders, or of %d levels", s.at, maxFiles, maxDepth)
	}
	all, err := s.entries(tree)
	if err != nil {
		return nil, err
	}
	find := func(name string) (found entry) {
		if i := slices.IndexFunc(all, func(e entry) bool { return e.name == name }); i >= 0 {
			found = all[i]
		}
		return found
	}
	if dir != "." && find(".dvc").mode == modeTree {
		all = nil // another project, with its own cache
	}
	var found []*stage
	for _, e := range all {
		var more []*stage
		switch name := path.Join(dir, e.name); {
		case e.mode == modeTree && e.name != ".dvc" && fs.ValidPath(e.name) && e.name != ".":
			if more, err = s.stages(name, e.id); err != nil {
				return nil, err
			}
		case e.isFile() && strings.HasSuffix(e.name, ".dvc"):
			more = s.once(name, e.id, "", func() ([]*stage, error) { return s.dotDVC(name, e.id) })
		case e.isFile() && e.name == "dvc.lock" && find("dvc.yaml").isFile():
			definitions := find("dvc.yaml").id
			more = s.once(name, e.id, definitions, func() ([]*stage, error) { return s.lock(name, e.id, definitions) })
		}
		found = append(found, more...)
	}
	s.trees[[2]string{dir, tree}] = found
	return found, nil
}

func (s *scanner) once(name, id, other string, read func() ([]*stage, error)) []*stage {
	key := [3]string{name, id, other}
	if _, known := s.files[key]; !known {
		found, err := read()
		if s.files[key] = found; err != nil {
			s.miss(fmt.Sprintf("%s in %s", name, s.at), err)
		}
	}
	return s.files[key]
}

func (s *scanner) dotDVC(name, id string) ([]*stage, error) {
	text, err := s.read(id)
	if err != nil {
		return nil, err
	}
	st := &stage{file: name}
	if st.spec, err = parseDotDVC(text); err != nil {
		return nil, err
	}
	st.dir = path.Join(path.Dir(name), st.Wdir)
	for _, d := range st.Outs {
		err = errors.Join(err, st.addOutput(output{data: d}))
	}
	return []*stage{st}, err
}

func (st *stage) addOutput(out output) error {
	at, inside := st.locate(out.Path)
	if !inside || at == "." {
		return fmt.Errorf("its output %q is outside the project; lineal import or lineal commit --as can version what is there now", out.Path)
	}
	out.Path = at
	st.outs = append(st.outs, out)
	return nil
}

// lock returns the locked stages and outputs that the pipeline still has.
func (s *scanner) lock(name, id, definitions string) (found []*stage, failures error) {
	var p pipeline
	text, err := s.read(definitions)
	if err == nil {
		err = yaml.Unmarshal(text, &p)
	}
	if err != nil {
		return nil, fmt.Errorf("dvc.yaml: %w", err)
	}
	if text, err = s.read(id); err != nil {
		return nil, err
	}
	locked, err := parseLock(text)
	if err != nil {
		return nil, err
	}
	dir := path.Dir(name)
	for _, title := range slices.Sorted(maps.Keys(locked)) {
		base, item, _ := strings.Cut(title, "@")
		d := p.Stages[base]
		if d == nil || locked[title] == nil {
			continue
		}
		wdir, err := p.folderOf(d, item, func(file string) any { v, _ := s.values(s.at, path.Join(dir, file)); return v })
		st := &stage{spec: locked[title], file: name, name: title, dir: path.Join(dir, wdir)}
		if err == nil {
			err, found = st.addOutputs(&p, d.body()), append(found, st)
		}
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", st, err))
		}
	}
	return found, failures
}

func (st *stage) addOutputs(p *pipeline, d *definition) (err error) {
	for _, locked := range st.Outs {
		options, declared := declares(slices.Concat(d.Outs, d.Metrics, d.Plots), locked.Path)
		if !declared {
			continue
		}
		out := output{data: locked, persists: options["persist"] == true}
		if _, out.metrics = declares(d.Metrics, locked.Path); options["cache"] == false {
			out.Cache = new(false)
		}
		at, _ := st.locate(locked.Path)
		for _, file := range p.Metrics {
			name := path.Join(path.Dir(st.file), fmt.Sprint(file))
			if inner, ok := strings.CutPrefix(name, at+"/"); ok {
				out.inner = append(out.inner, inner)
			}
			out.metrics = out.metrics || name == at
		}
		err = errors.Join(err, st.addOutput(out))
	}
	return err
}

// values returns what a YAML or JSON file in a commit holds, and whether there is such a file.
func (g *git) values(c *commit, name string) (v any, ok bool) {
	e, err := g.lookup(c.tree, name)
	if err != nil || !e.isFile() || !slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)) {
		return nil, false
	}
	text, err := g.read(e.id)
	ok = err == nil && yaml.Unmarshal(text, &v) == nil
	return v, ok
}
