package lineage

import (
	"cmp"
	"slices"

	"lineal/lineage/internal/nodes"
)

// aroundRecorded visits the neighbours that the repository's records give a node or its
// group, the latest first, and then those outside.
func (s *scope) aroundRecorded(from number, side nodes.Side, visit visitor) bool {
	node, prefix := s.node(from), [...]string{nodes.In: keyUp, nodes.Out: keyDown}[side]
	for _, member := range s.members(from) {
		for key, evidence := range s.ScanBack(prefix+string(member), "\xff\xff\xff\xff\xff") {
			to, l := s.members(number(key))[0], link{Edge: nodes.Edge{Evidence: Evidence(evidence).rank()}}
			if slices.Contains(s.written, node.ID) && s.node(to).Kind != KindRun {
				continue
			}
			if asset := s.outsideAsset(to, side); asset == 0 || s.isUnwritten(s.node(to), asset) {
				if !visit(recordedRef(to), l) {
					return false
				}
			} else if !s.aroundRun(s.readOf(s.node(member), asset, s.node(to).Version, l.Evidence), side, visit) {
				return false
			}
		}
	}
	if asset := s.outsideAsset(from, side); asset != 0 && node.Version != "" {
		return s.aboveUnwritten(from, asset, visit)
	}
	asset := s.assetOfVersion(node)
	switch {
	case asset == 0:
		return true
	case side == nodes.Out:
		return !s.readOutside(asset) || s.readersOf(recordedRef(from), asset, visit)
	case s.declares() && !s.declaredSources(asset, s.hasSource(from), visit):
		return false
	case node.Kind == "predictions" && len(s.names(asset)) == 1 && !s.hasSource(from):
		return s.servers(asset, node.Version, visit)
	case len(s.names(asset)) > 1 && !s.hasSource(from):
		// It was committed as it was found, but is said to be an outside asset too.
		return visit(namedRef(s.chief(asset)), link{Edge: nodes.Edge{Evidence: Declared.rank()}, uncertain: true})
	}
	return true
}

// outsideAsset returns the asset that a recorded source is, if this index has assets.
func (s *scope) outsideAsset(n number, side nodes.Side) nodes.Number {
	if side == nodes.In && s.own != "" {
		if node := s.node(n); node.Namespace != "" {
			return s.Find(nodes.Asset, node.Namespace, node.Name)
		}
	}
	return 0
}

// isUnwritten reports whether a source is a version of a table that no write states.
// Only the import's record then names it.
func (s *scope) isUnwritten(source *Node, asset nodes.Number) bool {
	return source.Version != "" && s.timeline(asset).versions[source.Version] == nil
}

// aboveUnwritten visits the writes that the first import of such a version may have
// seen, or else the table.
func (s *scope) aboveUnwritten(source number, asset nodes.Number, visit visitor) bool {
	var first *Node
	for key := range s.Scan(keyDown + string(source)) {
		if reader := s.node(number(key)); first == nil || reader.Time.Before(first.Time) {
			first = reader
		}
	}
	return first == nil || s.aroundRun(s.readOf(first, asset, s.node(source).Version, Observed.rank()), nodes.In, visit)
}

// readOf returns an import, or a run's reading of an outside asset, as a run.
func (s *scope) readOf(reader *Node, asset nodes.Number, version string, evidence byte) *nodes.Run {
	at := nanoseconds(reader.Time)
	run := &nodes.Run{First: at, Last: at, Heard: at, End: byte(StateComplete)}
	run.Uses[nodes.In] = []nodes.Use{{Asset: asset, Evidence: evidence}}
	if version != "" {
		run.Uses[nodes.In][0].Versions = []string{version}
	}
	return run
}

func (s *scope) assetOfVersion(node *Node) nodes.Number {
	if node.Version == "" || node.Namespace != "" || s.own == "" {
		return 0
	}
	return s.Find(nodes.Asset, "", node.Name)
}

// readOutside reports whether an own dataset may have readers that no record names.
func (s *scope) readOutside(asset nodes.Number) bool {
	for job := range s.Jobs(asset, nodes.Out) {
		if s.Peek(job).Flags&nodes.Reported != 0 {
			return true
		}
	}
	return len(s.names(asset)) > 1
}

func (s *scope) hasSource(n number) bool {
	for range s.Scan(keyUp + string(n)) {
		return true
	}
	return false
}

// members returns the runs of a node's group, the first one first, or else the node.
func (s *scope) members(n number) []number {
	group := string(s.Get(keyGroup + string(n)))
	if group == "" {
		return []number{n}
	}
	if s.groups[group] == nil {
		runs := map[number]*Node{}
		for key := range s.Scan(keyMember + group) {
			runs[number(key)], s.groups[group] = s.node(number(key)), append(s.groups[group], number(key))
		}
		slices.SortFunc(s.groups[group], func(a, b number) int {
			return cmp.Or(runs[a].Time.Compare(runs[b].Time), runs[a].ID.Compare(runs[b].ID))
		})
	}
	return s.groups[group]
}

// whole returns a node. One that stands for a group has succeeded only if all have.
func (s *scope) whole(n number) *Node {
	node := s.node(n)
	if members := s.members(n); len(members) > 1 {
		for _, m := range members {
			member := s.node(m)
			if node.Members = append(node.Members, member.ID); node.Status == string(Succeeded) {
				node.Status = member.Status
			}
		}
	}
	return node
}
