package repro

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"lineal/repro/internal/observe"
	"lineal/repro/internal/slash"
	"lineal/repro/internal/trace"
	"lineal/snapshot"
)

// An outputPlan says what becomes of each file that a command wrote.
type outputPlan struct {
	products []*product
	// hashed has the keys of those that are not stored, and ignored the first of those
	// that are not even hashed.
	hashed, ignored []string
}

// A lot is the written files at or under one path, which may become an output.
type lot struct {
	key  string
	keys []string
	// dataset is set if the path is one already.
	dataset      bool
	size, newest int64
}

type planner struct {
	*closer
	outputPlan
	// above has the folders that hold datasets, and programs those that hold code.
	above, programs map[string]bool
	line            commandLine
}

// planOutputs adds to the declared outputs those that were only seen, the newest first
// while the budget lasts.
func (c *closer) planOutputs(ctx context.Context) (*outputPlan, error) {
	if err := c.repo.Refresh(ctx); err != nil {
		return nil, err
	}
	names, err := c.w.Datasets(ctx)
	if err != nil {
		return nil, err
	}
	p, datasets := &planner{closer: c, line: c.commandLine()}, map[string]*product{}
	for _, name := range names {
		datasets[name] = nil
	}
	for _, declared := range c.Settled {
		declared.Paths = slices.Clone(declared.Paths)
		datasets[declared.Dataset], p.products = &declared, append(p.products, &declared)
	}
	p.above = foldersAbove(maps.Keys(datasets))
	p.programs = foldersAbove(slices.Values(slices.DeleteFunc(slices.Collect(maps.Keys(c.code)), func(key string) bool { return !c.code[key].Type.IsFile() })))

	queue := p.lots(datasets)
	newestFirst := func(a, b *lot) int { return cmp.Or(cmp.Compare(b.newest, a.newest), strings.Compare(a.key, b.key)) }
	slices.SortFunc(queue, newestFirst)
	declared := len(p.products)
	for left := budget(c.Declared.MaxOutput); len(queue) > 0; {
		l := queue[0]
		queue = queue[1:]
		if l.size <= left && len(p.products) < declared+maxDatasets {
			if p.take(ctx, l) {
				left -= l.size
			}
		} else if parts := p.parts(l); len(parts) > 0 && len(parts) <= maxDatasets {
			queue = append(queue, parts...)
			slices.SortFunc(queue, newestFirst)
		} else {
			p.hashed = append(p.hashed, l.keys...)
		}
	}
	slices.SortFunc(p.products[declared:], func(a, b *product) int { return strings.Compare(a.key(""), b.key("")) })
	return &p.outputPlan, nil
}

// lots sorts the written files by dataset, old or new. It gives the declared outputs theirs.
func (p *planner) lots(datasets map[string]*product) (lots []*lot) {
	rules, unstored := observe.NewRules(p.Root), map[string]bool{}
	for _, name := range p.Unstored {
		unstored[name] = true
	}
	inDataset := map[string][]string{}
	var inside, outside []string
	for _, key := range slices.Sorted(maps.Keys(p.Seen.Written)) {
		dataset, known := slash.Enclosing(datasets, key)
		_, refused := slash.Enclosing(unstored, key)
		switch declared := datasets[dataset]; {
		case declared != nil && declared.spans(slash.Inside(key, dataset)):
			declared.keys = append(declared.keys, key)
		case p.Seen.Written[key].Litter || refused:
		case observe.IsOutside(key):
			outside = append(outside, key)
		case rules.Ignores(key):
			if len(p.ignored) < fewFiles {
				p.ignored = append(p.ignored, key)
			}
		case known:
			inDataset[dataset] = append(inDataset[dataset], key)
		case observe.IsProgram(key) && !p.code[key].ID.IsZero():
			p.hashed = append(p.hashed, key) // as a dataset it would no longer be code
		default:
			inside = append(inside, key)
		}
	}
	for key := range p.Seen.Removed {
		if dataset, known := slash.Enclosing(datasets, key); known && !p.Seen.Removed[dataset] && inDataset[dataset] == nil && !observe.IsLitter(key, nil) {
			inDataset[dataset] = []string{}
		}
	}
	for dataset, keys := range inDataset {
		if declared := datasets[dataset]; declared == nil {
			l := p.lotOf(dataset, keys)
			l.dataset, lots = true, append(lots, l)
		} else {
			for _, key := range keys {
				declared.Paths, declared.keys = append(declared.Paths, slash.Inside(key, dataset)), append(declared.keys, key)
			}
		}
	}
	return slices.Concat(lots, p.split("", inside), p.split("/", outside))
}

func (p *planner) lotOf(key string, keys []string) *lot {
	l := &lot{key: key, keys: keys}
	for _, key := range keys {
		s := p.Seen.Written[key].Stamp
		l.size, l.newest = l.size+s.Size, max(l.newest, s.Modified)
	}
	return l
}

// split returns the outputs under a folder: each topmost folder that the command made
// for itself alone, and each other file, unless they are many.
func (p *planner) split(dir string, keys []string) (lots []*lot) {
	names, children := byChild(dir, keys, func(key string) string { return key })
	for _, name := range names {
		under := children[name]
		l := p.lotOf(name, under)
		if under[0] == name {
			lots = append(lots, l)
			continue
		}
		mayBeWhole := !p.above[name] && (!observe.IsOutside(name) || !p.layout.IsShared(name))
		if mayBeWhole && p.Seen.Made[name] && p.foreignBytes(name) < 0 && !p.holdsRuns(name, under) {
			lots = append(lots, l)
			continue
		}
		parts := p.split(name, under)
		if len(parts) > fewFiles && mayBeWhole {
			if foreign := p.foreignBytes(name); foreign < 0 || !observe.IsOutside(name) && !p.programs[name] {
				l.size, parts = l.size+max(foreign, 0), []*lot{l}
			}
		}
		lots = append(lots, parts...)
	}
	return lots
}

