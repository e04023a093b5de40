package repro

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"lineal/repro/internal/observe"
	"lineal/repro/internal/redact"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// addInputs makes inputs of the datasets that the command used and of the data that it
// read, and adds to the code what else it read.
func (c *closer) addInputs(ctx context.Context) error {
	c.code = map[string]snapshot.Node{}
	for item, err := range c.repo.Walk(ctx, c.Code) {
		if err != nil {
			return err
		}
		if item.Path != "" {
			c.code[item.Path] = item.Node
		}
	}
	var pins []*snapshot.Version
	for _, visit := range c.Seen.Visits {
		v, err := c.addVisit(ctx, visit)
		if err != nil {
			return err
		}
		if v != nil && visit.Committed {
			pins = append(pins, v)
		}
	}
	c.checkInputs(ctx)
	added, err := c.addLoose(ctx)
	if pins = append(pins, added...); len(pins) > 0 {
		c.w.Pin(pins...)
	}
	for key := range c.Seen.Missed {
		if dataset, ok := slash.Enclosing(c.reads, key); ok {
			c.reads[dataset] = append(c.reads[dataset], File{Path: slash.Inside(key, dataset), Use: missed})
		} else if _, written := c.Seen.Written[key]; !written {
			c.files = append(c.files, File{Path: key, Use: missed})
		}
	}
	for _, key := range c.Seen.Credentials {
		if c.files = append(c.files, File{Path: key, Use: Secret}); !observe.IsOutside(key) {
			sets := ""
			if names := observe.VariablesIn(slash.At(c.Root, key)); len(names) > 0 {
				sets = "; it sets " + strings.Join(names, ", ")
			}
			c.warn("%s was read, and left out of the code: files of that name hold secrets%s", key, sets)
		}
	}
	return err
}

// addVisit makes an input of a dataset that the command used.
func (c *closer) addVisit(ctx context.Context, visit *observe.Visit) (*snapshot.Version, error) {
	in := c.fileInput(visit.Dataset)
	if in == nil && (!visit.Used || visit.Version.IsZero()) {
		c.Blind = c.Blind || visit.Used
		return nil, nil
	}
	v, err := c.repo.Version(ctx, visit.Version)
	if err != nil {
		return nil, err
	}
	if in == nil {
		c.Inputs = append(c.Inputs, Input{Dataset: v.Dataset, Version: v.ID, Committed: visit.Committed, Source: visit.Source})
		in = c.fileInput(v.Dataset)
	}
	if in.Touched = len(visit.Touched) > 0; !visit.Used {
		return v, nil
	}
	absent, err := c.absentFrom(ctx, v, visit.Read)
	if err != nil {
		return nil, err
	}
	for _, inner := range absent {
		key, place := path.Join(v.Dataset, inner), path.Join(visit.Real, inner)
		if delete(visit.Read, inner); visit.Source != "" {
			key = path.Join(visit.Source, inner)
		}
		if visit.Touched[inner] || redact.SecretName(key) {
			continue
		}
		if n, err := observe.HashFile(ctx, c.repo, place); err == nil {
			c.files = append(c.files, File{Path: key, Use: HashedInput, Size: n.Size, ID: n.ID})
		}
	}
	if len(absent) > 0 {
		c.warn("the command read files that %s does not hold, since they are ignored or came later: %s", v, slash.Some(absent))
	}
	c.setReads(in, v, slices.Collect(maps.Keys(visit.Read)), v.Dataset)
	return v, nil
}

// setReads notes what was used of an input, whose files have keys under top.
func (c *closer) setReads(in *Input, v *snapshot.Version, read []string, top string) {
	in.Appended = len(read) > 0 && !c.Seen.Listed[top] && !slices.ContainsFunc(read, func(inner string) bool { return !c.Seen.Appended[path.Join(top, inner)] })
	if in.Read, c.observed[in.Dataset] = int64(len(read)), true; v.Root.Type != snapshot.Folder {
		return
	}
	files := make([]File, 0, len(read))
	for _, inner := range read {
		if c.Seen.Appended[path.Join(top, inner)] {
			files = append(files, File{Path: inner, Use: Appended})
		} else {
			files = append(files, File{Path: inner, Use: Read})
		}
	}
	for dir := range c.Seen.Listed {
		if slash.Under(dir, top) {
			files = append(files, File{Path: slash.Inside(dir, top), Use: listed})
		}
	}
	c.reads[in.Dataset] = files
}

// absentFrom returns, sorted, those of the paths that a version lacks.
func (c *closer) absentFrom(ctx context.Context, v *snapshot.Version, paths map[string]bool) ([]string, error) {
	absent := maps.Clone(paths)
	if int64(len(paths))*64 < v.Root.Files {
		for inner := range paths {
			if err := c.repo.Lookup(ctx, &snapshot.Target{Version: v, Path: inner}); err == nil {
				delete(absent, inner)
			} else if !errors.Is(err, snapshot.ErrUnknown) {
				return nil, err
			}
		}
	} else {
		for item, err := range c.repo.Walk(ctx, v.Root) {
			if err != nil {
				return nil, err
			}
			delete(absent, item.Path)
		}
	}
	return slices.Sorted(maps.Keys(absent)), nil
}

// checkInputs warns of inputs that are no longer as they were stored, where it is not
// known which of their files were read.
func (c *closer) checkInputs(ctx context.Context) {
	for _, in := range c.Inputs {
		if c.sawAll() || in.Touched || in.Ref != "" || in.Earlier || slices.ContainsFunc(c.Settled, func(out product) bool { return out.Dataset == in.Dataset }) {
			continue
		}
		if changes, err := changesOnDisk(ctx, c.w, in); err == nil && changes.Count() > 0 {
			c.warn("the input %s changed during the run; the record holds it as it was at the start, which may not be what the command read", in.Dataset)
		}
	}
}

// addHashed notes files that were read and are known only by their hash.
func (c *closer) addHashed(ctx context.Context, files []*observe.File) {
	var names []string
	var size int64
	for _, f := range files {
		if f.Node.ID.IsZero() && !c.take(ctx, nil, f) {
			continue
		}
		c.files = append(c.files, File{Path: f.Key, Use: HashedInput, Size: f.Node.Size, ID: f.Node.ID})
		if _, _, _, inHub := observe.HubFile(f.Key); !inHub {
			names, size = append(names, f.Key), size+f.Node.Size
		}
	}
	if len(names) > 0 {
		c.warn("%s that the command read is ignored or past --max-outside, and so was recorded only by path and hash: %s; --capture PATH stores what lies outside", humanize.IBytes(uint64(size)), slash.Some(names))
	}
}

// take makes sure that this attempt has stored a file as it was read, or with no tx that
// it is hashed. If not, it says why.
func (c *closer) take(ctx context.Context, tx *snapshot.Tx, f *observe.File) bool {
	var err error
	if f.Left == "" && (!f.Stored || tx == nil || tx.Keep(ctx, f.Node) != nil) {
		err = f.Take(ctx, c.repo, tx, c.secrets)
	}
	if err != nil && ctx.Err() == nil {
		c.Blind = true
		c.warn("the command read %s, which was not captured: %v", f.Key, err)
	}
	return err == nil && f.Left == ""
}
