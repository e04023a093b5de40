package predictions

import (
	"bytes"
	"context"
	"encoding/binary"
	"encoding/json"
	"slices"

	"lineal/lineage"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// A batch is closed at the first of these. It names no more than batchInputs versions, which
// keeps its record within the limit.
const (
	batchBytes  = 16 << 20
	batchLines  = 1 << 16
	batchInputs = 4096
)

// A group is the predictions of one model, on their way to be a batch.
type group struct {
	batch
	all  []*Served
	root snapshot.Node
}

func groupsOf(all []*Served) (groups []*group) {
	open := map[snapshot.ID]*group{}
	for _, s := range all {
		g := open[s.Model.Version]
		if g == nil || len(g.Inputs)+len(s.Parents) > batchInputs {
			g = &group{batch: batch{Inputs: []snapshot.ID{s.Model.Version}, First: s.time, Last: s.time}}
			open[s.Model.Version], groups = g, append(groups, g)
		}
		for _, parent := range s.Parents {
			if !parent.Version.IsZero() && !slices.Contains(g.Inputs, parent.Version) {
				g.Inputs = append(g.Inputs, parent.Version)
			}
		}
		if g.all, g.Count = append(g.all, s), g.Count+1; s.time.Before(g.First) {
			g.First = s.time
		} else if s.time.After(g.Last) {
			g.Last = s.time
		}
	}
	return groups
}

// flush makes the versions, and then tells the graph of them. If it stops between the two,
// reading the log again finds those batches, and tells of them then.
func (r *reading) flush() error {
	ctx, all := r.ctx, r.waiting
	r.waiting, r.size = nil, 0
	fresh, batches, err := r.fresh(ctx, all)
	if err != nil {
		return err
	}
	if groups := groupsOf(fresh); len(groups) > 0 {
		err := r.Repo.Update(ctx, "ingest", func(tx *snapshot.Tx) (err error) {
			for i := 0; i < len(groups) && err == nil; i++ {
				err = groups[i].write(ctx, tx)
			}
			return err
		}, func(tx *snapshot.Tx) (err error) {
			for i := 0; i < len(groups) && err == nil; i++ {
				err = r.add(ctx, tx, groups[i])
			}
			return err
		})
		if err != nil {
			return err
		}
		r.entries++
		for _, g := range groups {
			batches = append(batches, g.batch)
		}
	}
	for _, s := range all {
		s.tally.Duplicates++
	}
	for _, s := range fresh {
		s.tally.Duplicates--
		r.accept(s)
	}
	if err = r.tell(ctx, batches); err == nil && len(batches) > 0 {
		r.entries++
	}
	return err
}

// fresh returns the predictions that are not stored yet, and the batches that have the others.
func (r *reading) fresh(ctx context.Context, all []*Served) (fresh []*Served, holders []batch, err error) {
	lines, hashes := map[string]bool{}, []uint32{}
	for _, s := range all {
		if !lines[string(s.Logged)] {
			lines[string(s.Logged)], fresh, hashes = true, append(fresh, s), append(hashes, hashOf(s.ID))
		}
	}
	if r.blind || len(fresh) == 0 {
		return fresh, nil, nil
	}
	byTime := func(a, b *Served) int { return a.time.Compare(b.time) }
	first, last := slices.MinFunc(fresh, byTime).time, slices.MaxFunc(fresh, byTime).time
	old, err := r.batches(ctx)
	for _, b := range old {
		if b.Last.Before(first) || b.First.After(last) {
			continue
		} else if may, err := r.mayHold(ctx, b, hashes); err != nil {
			return nil, nil, err
		} else if !may {
			continue
		}
		before := len(lines)
		v, err := r.Repo.Version(ctx, b.Version)
		if err != nil {
			return nil, nil, err
		}
		// What cannot be read there is stored again.
		_ = r.Log.read(ctx, v, func(row table.Row) error { delete(lines, string(row.Value(3).Text)); return nil })
		if len(lines) < before {
			holders = append(holders, b)
		}
	}
	return slices.DeleteFunc(fresh, func(s *Served) bool { return !lines[string(s.Logged)] }), holders, err
}

func (g *group) write(ctx context.Context, tx *snapshot.Tx) (err error) {
	var text bytes.Buffer
	var hashes []uint32
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	for _, s := range g.all {
		if hashes, err = append(hashes, hashOf(s.ID)), encoder.Encode(s); err != nil {
			return err
		}
	}
	if g.root, err = tx.Store(ctx, &text); err != nil {
		return err
	}
	slices.Sort(hashes)
	data, _ := binary.Append(nil, binary.LittleEndian, hashes)
	file, err := tx.Store(ctx, bytes.NewReader(data))
	g.Hashes = file.ID
	return err
}

// datasetOf names the dataset that holds the predictions of a model.
func datasetOf(model *snapshot.Version) string { return "served/" + model.Dataset + ".jsonl" }

func (l Log) add(ctx context.Context, tx *snapshot.Tx, g *group) error {
	model, err := l.Repo.Version(ctx, g.Inputs[0])
	if err != nil {
		return err
	}
	v := &snapshot.Version{Dataset: datasetOf(model), Kind: Kind, Root: g.root, Key: []string{"id"}}
	if err := tx.Produce(ctx, v); err != nil {
		return err
	}
	g.Version = v.ID
	return tx.Add(ctx, &snapshot.Record{Kind: Kind, Keeps: []snapshot.Keep{{ID: g.Hashes}}, About: append([]snapshot.ID{v.ID}, g.Inputs...)}, g.batch, "")
}

// tell states each batch as a run that read its inputs. The same batch gives the same fact.
func (l Log) tell(ctx context.Context, batches []batch) error {
	var events []lineage.Event
	for _, b := range batches {
		f := &lineage.Fact{Evidence: lineage.Reported, Producer: "urn:lineal:predictions", Run: lineage.RunIDOf(b.Version.String()), State: lineage.StateComplete}
		for i, id := range append([]snapshot.ID{b.Version}, b.Inputs...) {
			v, err := l.Repo.Version(ctx, id)
			if err != nil {
				return err
			}
			use := lineage.Use{Name: lineage.Name{Namespace: l.Graph.Namespace(), Name: v.Dataset}, Facets: &lineage.Facets{Version: id.String()}}
			if i == 0 {
				f.Time, f.Outputs = v.Time, []lineage.Use{use}
			} else if f.Inputs = append(f.Inputs, use); i == 1 {
				f.Job = lineage.Name{Namespace: use.Namespace, Name: "serve " + v.Dataset}
			}
		}
		events = append(events, lineage.Event{Fact: f})
	}
	return l.Graph.Append(ctx, events)
}
