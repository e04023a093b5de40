package bundle

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"lineal/repro/audit"
	"lineal/repro/audit/internal/words"
	"lineal/snapshot"
)

// ErrErasedRow reports data that a replay needs, and that still has a row which was erased elsewhere.
var ErrErasedRow = errors.New("a row that was erased")

// maxPaths bounds the paths of a file set, and maxErased the erased files that are named of a source.
const maxPaths, maxErased = 1000, 10

// A cargo is a supply, file by file.
type cargo struct {
	*supply
	audit.Bundled
	// files are those to copy, and carried has their ids.
	files   []snapshot.Item
	carried map[snapshot.ID]bool
	// holding names those of them that have an erased row.
	holding []string
}

func emptyCargo(ctx context.Context, repo *snapshot.Repository, r *audit.Report) (*cargo, error) {
	s, err := supplyOf(ctx, repo, r)
	return &cargo{supply: s, carried: map[snapshot.ID]bool{}, Bundled: audit.Bundled{Carried: []audit.FileSet{}, LeftOut: []audit.FileSet{}, Warnings: []string{}}}, err
}

// namedOnly tells of the files that a bundle without data names, though no run is known to need them.
func namedOnly(ctx context.Context, repo *snapshot.Repository, r *audit.Report) (*audit.Bundled, error) {
	c, err := emptyCargo(ctx, repo, r)
	for i := 0; err == nil && i < len(c.sources); i++ {
		c.LeftOut, err = c.sort(ctx, c.sources[i], c.LeftOut, func(_ snapshot.Item, why reason) bool { return !why.carried || why == maybeData })
	}
	return &c.Bundled, err
}

// cargoOf fails with ErrErasedRow, unless that is allowed.
func cargoOf(ctx context.Context, repo *snapshot.Repository, r *audit.Report, allowErased bool) (*cargo, error) {
	c, err := emptyCargo(ctx, repo, r)
	if err != nil {
		return nil, err
	}
	heirs := c.heirsOfErasures()
	for _, source := range c.sources {
		if err := c.take(ctx, source, heirs[source.place]); err != nil {
			return nil, err
		}
	}
	// Bytes that go under one name are there under every name.
	for _, source := range c.sources {
		if c.LeftOut, err = c.sort(ctx, source, c.LeftOut, func(file snapshot.Item, why reason) bool { return !why.carried && !c.carried[file.ID] }); err != nil {
			return nil, err
		}
	}
	if c.holding != nil {
		err := fmt.Errorf("%w is still in %s", ErrErasedRow, strings.Join(c.holding[:min(len(c.holding), maxPaths)], ", "))
		if c.Warnings = append(c.Warnings, err.Error()); !allowErased {
			return nil, err
		}
	}
	for _, set := range c.Carried {
		if set.Why == maybeData.text {
			c.Warnings = append(c.Warnings, "not all reads of a run were seen, so the bundle holds "+set.String())
		}
	}
	return c, nil
}

// take adds a source's files, given the datasets upstream from which something was erased.
func (c *cargo) take(ctx context.Context, s *source, erasedFrom []string) error {
	gaps, err := c.repo.Gaps(ctx, s.Root)
	if err != nil {
		return err
	}
	gaps = slices.DeleteFunc(gaps, func(gap snapshot.Gap) bool { return !s.judge(gap.Path).carried })
	gone := map[string]bool{}
	for i, gap := range gaps {
		if gone[gap.Path] = !gap.Redacted; i < maxErased {
			c.lacks = append(c.lacks, gap.In(s.name))
		} else if i == maxErased {
			c.lacks = append(c.lacks, fmt.Sprintf("%s of %s were erased or redacted in all", words.Count(len(gaps), "file"), s.name))
		}
	}
	var files []snapshot.Item
	c.Carried, err = c.sort(ctx, s, c.Carried, func(file snapshot.Item, why reason) bool {
		if !why.carried || gone[file.Path] {
			return false
		}
		files = append(files, file)
		c.carry(s, file)
		return true
	})
	if err != nil {
		return err
	}
	paths, err := c.repo.HoldingErasedRows(ctx, s.Version, files, erasedFrom)
	for _, path := range paths {
		c.holding = append(c.holding, s.nameOf(path))
	}
	return err
}

func (c *cargo) carry(s *source, file snapshot.Item) {
	if !c.carried[file.ID] {
		c.carried[file.ID], c.files = true, append(c.files, snapshot.Item{Path: s.nameOf(file.Path), Node: file.Node})
	}
}

func (s *source) nameOf(path string) string { return strings.TrimSuffix(s.name+":"+path, ":") }

// sort adds to sets the wanted files of a source, by their reason.
func (c *cargo) sort(ctx context.Context, s *source, sets []audit.FileSet, wanted func(snapshot.Item, reason) bool) ([]audit.FileSet, error) {
	at := map[reason]int{}
	for file, err := range c.repo.Walk(ctx, s.Root) {
		if err != nil {
			return nil, err
		} else if !file.Type.IsFile() {
			continue
		}
		why := s.judge(file.Path)
		if file.Size == 0 {
			c.carry(s, file) // it has nothing to give away
			continue
		} else if why == irrelevant || !wanted(file, why) {
			continue
		}
		if _, ok := at[why]; !ok {
			at[why], sets = len(sets), append(sets, audit.FileSet{Of: s.name, Why: why.text, Paths: []string{}})
		}
		set := &sets[at[why]]
		if set.Files, set.Bytes = set.Files+1, set.Bytes+file.Size; file.Path != "" && len(set.Paths) < maxPaths {
			set.Paths = append(set.Paths, file.Path)
		}
	}
	return sets, nil
}

// heirsOfErasures leads from each node to the datasets upstream of it from which something was
// erased. It warns of those, since no search finds all that was made from a row or a file.
func (c *cargo) heirsOfErasures() map[snapshot.ID][]string {
	next, heirs, told := map[snapshot.ID][]snapshot.ID{}, map[snapshot.ID][]string{}, map[snapshot.ID]bool{}
	for _, e := range c.report.Edges {
		next[e.From] = append(next[e.From], e.To)
	}
	for _, f := range c.report.FindingsOf(audit.Erased) {
		v := c.report.Version(f.Node)
		if v == nil || told[v.ID] || !slices.Contains(c.report.Answer.Data, v.ID) {
			continue
		}
		told[v.ID] = true
		c.Warnings = append(c.Warnings, fmt.Sprintf("what was erased from %s may live on in what was made from it, and the bundle holds that", c.report.Name(v.ID)))
		for queue := slices.Clone(next[v.ID]); len(queue) > 0; queue = queue[1:] {
			if id := queue[0]; !slices.Contains(heirs[id], v.Dataset) {
				heirs[id], queue = append(heirs[id], v.Dataset), append(queue, next[id]...)
			}
		}
	}
	return heirs
}
