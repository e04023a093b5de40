package rows

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"lineal/lineage"
	"lineal/lineage/rows/internal/ids"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// maxInputs bounds the tables that one is made from.
const maxInputs = 200

// An input is a table in which parents are looked for.
type input struct {
	*sheet
	// by are the columns that ids are matched with. If guessed is set, nothing named them.
	by      []string
	guessed bool
	// read is set if the run that made the child read it.
	read bool
}

// Inputs returns the versions that the run which made a version read.
func (l Lineage) Inputs(ctx context.Context, v *snapshot.Version) (inputs []*snapshot.Version, err error) {
	if v.Run.IsZero() {
		return nil, nil
	}
	r, err := l.Graph.Walk(ctx, []snapshot.ID{v.ID}, lineage.Query{Depth: 1, Written: []snapshot.ID{v.ID}})
	if err != nil {
		return nil, err
	}
	for _, n := range r.Nodes {
		if n.Depth > 0 && n.Version != "" && n.Namespace == "" {
			in, err := l.Repo.Version(ctx, n.ID)
			if inputs = append(inputs, in); err != nil {
				return nil, err
			}
		}
	}
	return inputs, nil
}

// chooseInputs finds the tables that the parents are in, and the names that ids may give them.
func (r *recording) chooseInputs() error {
	read, err := r.Inputs(r.ctx, r.child.target.Version)
	if err != nil {
		return err
	}
	r.names = map[string]ids.Scope{}
	if len(r.From) == 0 {
		r.names["left"], r.names["right"] = ids.Anywhere, ids.Anywhere
		err = r.addAll(read)
	}
	for i := 0; i < len(r.From) && err == nil; i++ {
		err = r.addNamed(i, read)
	}
	if err != nil {
		return err
	} else if len(r.inputs) == 0 && r.unlike != nil {
		return fmt.Errorf("%s was made from %s, which has no column %s; name the column that has those values there with --from-key COL",
			r.child.target, r.unlike, strings.Join(r.Match, ", "))
	} else if len(r.inputs) == 0 {
		return fmt.Errorf("no recorded run made %s from a table; name the source with --from DATASET@VERSION", r.child.target)
	}
	owners := map[string][]ids.Scope{}
	for i, in := range r.inputs {
		in.read = slices.ContainsFunc(read, func(v *snapshot.Version) bool { return v.ID == in.target.Version.ID })
		names, err := r.namesOf(in.target)
		if err != nil {
			return err
		}
		for _, name := range names {
			owners[name] = append(owners[name], ids.Scope(i))
		}
	}
	for name := range r.Formats {
		if name != "" && owners[name] == nil && !slices.Contains(r.ownNames, name) {
			return fmt.Errorf("a format is given for %s, which is neither %s nor an input; name a table by its path or its file name", name, r.child.target)
		}
	}
	for name, all := range owners {
		if given, ok := r.names[name]; len(all) == 1 && (!ok || given == ids.Anywhere) {
			r.names[name] = all[0]
		}
	}
	return r.chooseColumns()
}

// warnOfBreadth warns if a match that named no input linked several: a column such as id
// often means something else in each.
func (r *recording) warnOfBreadth() {
	if len(r.Match) == 0 || len(r.From) > 0 || len(r.Sources) < 2 {
		return
	}
	var names []string
	for _, in := range r.Sources {
		names = append(names, path.Join(in.Dataset, in.Path))
	}
	r.warn("rows were linked by %s to each of %s; if that column means something else in one of them, record again with --from-key NAME=COL, or with --from for each input",
		strings.Join(r.Match, ", "), strings.Join(names, " and "))
}

func (r *recording) addAll(read []*snapshot.Version) error {
	for _, v := range read {
		tables, err := r.tablesRead(v)
		if err != nil {
			return err
		}
		for _, t := range tables {
			i, err := r.add(t)
			if fault, ok := errors.AsType[*table.Error](err); ok {
				r.warn("parents are not looked for in %v; %s", fault, fault.Next)
				continue
			} else if errors.Is(err, snapshot.ErrErased) {
				r.warn("parents are not looked for in what is gone: %v", err)
				continue
			} else if err != nil {
				return err
			}
			if _, lacks := r.inputs[i].Select(r.Match...); lacks != nil && len(r.FromKey) == 0 {
				r.inputs, r.unlike = r.inputs[:i], t
			}
		}
	}
	return nil
}

