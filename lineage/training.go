package lineage

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"lineal/lineage/internal/nodes"
	"lineal/snapshot"
)

// A Training says which definition of a feature or a metric is behind a model.
type Training struct {
	// Model is the id of the model's node, and Asset what is defined.
	Model snapshot.ID `json:"model"`
	Asset Name        `json:"asset"`
	// Definition is nil if the records do not show one.
	Definition *Definition `json:"definition"`
	// Basis says how it is known, or why it is not.
	Basis string `json:"basis"`
	// Now is the definition that holds now, if the model cannot have had that one.
	Now *Period `json:"now,omitempty"`
}

// trainings is trainedOn for each of some nodes that is a model. The edges that a period
// brings back say nothing of what a model had, so it leaves them out.
func (s *scope) trainings(refs []ref) (all []Training) {
	if !s.declares() {
		return nil
	}
	defer func(since int64, folds map[nodes.Number]*refolded) { s.since, s.folds = since, folds }(s.since, s.folds)
	s.since, s.folds = 0, map[nodes.Number]*refolded{}
	for _, r := range refs {
		if s.isModel(r) {
			all = append(all, s.trainedOn(r)...)
		}
	}
	return all
}

func (s *scope) isModel(r ref) bool {
	kind, n := s.kindOf(r), s.subjectOf(r)
	return kind == kindModel || kind != KindColumn && n != 0 && s.declaredKind(n) == kindModel
}

// A recall goes upstream of a model for the definitions that held when its data was made.
type recall struct {
	*scope
	model ref
	found []Training
	met   map[moment]bool
	queue []moment
}

// A moment is a node, and for an asset or a job how it was reached.
type moment struct {
	node ref
	// reader is the nearest version or run downstream, if dated is set.
	reader ref
	dated  bool
	// doubt says why the time of the reader is not that of the node.
	doubt doubt
}

type doubt byte

const (
	noDoubt doubt = iota
	// indirect nodes lie behind an asset that has no versions.
	indirect
	// hindsight is an edge that was declared after its reader was made.
	hindsight
)

// trainedOn takes a model with versions to mean the latest.
func (s *scope) trainedOn(model ref) []Training {
	defer func(skipped bool) { s.pastSkipped = skipped }(s.pastSkipped)
	k := &recall{scope: s, model: model, met: map[moment]bool{}}
	starts := []ref{model}
	if model.space() == named {
		if versions, _ := s.versionsNamed(model.named(), "latest"); versions != nil {
			starts = versions
		}
	}
	for _, r := range starts {
		k.reach(moment{node: r})
	}
	for ; len(k.queue) > 0; k.queue = k.queue[1:] {
		if m := k.queue[0]; m.node.space() == named {
			k.fromAsset(m)
		} else {
			k.fromRecord(m.node)
		}
	}
	return k.result()
}

func (k *recall) reach(m moment) {
	key := m
	if m.node.space() != named || m.doubt != noDoubt {
		key.reader = 0 // the nearest reader stands for all
	}
	if m.node.space() != named {
		key = moment{node: m.node}
	}
	if !k.met[key] {
		k.met[key], k.queue = true, append(k.queue, m)
	}
}

// making returns when a version's run began and when the version was made. For a run, both
// are when it began.
func (k *recall) making(r ref) (began, made int64) {
	if r.space() == isImplied {
		node := k.implied[r>>2]
		if node.asset == 0 {
			return node.run.First, node.run.First
		}
		return node.run.First, node.run.Last
	}
	made = nanoseconds(k.node(r.recorded()).Time)
	began = made
	for from := range k.Scan(keyUp + string(r.recorded())) {
		if node := k.node(number(from)); node.Kind == KindRun && !node.Time.IsZero() {
			began = min(began, nanoseconds(node.Time))
		}
	}
	return began, made
}

func (k *recall) fromRecord(r ref) {
	began, made := k.making(r)
	var then, now []nodes.Number
	if asset := k.subjectOf(r); asset != 0 && k.Peek(asset).Class == nodes.Asset {
		k.note(asset, began, made, k.nodeAt(r).String()+" was made")
		then, now = k.inputsIn(k.declarationsAt(asset, began)), k.inputsIn(k.declarationsOf(asset))
		byRun := r.space() == isImplied || k.hasSource(r.recorded())
		for _, source := range then {
			if !byRun || !k.ran(source, asset) {
				k.read(source, r, began)
			}
		}
	}
	k.neighbours(r, nodes.In, func(from ref, _ link) bool {
		m := moment{node: from, reader: r, dated: true}
		if from.space() == named && slices.Contains(now, from.named()) {
			m.doubt = hindsight
		}
		if from.space() != named || !slices.Contains(then, from.named()) {
			k.reach(m)
		}
		return true
	})
}

// read reaches the versions that an asset had at a time, or else the asset.
func (k *recall) read(asset nodes.Number, reader ref, at int64) {
	run := k.readOf(&Node{Time: timeAt(at)}, asset, "", 0)
	versions, _ := k.saw(access{run, &run.Uses[nodes.In][0]})
	for _, version := range versions {
		k.reach(moment{node: version, reader: reader, dated: true})
	}
}

