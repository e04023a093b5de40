package lineage

import (
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"iter"
	"slices"

	"github.com/zeebo/blake3"

	"lineal/lineage/internal/nodes"
	"lineal/snapshot"
)

// The index has every value that each facet has had, and when it was stated. A holder
// is the number of an asset or a job, or one of these.

func runHolder(r *nodes.Run) string { return "\xfe" + r.Job.Key() + string(r.ID[:]) }

func columnsHolder(asset, job nodes.Number) string { return "\xfd" + asset.Key() + job.Key() }

// The facets that queries look at, by their names in JSON.
const (
	facetColumns   = "columns"
	facetSchema    = "schema"
	facetOwners    = "owners"
	facetTags      = "tags"
	facetLifecycle = "lifecycle"
)

// shownFacets are all that a holder has.
var shownFacets = [...]string{
	"description", facetSchema, facetOwners, facetTags, "quality", "assertions", "written", facetLifecycle, "sql", "code", "parent", "error",
}

// split returns each facet's value, which is null if it is deleted.
func (x *indexer) split(f *Facets) map[string]json.RawMessage {
	parts, ok := x.parts[f]
	if !ok {
		_ = json.Unmarshal(f.stored(), &parts) // it was decoded once already
		for _, name := range f.Deleted {
			parts[name] = json.RawMessage("null")
		}
		x.parts[f] = parts
	}
	return parts
}

// addFacets marks node as having facets, unless it is 0.
func (x *indexer) addFacets(f *Fact, holder string, node nodes.Number, facets *Facets) {
	if facets == nil {
		return
	}
	for name, value := range x.split(facets) {
		if slices.Contains(shownFacets[:], name) {
			if x.putFacet(f, holder, name, value, ""); node != 0 {
				x.Mark(node, nodes.Faceted)
			}
		}
	}
	for _, digest := range facets.private() {
		if len(*digest) == len(digestOf("")) && !x.texts.IsZero() {
			x.tx.Put(keyText+*digest+string(x.texts[:]), nil)
		}
	}
}

// putFacet takes the key of the run that states it, where that matters.
func (x *indexer) putFacet(f *Fact, holder, name string, value []byte, by string) {
	sum := blake3.Sum256(value)
	digest := string(sum[:16])
	if x.tx.Get(keyValue+digest) == nil {
		x.tx.Put(keyValue+digest, value)
	}
	x.tx.Put(keyFacet+holder+name+"\x00"+instant(f.Time.UnixNano())+string(rune(f.State))+digest+by, nil)
}

// A stating is one statement of a facet. Statings compare as they sort.
type stating string

func (s stating) time() int64    { return int64(binary.BigEndian.Uint64([]byte(s))) }
func (s stating) digest() string { return string(s[9:25]) }

// run is only for a stating of columns.
func (s stating) run() (job nodes.Number, id nodes.RunID) {
	return nodes.NumberAt([]byte(s[25:])), nodes.RunID([]byte(s[29:]))
}

// statings yields those of a facet up to the query's time, the latest first.
func (s *scope) statings(holder, name string) iter.Seq[stating] {
	return func(yield func(stating) bool) {
		for key := range s.ScanBack(keyFacet+holder+name+"\x00", instant(s.at)+"\xff") {
			if !yield(stating(key)) {
				return
			}
		}
	}
}

// latest returns the stating that holds among some holders, or "". One from the future
// holds only if there is no other.
func (s *scope) latest(holders []string, name string) stating {
	var latest, future stating
	for _, holder := range holders {
		for stated := range s.statings(holder, name) {
			if stated.time() <= s.horizon {
				latest = max(latest, stated)
				break
			}
			future = max(future, stated)
		}
	}
	return cmp.Or(latest, future)
}

// valueOf decodes a stating. It gives the zero value for none, or a deletion.
func valueOf[T any](s *scope, stated stating) (value T) {
	if stated != "" {
		_ = json.Unmarshal(s.Get(keyValue+stated.digest()), &value) // it was decoded on its way in
	}
	return value
}

// holders returns those of a job's or an asset's names that have facets.
func (s *scope) holders(n nodes.Number) (holders []string) {
	for _, m := range s.names(n) {
		if s.Peek(m).Flags&nodes.Faceted != 0 {
			holders = append(holders, m.Key())
		}
	}
	return holders
}

func facetOf[T any](s *scope, n nodes.Number, name string) T {
	return valueOf[T](s, s.latest(s.holders(n), name))
}

// facets returns all that hold, with digests for the private texts.
func (s *scope) facets(holders []string) (f Facets) {
	parts := map[string]json.RawMessage{}
	for _, name := range shownFacets {
		if stated := s.latest(holders, name); stated != "" {
			parts[name] = s.Get(keyValue + stated.digest())
		}
	}
	data, _ := json.Marshal(parts)
	_ = json.Unmarshal(data, &f)
	return f
}

// textFiles returns a few of the files that have a private text.
func (s *scope) textFiles(digest string) (files []snapshot.ID) {
	for id := range s.Scan(keyText + digest) {
		if files = append(files, snapshot.ID(id)); len(files) == 4 {
			break
		}
	}
	return files
}

func (g *Graph) readTexts(ctx context.Context, file snapshot.ID) (texts map[string]string, err error) {
	data, err := g.repo.ReadFile(ctx, file, 2*maxFactsFile)
	if err == nil {
		err = json.Unmarshal(data, &texts)
	}
	return texts, err
}