// tablesRead returns a version's tables, less those that the run left unread. Files with the
// same columns are one table only if it read them all, or they are partitions.
func (r *recording) tablesRead(v *snapshot.Version) (read []*snapshot.Target, err error) {
	parts, known := r.Read[v.ID]
	queue, err := r.tables(snapshot.Whole(v))
	if !known || err != nil {
		return queue, err
	}
	for ; len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		if !slices.ContainsFunc(parts, func(part string) bool { return under(part, t.Path) || under(t.Path, part) }) {
			continue
		}
		inside, err := r.entries(t, maxInputs+1)
		if err != nil {
			return nil, err
		}
		inside = slices.DeleteFunc(inside, func(entry *snapshot.Target) bool { named, _ := r.holdsTable(entry); return !named })
		isUnread := func(entry *snapshot.Target) bool {
			return !slices.ContainsFunc(parts, func(part string) bool { return under(entry.Path, part) })
		}
		isPartition := func(entry *snapshot.Target) bool { return strings.Contains(path.Base(entry.Path), "=") }
		if len(inside) <= maxInputs && slices.ContainsFunc(inside, isUnread) && !slices.ContainsFunc(inside, isPartition) {
			queue = append(queue, inside...)
		} else {
			read = append(read, t)
		}
	}
	return read, nil
}

func under(name, dir string) bool { return dir == "" || strings.HasPrefix(name+"/", dir+"/") }

// addNamed adds one of From, at the version that the run read.
func (r *recording) addNamed(index int, read []*snapshot.Version) error {
	name, ref := "", r.From[index]
	t, err := r.Repo.Resolve(r.ctx, ref)
	if before, after, ok := strings.Cut(ref, "="); ok && errors.Is(err, snapshot.ErrUnknown) {
		name, ref = before, after
		t, err = r.Repo.Resolve(r.ctx, ref)
	}
	if err != nil {
		return err
	}
	made := r.child.target
	same := slices.DeleteFunc(slices.Clone(read), func(v *snapshot.Version) bool { return v.Dataset != t.Version.Dataset })
	switch {
	case t.Bare && len(same) == 1:
		t = &snapshot.Target{Version: same[0], Path: t.Path}
		err = r.Repo.Lookup(r.ctx, t)
	case slices.ContainsFunc(same, func(v *snapshot.Version) bool { return v.ID == t.Version.ID }) && !t.Bare:
	case len(same) > 0:
		err = fmt.Errorf("the run that made %s read %s; name that version with --from", made, same[0])
	case t.Bare && !made.Version.Run.IsZero():
		err = fmt.Errorf("the run that made %s is not known to have read %s; if it did, name the version, as in --from %s", made, t.Version.Dataset, t)
	case t.Bare:
		r.warn("no recorded run made %s, so its source is taken to be the present version, %s", made, t)
	}
	if err != nil {
		return err
	}
	i, err := r.add(t)
	if name != "" {
		r.names[name] = ids.Scope(i)
	}
	if sides := []string{"left", "right"}; len(r.From) > 1 && index < len(sides) {
		if _, given := r.names[sides[index]]; !given {
			r.names[sides[index]] = ids.Scope(i)
		}
	}
	return err
}

func (r *recording) add(t *snapshot.Target) (index int, err error) {
	if t, err = r.widest(t); err != nil {
		return 0, err
	}
	switch index = slices.IndexFunc(r.inputs, func(in *input) bool { return placeOf(in.target) == placeOf(t) }); {
	case index >= 0:
		return index, nil
	case placeOf(t) == placeOf(r.child.target):
		return 0, fmt.Errorf("%s cannot be made from itself; name an earlier version with --from", t)
	case len(r.inputs) == maxInputs:
		return 0, fmt.Errorf("there are over %d input tables; name those that matter with --from", maxInputs)
	}
	h, err := r.sheet(t, r.options())
	if err == nil {
		r.inputs = append(r.inputs, &input{sheet: h})
	}
	return len(r.inputs) - 1, err
}

// chooseColumns settles what names each input's rows, and what its ids are matched with.
func (r *recording) chooseColumns() (err error) {
	own := map[ids.Scope][]string{}
	for _, text := range r.FromKey {
		scope := ids.Anywhere
		if name, columns, ok := strings.Cut(text, "="); ok {
			if scope, err = (&ids.Parser{Names: r.names}).Named(name); err != nil {
				return err
			}
			text = columns
		}
		own[scope] = append(own[scope], text)
	}
	for i, in := range r.inputs {
		if len(in.Columns()) == 0 {
			return fmt.Errorf("%s is empty, so it can hold no parent; name the others with --from", in.target)
		}
		keyless := len(in.key) == 0
		if keyless {
			if in.key, err = in.names([]string{"id"}); err != nil {
				in.key = in.Columns()[:1]
			}
		}
		choices := [][]string{own[ids.Scope(i)], own[ids.Anywhere], r.Match, in.key}
		choice := slices.IndexFunc(choices, func(columns []string) bool { return len(columns) > 0 })
		if in.by, err = in.names(choices[choice]); err != nil {
			return err
		}
		if in.guessed = keyless && choice == len(choices)-1; in.guessed {
			r.warn("%s has no recorded key, so ids are looked for in its column %s; --from-key settles it", in.target, in.by[0])
		}
		if len(r.Match) > 0 && len(in.by) != len(r.Match) {
			return fmt.Errorf("--match names %d columns, so --from-key must name as many of %s", len(r.Match), in.target)
		}
	}
	return nil
}