// parts splits a folder that is too large. Other lots have none.
func (p *planner) parts(l *lot) []*lot {
	if l.dataset || l.keys[0] == l.key {
		return nil
	}
	return p.split(l.key, l.keys)
}

// foreignBytes returns the size of the files in a folder that the command did not write,
// or -1 if there are none.
func (p *planner) foreignBytes(dir string) int64 {
	size := int64(-1)
	observe.EachFile(onDisk(p.Root, dir), func(inner string, s trace.Stamp) {
		key := path.Join(dir, inner)
		if _, mine := p.Seen.Written[key]; !mine && !observe.IsLitter(key, nil) {
			size = max(size, 0) + s.Size
		}
	})
	return size
}

// take makes an output of a lot, or else has its files hashed.
func (p *planner) take(ctx context.Context, l *lot) bool {
	out := &product{Output: Output{Dataset: l.key, Observed: true, Paths: []string{""}, Source: p.sources[l.key]}, keys: l.keys}
	if observe.IsOutside(l.key) {
		out.Dataset, out.Source = observe.OutsideName(l.key), l.key
	}
	isFile := len(l.keys) > 0 && l.keys[0] == l.key
	if isFile && !p.Seen.Written[l.key].Stamp.Mode.IsRegular() {
		return false // a link alone cannot be a dataset
	}
	_, err := p.w.DatasetAt(ctx, out.Dataset)
	if err == nil && !isFile {
		p.describe(out, l)
	}
	if err == nil && l.dataset && !out.Covers("") {
		if err = p.w.CheckCurrent(ctx, out.Dataset); errors.Is(err, snapshot.ErrBehind) && p.replacesModel(ctx, out) {
			err = nil
		}
	}
	if err != nil {
		p.warn("the output %s was recorded only by hash: %v", l.key, err)
		p.hashed = append(p.hashed, l.keys...)
		return false
	}
	if !l.dataset {
		out.Kind = observe.KindOf(l.keys, isFile)
	}
	p.products = append(p.products, out)
	return true
}

// maxPaths bounds the paths that an output lists as written.
const maxPaths = 1000

// describe says which part of a folder is the command's.
func (p *planner) describe(out *product, l *lot) {
	var kept, written []string
	observe.EachFile(onDisk(p.Root, out.key("")), func(inner string, _ trace.Stamp) {
		key := path.Join(l.key, inner)
		if f, mine := p.Seen.Written[key]; mine && !f.Litter {
			written = append(written, inner)
		} else if !mine && !observe.IsLitter(key, nil) {
			kept = append(kept, inner)
		}
	})
	if out.Existed = !p.Seen.Made[l.key]; len(kept) == 0 {
		return
	}
	mixed := foldersAbove(slices.Values(kept))
	paths := tops(written, mixed)
	removes := false
	for key := range p.Seen.Removed {
		removes = removes || slash.Under(key, l.key)
	}
	if len(paths) > 0 && len(paths) <= maxPaths && !removes && slash.IsPlain(strings.Join(paths, "")) {
		out.Paths, out.Existed = paths, false
	} else {
		out.setKept(kept, written)
	}
}

// hashOutputs returns the files that are not stored, as the command left them.
func (c *closer) hashOutputs(ctx context.Context, keys []string) (files []File) {
	var size int64
	for _, key := range keys {
		was := c.Seen.Written[key]
		if !was.Stamp.Mode.IsRegular() {
			continue
		}
		n, err := observe.HashFile(ctx, c.repo, was.Real)
		if now, _ := observe.StampOf(was.Real); err != nil || !observe.SameBytes(now, was.Stamp) {
			c.warn("the output %s was not recorded: it changed after the command ended, or cannot be read", key)
			continue
		}
		if dataset, ok := slash.Enclosing(c.sources, key); ok {
			key = path.Join(c.sources[dataset], slash.Inside(key, dataset))
		}
		files, size = append(files, File{Path: key, Use: HashedOutput, Size: n.Size, ID: n.ID}), size+n.Size
	}
	if len(files) > 0 {
		c.warn("%s of undeclared outputs was recorded only by hash: %s; to store it, declare it with -o or raise --max-output",
			humanize.IBytes(uint64(size)), slash.Some(slices.Sorted(slices.Values(pathsOf(files)))))
	}
	return files
}

// checkOutputs warns of outputs that hold secrets, and of a model that is taken for a
// temporary file.
func (c *closer) checkOutputs(plan *outputPlan) {
	searched := 0
	for _, p := range plan.products {
		for _, key := range p.keys {
			if f := c.Seen.Written[key]; searched < maxDatasets && f.Stamp.Mode.IsRegular() && observe.MayBeSettings(key, f.Stamp.Size) {
				text, _ := os.ReadFile(f.Real) // storing it reports a failure
				searched++
				if secret := c.secrets.Holds(text); secret != "" {
					c.warn("the output %s holds %s, and is stored as it is; erase it before you push", key, secret)
				}
			}
		}
	}
	for key, f := range c.Seen.Written {
		if f.Litter && len(plan.products)+len(plan.hashed) == 0 && c.layout.IsTemp(key) && observe.IsModel(key) {
			c.warn("%s is in a temporary folder, and so is no output; write it elsewhere, or name it on the command line", key)
			break
		}
	}
}
