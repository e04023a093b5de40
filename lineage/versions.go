package lineage

import (
	"cmp"
	"math"
	"slices"
	"sort"

	"lineal/lineage/internal/nodes"
	"lineal/snapshot"
)

// Outside the repository, each run that writes an asset makes a version of it. A reader
// saw the version that it states. Failing that it saw, of each job, the last complete
// write before it began and any later one that began before it ended; but nothing from
// before the asset was last overwritten, and no write that states another version.

// An access is one run's use of one name of an asset.
type access struct {
	run *nodes.Run
	use *nodes.Use
}

// A timeline is the writes of an asset.
type timeline struct {
	asset nodes.Number
	// jobs has each one's writes, by when they ended.
	jobs [][]access
	// longest bounds how long a write took.
	longest int64
	// overwrites are the times at which a complete write replaced the asset, in order.
	overwrites []int64
	versions   map[string][]ref
	// readers is filled when it is first needed.
	readers map[ref][]reading
}

type reading struct {
	access
	byTime bool
}

// accesses returns the runs of each job on one side of an asset.
func (s *scope) accesses(asset nodes.Number, side nodes.Side) (jobs [][]access) {
	for _, name := range s.names(asset) {
		for job := range s.Jobs(name, side) {
			if side == nodes.In && s.declares() && s.isDeclaration(job) {
				continue // its sources are those of every version
			}
			var all []access
			for _, r := range s.runsOf(job) {
				if u := r.Use(side.Other(), name); u != nil {
					all = append(all, access{r, u})
				}
			}
			jobs = append(jobs, all)
		}
	}
	return jobs
}

func (s *scope) timeline(asset nodes.Number) *timeline {
	asset = s.chief(asset)
	t := s.timelines[asset]
	if t != nil {
		return t
	}
	t = &timeline{asset: asset, jobs: s.accesses(asset, nodes.In), versions: map[string][]ref{}}
	for _, writes := range t.jobs {
		slices.SortFunc(writes, func(a, b access) int { return cmp.Compare(a.run.Last, b.run.Last) })
		for _, w := range writes {
			if t.longest = max(t.longest, w.run.Last-w.run.First); w.use.Replaces && w.run.Completed {
				t.overwrites = append(t.overwrites, w.run.Last)
			}
			for _, version := range w.use.Versions {
				t.versions[version] = append(t.versions[version], s.version(w, version))
			}
		}
	}
	slices.Sort(t.overwrites)
	s.timelines[asset] = t
	return t
}

// recordOf returns the recorded node that has an id, if there is one.
func (s *scope) recordOf(id []byte) (ref, bool) {
	if n := number(s.Get(keyNumber + string(id))); n != "" {
		return recordedRef(s.members(n)[0]), true
	}
	return 0, false
}

func (s *scope) ownVersion(version string) (ref, bool) {
	if id, err := snapshot.ParseID(version); err == nil {
		if r, ok := s.recordOf(id[:]); ok && s.node(r.recorded()).Version != "" {
			return r, true
		}
	}
	return 0, false
}

// version returns one that a write made. A declaration makes none, so the asset stands in.
func (s *scope) version(w access, stated string) ref {
	if r, ok := s.ownVersion(stated); ok {
		return r
	} else if w.run.Declared {
		return namedRef(s.chief(w.use.Asset))
	}
	return s.imply(implied{run: w.run, asset: s.chief(w.use.Asset), text: stated})
}

func (s *scope) made(w access) (versions []ref) {
	for _, stated := range w.use.Versions {
		versions = append(versions, s.version(w, stated))
	}
	if versions == nil {
		return []ref{s.version(w, "")}
	}
	return versions
}

