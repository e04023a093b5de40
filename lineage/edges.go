package lineage

import (
	"context"
	"encoding/binary"
	"encoding/json"

	"lineal/lineage/internal/nodes"
	"lineal/objstore/journal"
	"lineal/snapshot"
)

// Each key of the edge index is a letter and the parts named beside it. A number
// stands for a node's id, to keep edges small.
const (
	edgesSchema = "graph 4"

	keyCount   = "#" // → the last number given
	keyNumber  = "i" // id → number
	keyNode    = "n" // number → the node, as JSON
	keyStatus  = "s" // number → how the run ended
	keyExpired = "x" // id
	keyBegan   = "b" // kind, number of a run → its code or environment as it began
	keyEnded   = "e" // kind, number of a run → the one that replaced that
	keyGroup   = "g" // number → its group's id
	keyMember  = "m" // group's id, number
	keyDown    = ">" // from, to → evidence
	keyUp      = "<" // to, from → evidence
)

// A number is four bytes, big-endian.
type number string

type edges struct{ *journal.Tx }

func (g *Graph) projectEdges(ctx context.Context, entries []*journal.Entry, _ *journal.Batch) (func(*journal.Tx) error, error) {
	// The repository must know all that the index does, and refuses a newer format.
	if err := g.repo.Refresh(ctx); err != nil {
		return nil, err
	}
	records := recordsIn(entries)
	return func(tx *journal.Tx) error {
		for _, r := range records {
			edges{tx}.add(r)
		}
		return nil
	}, nil
}

// recordsIn passes over malformed records, which verify reports. A record may come
// more than once.
func recordsIn(entries []*journal.Entry) (records []*snapshot.Record) {
	for _, e := range entries {
		for _, raw := range e.Records {
			if r, err := snapshot.DecodeRecord(raw); err == nil {
				records = append(records, r)
			}
		}
	}
	return records
}

func (x edges) add(r *snapshot.Record) {
	if v, ok := r.Version(); ok {
		version := x.describe(Node{ID: v.ID, Kind: v.Kind, Name: v.Dataset, Version: v.ID.String(), Time: v.Time, Status: string(v.Standing)})
		if !v.Run.IsZero() {
			x.link(x.number(v.Run), version, Declared.unlessReported(v.Past != nil))
		}
		if v.Extends && len(v.Parents) > 0 {
			x.link(x.number(v.Parents[0]), version, Observed)
		}
		if v.Origin != nil {
			x.link(x.mention(sourceOf(v.Origin)), version, Observed.unlessReported(v.Past != nil))
		}
	}
	if s, ok := StartOf(r); ok {
		run := x.describe(Node{ID: r.ID, Kind: KindRun, Name: s.Job, Time: r.Time, Replay: !s.Replays.IsZero()})
		if !s.Reported {
			x.ranOn(run, keyBegan, KindCode, s.Code.ID)
			x.ranOn(run, keyBegan, KindEnv, s.Env)
		} else if s.Code.Files > 0 {
			x.link(x.mention(Node{ID: s.Code.ID, Kind: KindCode, Name: KindCode}), run, Reported)
		}
		for _, input := range s.Inputs {
			x.link(x.number(input), run, Declared)
		}
		if !s.Group.IsZero() {
			x.Put(keyGroup+string(run), s.Group[:])
			x.Put(keyMember+string(s.Group[:])+string(run), nil)
		}
	}
	if e, ok := EndOf(r); ok {
		x.addEnd(e)
	}
	if r.Kind == snapshot.KindExpiry {
		for _, id := range r.About {
			x.Put(keyExpired+string(id[:]), nil)
		}
	}
}

func (x edges) addEnd(e End) {
	run := x.number(e.Run)
	if e.Status != Unfinished {
		x.Put(keyStatus+string(run), []byte(e.Status))
	}
	x.ranOn(run, keyEnded, KindCode, e.Code.ID)
	x.ranOn(run, keyEnded, KindEnv, e.Env)
	for _, input := range e.Declared {
		x.link(x.number(input), run, Declared)
	}
	for _, input := range e.seen() {
		x.link(x.number(input), run, Observed.unlessReported(e.Reported))
	}
	for _, output := range e.Wrote {
		x.link(run, x.number(output), Observed)
	}
	for _, u := range e.Upstream {
		asset := assetAt(u.String())
		asset.Kind = u.kind()
		x.link(x.mention(asset), run, Observed.unlessReported(e.Reported))
	}
}

