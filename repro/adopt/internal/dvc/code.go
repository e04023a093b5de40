package dvc

import (
	"context"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"

	"lineal/repro"
	"lineal/repro/adopt/internal/history"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/redact"
	"lineal/repro/internal/slash"
)

const maxLinkTarget = 4096

// code returns what git has of the project, less outputs, secrets and large files.
func (r *run) code(_ context.Context, m *repro.Manifest) (files []history.File, err error) {
	entries, err := r.walk(entry{mode: modeTree, id: r.commit.tree})
	if err != nil {
		return nil, err
	}
	outputs := map[string]bool{".dvc": true, ".lineal": true}
	for _, name := range r.uncached {
		outputs[name] = true
	}
	left := map[string][]string{}
	for _, e := range entries {
		if _, isOutput := slash.Enclosing(outputs, e.name); isOutput {
			continue
		}
		f := r.file(e)
		why, err := r.vet(e, &f)
		if err != nil {
			return nil, err
		} else if why != "" {
			left[why] = append(left[why], e.name)
			continue
		}
		f.Path = r.prefix + "/" + f.Path
		if r.prefix == "." {
			f.Path = e.name
		}
		files = append(files, f)
	}
	read := slices.Collect(maps.Keys(r.stage.Params))
	for _, d := range r.stage.Deps {
		read = append(read, d.Path)
	}
	for why, names := range left {
		m.Warnings = append(m.Warnings, fmt.Sprintf("the code lacks %s, as %s", slash.Some(names), why))
		for _, name := range read {
			if at, ok := r.stage.locate(name); ok && slices.Contains(names, at) {
				m.Reported.Obstacles = append(m.Reported.Obstacles, fmt.Sprintf("it read %s, which was left out of the code as %s", at, why))
			}
		}
	}
	slices.Sort(m.Warnings)
	slices.Sort(m.Reported.Obstacles)
	return files, nil
}

// vet says why a file must be left out, if it must, and fills in the target of a link.
func (p *project) vet(e entry, f *history.File) (why string, err error) {
	why, known := p.vetted[e.id]
	switch {
	case e.mode == modeModule:
		return "a submodule", nil
	case redact.SecretName(e.name) && path.Ext(e.name) != ".dvc":
		return "a file whose name is that of secrets", nil
	case e.mode == modeLink:
		target, err := p.read(e.id)
		if f.Link = string(target); len(target) == 0 || len(target) > maxLinkTarget {
			why = "a link to nothing"
		}
		return why, err
	case known:
		return why, nil
	}
	body, err := p.open(e.id)
	if err != nil {
		return "", err
	}
	defer body.Close()
	if body.size > observe.MaxCode {
		why = fmt.Sprintf("a file above %d MiB", observe.MaxCode>>20)
	} else if body.size <= observe.MaxSearched {
		text, err := io.ReadAll(body)
		if err != nil {
			return "", err
		}
		if secret := p.secrets.Holds(text); secret != "" {
			why = "a file that holds " + secret
		}
	}
	p.vetted[e.id] = why
	return why, nil
}