// saw returns the versions that a read saw, or the asset if none is known.
func (s *scope) saw(read access) (versions []ref, byTime bool) {
	for _, stated := range read.use.Versions {
		if r, ok := s.ownVersion(stated); ok {
			versions = append(versions, r)
		} else {
			versions = append(versions, s.timeline(read.use.Asset).versions[stated]...)
		}
	}
	if versions != nil {
		return versions, false
	}
	t, start, end, floor := s.timeline(read.use.Asset), read.run.First, read.run.Last, int64(0)
	if read.run.End == 0 || read.run.Declared {
		end = math.MaxInt64
	}
	overwrites := t.overwrites[:sort.Search(len(t.overwrites), func(i int) bool { return t.overwrites[i] > start })]
	// A run of one instant that overwrites what it read did not read its own work.
	if own := read.run.Use(nodes.Out, read.use.Asset); own != nil && own.Replaces && read.run.Completed && read.run.Last == start {
		overwrites = overwrites[:max(0, len(overwrites)-1)]
	}
	if len(overwrites) > 0 {
		floor = overwrites[len(overwrites)-1]
	}
	for _, writes := range t.jobs {
		from := floor
		for i := sort.Search(len(writes), func(i int) bool { return writes[i].run.Last > start }) - 1; i >= 0; i-- {
			if w := writes[i].run; w.Completed && w != read.run {
				from = max(floor, w.Last)
				break
			}
		}
		for _, w := range writes[sort.Search(len(writes), func(i int) bool { return writes[i].run.Last >= from }):] {
			if w.run.Last-t.longest > end {
				break
			} else if w.run.First <= end && w.run != read.run && !s.contradicts(read, w) {
				versions = append(versions, s.made(w)...)
			}
		}
	}
	if versions == nil {
		return []ref{namedRef(t.asset)}, false
	}
	return versions, true
}

// contradicts reports whether a write states a version, where a read states one that no
// write does. The repository's own ids and an outside numbering say nothing of each other.
func (s *scope) contradicts(read, w access) bool {
	return len(read.use.Versions) > 0 && slices.ContainsFunc(w.use.Versions, func(stated string) bool {
		_, own := s.ownVersion(stated)
		return !own
	})
}

// reach visits a run that read something. Where no job is between, that is the version
// that it made.
func (s *scope) reach(run *nodes.Run, l link, visit visitor) bool {
	if s.Peek(run.Job).Class == nodes.Direct {
		return s.aroundRun(run, nodes.Out, func(to ref, _ link) bool { return visit(to, l) })
	}
	return visit(s.runRef(run), l)
}

func (s *scope) runRef(run *nodes.Run) ref {
	if len(run.Record) > 0 {
		if r, ok := s.recordOf(run.Record); ok {
			return r
		}
	}
	return s.imply(implied{run: run})
}

func (a access) link() link { return link{Edge: nodes.Edge{Evidence: a.use.Evidence}} }

func (s *scope) aroundRun(run *nodes.Run, side nodes.Side, visit visitor) bool {
	for i := range run.Uses[side] {
		a := access{run, &run.Uses[side][i]}
		l := a.link()
		var versions []ref
		if side == nodes.Out {
			versions = s.made(a)
		} else {
			versions, l.byTime = s.saw(a)
		}
		for _, version := range versions {
			if !visit(version, l) {
				return false
			}
		}
	}
	return true
}

func (s *scope) aroundVersion(version ref, side nodes.Side, visit visitor) bool {
	node := s.implied[version>>2]
	if side == nodes.Out {
		return s.readersOf(version, node.asset, visit)
	}
	if s.Peek(node.run.Job).Class == nodes.Direct {
		return s.aroundRun(node.run, side, visit)
	}
	for _, name := range s.names(node.asset) {
		if u := node.run.Use(nodes.Out, name); u != nil && !s.reach(node.run, access{node.run, u}.link(), visit) {
			return false
		}
	}
	return true
}

// readersOf visits the runs that saw a version, and the jobs that are only declared to
// read its asset.
func (s *scope) readersOf(version ref, asset nodes.Number, visit visitor) bool {
	t := s.timeline(asset)
	if t.readers == nil {
		t.readers = map[ref][]reading{}
		for _, read := range slices.Concat(s.accesses(asset, nodes.Out)...) {
			if read.run.Declared {
				t.readers[0] = append(t.readers[0], reading{access: read})
				continue
			}
			versions, byTime := s.saw(read)
			for _, v := range versions {
				t.readers[v] = append(t.readers[v], reading{read, byTime})
			}
		}
	}
	for _, read := range t.readers[version] {
		l := read.link()
		if l.byTime = read.byTime; !s.reach(read.run, l, visit) {
			return false
		}
	}
	for _, read := range t.readers[0] {
		if job := read.run.Job; s.isDeclaration(job) && s.ran(asset, s.declaredBy(job)) {
			continue // the runs say which versions
		}
		l, ok := s.flow(read.run.Job, nodes.In, read.use.Asset)
		if l.uncertain = true; ok && s.takes(l.Edge) && !s.enter(read.run.Job, nodes.Out, l, visit) {
			return false
		}
	}
	return true
}