// unlessReported returns the evidence for an edge that may have come from another tool's history.
func (e Evidence) unlessReported(reported bool) Evidence {
	if reported {
		return Reported
	}
	return e
}

// ranOn links a run to its code or environment. The word of its end counts,
// whichever record comes first.
func (x edges) ranOn(run number, key, kind string, id snapshot.ID) {
	if id.IsZero() {
		return
	}
	x.Put(key+kind+string(run), id[:])
	began, ended := x.Get(keyBegan+kind+string(run)), x.Get(keyEnded+kind+string(run))
	if began != nil && ended != nil {
		stale := x.mention(Node{ID: snapshot.ID(began), Kind: kind, Name: kind})
		x.Delete(keyDown + string(stale+run))
		x.Delete(keyUp + string(run+stale))
		id = snapshot.ID(ended)
	}
	x.link(x.mention(Node{ID: id, Kind: kind, Name: kind}), run, Observed)
}

// assetAt returns the outside asset at a URL.
func assetAt(url string) Node {
	name := nameAt(url)
	return Node{ID: idOf(nodes.Asset, name), Kind: kindDataset, Namespace: name.Namespace, Name: name.Name}
}

// sourceOf returns the outside asset that an import read, or its version if it has one.
func sourceOf(origin *snapshot.Origin) Node {
	node := assetAt(origin.Name)
	if origin.Version != "" {
		node.ID, node.Version = idOf(versionClass, Name{node.Namespace, node.Name}, origin.Version), origin.Version
	}
	return node
}

// kindUnknown is the kind of a node that is named by a record, and has none itself.
const kindUnknown = "unknown"

// number returns the number of an id, giving it one if need be.
func (x edges) number(id snapshot.ID) number {
	if n := x.Get(keyNumber + string(id[:])); n != nil {
		return number(n)
	}
	count := uint32(0)
	if last := x.Get(keyCount); last != nil {
		count = binary.BigEndian.Uint32(last)
	}
	n := binary.BigEndian.AppendUint32(nil, count+1)
	x.Put(keyCount, n)
	x.Put(keyNumber+string(id[:]), n)
	return x.describe(Node{ID: id, Kind: kindUnknown})
}

func (x edges) describe(node Node) number {
	n := x.number(node.ID)
	data, _ := json.Marshal(node)
	x.Put(keyNode+string(n), data)
	return n
}

// mention is describe for a node that a record only names. It cannot replace one
// that has a record of its own.
func (x edges) mention(node Node) number {
	if n := x.Get(keyNumber + string(node.ID[:])); n != nil {
		return number(n)
	}
	return x.describe(node)
}

// link adds an edge. One that was observed stays so.
func (x edges) link(from, to number, how Evidence) {
	if Evidence(x.Get(keyUp+string(to+from))) == Observed {
		return
	}
	x.Put(keyDown+string(from+to), []byte(how))
	x.Put(keyUp+string(to+from), []byte(how))
}

func (x edges) node(n number) *Node {
	node := &Node{}
	if err := json.Unmarshal(x.Get(keyNode+string(n)), node); err != nil {
		panic(err) // the file is damaged, and will be rebuilt
	}
	node.Expired = x.Get(keyExpired+string(node.ID[:])) != nil
	if node.Kind == KindRun {
		if node.Status = string(x.Get(keyStatus + string(n))); node.Status == "" {
			node.Status = string(Unfinished)
		}
	}
	return node
}

// view runs one query on the edges, as of now.
func (g *Graph) view(ctx context.Context, fn func(edges) error) error {
	if err := g.update(ctx, g.edges); err != nil {
		return err
	}
	return g.edges.View(ctx, func(tx *journal.Tx) error { return fn(edges{tx}) })
}

// update lets the repository read the journal first, since it alone knows whether
// that was rewound.
func (g *Graph) update(ctx context.Context, index *journal.Projection) error {
	if err := g.repo.Refresh(ctx); err != nil {
		return err
	}
	return index.Update(ctx)
}
