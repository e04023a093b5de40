package dvc

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"

	"lineal/repro/adopt/internal/history"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// A version is an output as one commit changed it.
type version struct {
	history.Version
	output
	commit *commit
	after  []*version
}

// A state has the version of each path as of a commit. Gone has the last version of each that
// is no longer tracked, from which its history goes on if it comes back.
type state struct {
	stages     []*stage
	live, gone map[string]*version
}

// plan works out every version and run, from git alone. The project is at folder in git.
func (p *project) plan(ctx context.Context, folder string) (refs []history.Ref, err error) {
	named, err := p.refs(ctx)
	if err != nil {
		return nil, err
	}
	if p.history, err = p.commits(ctx, named); err != nil {
		return nil, err
	}
	// A state is dropped once all that need it have had it.
	states, needs := map[string]*state{}, map[string]int{}
	for _, ref := range named {
		needs[ref.commit]++
	}
	for _, c := range p.history {
		for _, parent := range c.parents {
			needs[parent.id]++
		}
	}
	s := &scanner{git: p.git, miss: p.to.Miss, trees: map[[2]string][]*stage{}, files: map[[3]string][]*stage{}}
	for _, c := range p.history {
		if err := cmp.Or(context.Cause(ctx), p.describe(c, folder)); err != nil {
			return nil, err
		}
		s.at, s.visits = c, 0
		stages, err := s.stages(".", c.tree)
		if err != nil {
			return nil, err
		}
		var before []*state
		for _, parent := range c.parents {
			before = append(before, states[parent.id])
			if needs[parent.id]--; needs[parent.id] == 0 {
				delete(states, parent.id)
			}
		}
		states[c.id] = p.advance(c, stages, before)
	}
	for _, ref := range named {
		if at := states[ref.commit]; at != nil && ref.name != "" {
			for _, name := range slices.Sorted(maps.Keys(at.live)) {
				refs = append(refs, history.Ref{Name: ref.name, Tag: ref.tag, Version: &at.live[name].Version})
			}
		}
	}
	return refs, nil
}

// advance returns the state after a commit, and notes the versions and runs that are new in it.
func (p *project) advance(c *commit, stages []*stage, before []*state) *state {
	if len(before) == 1 && slices.Equal(stages, before[0].stages) {
		return before[0]
	}
	now := &state{stages, map[string]*version{}, map[string]*version{}}
	// A lock keeps the entries of a loop's old stages, so a .dvc file has the first claim.
	ordered := slices.SortedStableFunc(slices.Values(stages), func(a, b *stage) int { return min(len(a.name), 1) - min(len(b.name), 1) })
	var fresh []*run
	for _, st := range ordered {
		r, isNew := p.runOf(c, st)
		for _, out := range st.outs {
			if other := now.live[out.Path]; other != nil {
				if other.sum() != out.sum() && !slices.ContainsFunc(before, func(was *state) bool { return slices.Contains(was.stages, st) }) {
					p.to.Miss(fmt.Sprintf("%s in %s", out.Path, c), fmt.Errorf("two stages claim it, and the md5 %s of %s was not taken", out.sum().md5, st))
				}
				continue
			}
			v := p.versionOf(c, st, out, r, before)
			if now.live[out.Path] = v; isNew {
				r.Outputs = append(r.Outputs, &v.Version)
			}
		}
		if isNew {
			fresh = append(fresh, &run{Run: r, project: p, stage: st, commit: c})
		}
	}
	for _, r := range fresh {
		r.see(now)
	}
	for _, was := range slices.Backward(before) {
		maps.Copy(now.gone, was.gone)
		maps.Copy(now.gone, was.live)
	}
	maps.DeleteFunc(now.gone, func(name string, _ *version) bool { return now.live[name] != nil })
	return now
}

// versionOf returns a parent's version of an output if that is the same, and else a new one.
func (p *project) versionOf(c *commit, st *stage, out output, r *history.Run, before []*state) *version {
	origin, after := st.origin(), []*version(nil)
	for _, was := range before {
		old := cmp.Or(was.live[out.Path], was.gone[out.Path])
		if old != nil && old.sum() == out.sum() && old.Isexec == out.Isexec && old.Run == r && old.Origin == origin {
			return old
		} else if old != nil && !slices.Contains(after, old) {
			after = append(after, old)
		}
	}
	v := &version{output: out, commit: c, after: after, Version: history.Version{
		Key: history.Key("dvc version", p.prefix, out.Path, c.id), Name: fmt.Sprintf("%s in %s", out.Path, c),
		Dataset: path.Join(p.prefix, out.Path), Kind: out.kind(), Time: c.time, Note: c.Note, Run: r, Origin: origin,
	}}
	for _, parent := range after {
		v.After = append(v.After, &parent.Version)
	}
	v.Files = func(ctx context.Context) ([]history.File, error) { return p.files(ctx, v) }
	p.versions = append(p.versions, v)
	return v
}

// origin is the source of what dvc import or dvc import-url made.
func (st *stage) origin() string {
	if len(st.Cmd) > 0 || len(st.Deps) == 0 {
		return ""
	}
	d := st.Deps[0]
	if d.Repo.URL == "" {
		return history.URL(d.Path)
	}
	return history.URL(d.Repo.URL) + "/" + d.Path + "@" + d.revision()
}

// name gives another dataset to each path that would lie in one or hold one, as when a folder
// took the place of its files. Those that the repository has come first, and then main's.
func (p *project) name(ctx context.Context, versions []*history.Version, refs []history.Ref) error {
	if err := p.to.Find(ctx, versions...); err != nil {
		return err
	}
	existing, err := p.to.Repo.Datasets(ctx)
	taken, above, names := map[string]bool{}, map[string]bool{}, map[string]string{}
	take := func(dataset string) {
		taken[dataset] = true
		for dir := range slash.Up(path.Dir(dataset)) {
			above[dir] = true
		}
	}
	for _, dataset := range existing {
		take(dataset)
	}
	var claims []*history.Version
	for _, ref := range refs {
		if ref.Name == snapshot.DefaultBranch {
			claims = append(claims, ref.Version)
		}
	}
	for _, v := range slices.Backward(versions) {
		if claims = append(claims, v); v.Stored != nil {
			names[v.Dataset] = v.Stored.Dataset
		}
	}
	for _, v := range claims {
		if names[v.Dataset] != "" {
			continue
		}
		names[v.Dataset] = v.Dataset
		if outer, inside := slash.Enclosing(taken, v.Dataset); above[v.Dataset] || inside && outer != v.Dataset {
			names[v.Dataset] = "dvc-nested/" + url.PathEscape(v.Dataset)
			p.to.Warn("datasets cannot nest, so the versions of %s are in %s", v.Dataset, names[v.Dataset])
		}
		take(names[v.Dataset])
	}
	for _, v := range versions {
		v.Outside, v.Dataset = names[v.Dataset] != v.Dataset, names[v.Dataset]
	}
	return err
}