func (k *recall) fromAsset(m moment) {
	n, pinned := m.node.named(), map[nodes.Number]bool{}
	if k.Peek(n).Class == nodes.Asset {
		k.noteAsset(n, m)
		for _, f := range k.pinsAt(n, m) {
			for _, in := range f.Declaration.Inputs {
				if source := k.assetNamed(in.Name); in.Definition != "" && source != 0 {
					pinned[source] = k.notePin(source, in.Definition, f.Declaration.Source)
				}
			}
		}
	}
	k.neighbours(m.node, nodes.In, func(from ref, _ link) bool {
		next := moment{node: from, reader: m.reader, dated: m.dated, doubt: max(m.doubt, indirect)}
		if from.space() != named || !pinned[from.named()] {
			k.reach(next)
			return true
		}
		return k.neighbours(from, nodes.In, func(further ref, _ link) bool { next.node = further; k.reach(next); return true })
	})
}

// pinsAt returns the declarations that held when an asset was read, or none if that is in doubt.
func (k *recall) pinsAt(asset nodes.Number, m moment) []*Facets {
	if m.doubt != noDoubt {
		return nil
	} else if !m.dated {
		return k.declarationsOf(asset)
	}
	began, _ := k.making(m.reader)
	return k.declarationsAt(asset, began)
}

func (k *recall) noteAsset(asset nodes.Number, m moment) {
	history := k.historyOf(asset)
	if history == nil {
		return
	} else if !m.dated {
		k.add(asset, history, nil, "nothing records when the model was trained", math.MaxInt64)
		return
	}
	began, made := k.making(m.reader)
	reader := k.nodeAt(m.reader)
	switch {
	case m.doubt == hindsight:
		k.add(asset, history, nil, fmt.Sprintf("%s was made before it was declared to come from there", reader), made)
	case m.doubt == indirect:
		k.add(asset, history, nil, fmt.Sprintf("nothing records when it was read on the way to %s", reader), made)
	case reader.Kind == KindRun:
		k.note(asset, began, made, reader.String()+" began")
	default:
		k.note(asset, began, made, reader.String()+" was made")
	}
}

// historyOf leaves out that of the model itself.
func (k *recall) historyOf(asset nodes.Number) []Period {
	if k.chief(asset) == k.subjectOf(k.model) {
		return nil
	}
	return k.definitionsOf(asset)
}

// note adds the definition of an asset that held throughout a time.
func (k *recall) note(asset nodes.Number, from, to int64, event string) {
	history := k.historyOf(asset)
	switch first, last := periodAt(history, from), periodAt(history, to); {
	case history == nil:
	case first != last:
		k.add(asset, history, nil, "it changed while "+event, to)
	case last == nil:
		k.add(asset, history, nil, "none was declared when "+event, to)
	default:
		k.add(asset, history, last.Definition, "it held when "+event, to)
	}
}

func (k *recall) notePin(asset nodes.Number, id, source string) bool {
	history := k.historyOf(asset)
	i := slices.IndexFunc(history, func(p Period) bool { return p.ID == id })
	if i >= 0 {
		k.add(asset, history, history[i].Definition, source+" says so", 0)
	}
	return i >= 0
}

// add takes a time by which the asset was read.
func (k *recall) add(asset nodes.Number, history []Period, d *Definition, basis string, by int64) {
	t := Training{Asset: k.nameOf(k.chief(asset)), Definition: d, Basis: basis}
	now := history[0]
	differs := d != nil && d.ID != now.ID
	if d == nil { // it still has changed, if others held by then and this one never had
		before := slices.DeleteFunc(slices.Clone(history), func(p Period) bool { return nanoseconds(p.Since) > by })
		differs = len(before) > 0 && !slices.ContainsFunc(before, func(p Period) bool { return p.ID == now.ID })
	}
	if differs && now.Until.IsZero() {
		t.Now = &now
	}
	k.found = append(k.found, t)
}

// result has one entry for each definition of an asset, and one for all that are not known.
func (k *recall) result() []Training {
	idOf := func(t Training) string {
		if t.Definition == nil {
			return "~"
		}
		return t.Definition.ID
	}
	order := func(a, b Training) int { return cmp.Or(a.Asset.compare(b.Asset), cmp.Compare(idOf(a), idOf(b))) }
	settled := func(t Training) int {
		if t.Now == nil {
			return 1
		}
		return 0
	}
	slices.SortFunc(k.found, func(a, b Training) int {
		return cmp.Or(order(a, b), settled(a)-settled(b), cmp.Compare(a.Basis, b.Basis))
	})
	found, model := slices.CompactFunc(k.found, func(a, b Training) bool { return order(a, b) == 0 }), k.nodeAt(k.model).ID
	for i := range found {
		found[i].Model = model
	}
	return found
}
