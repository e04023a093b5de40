package rows

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"golang.org/x/sync/errgroup"

	"lineal/lineage/rows/internal/ids"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// A Spec says where the parents of a table's rows are told. It needs Parents, Pairs or Match.
type Spec struct {
	// Key names the table's rows. It defaults to the one that was recorded.
	Key []string
	// Parents is the column that has each row's parent ids, in Pairs if that is set.
	Parents string
	// Pairs is another table, whose rows each have a key and parent ids.
	Pairs *table.Source
	// Match are columns. A row's parents are those with the same values there.
	Match []string
	// From are the refs of the tables that hold the parents, each maybe after NAME=. A bare
	// dataset means the version that the run read. The default is every table that it read.
	From []string
	// Read narrows that default: it has the paths that the run read in a version, if those are known.
	Read map[snapshot.ID][]string
	// FromKey are the columns that ids are matched with, each maybe after the NAME= of one
	// input. The default is an input's key.
	FromKey []string
	// Formats say how tables are written, each by a name of the table or an input, or "" for the
	// rest. They are recorded, and a table that has none here is read as it last was.
	Formats map[string]table.Options
	// PairsFormat says how Pairs is written.
	PairsFormat table.Options
}

// An Outcome says what was recorded.
type Outcome struct {
	Dataset string      `json:"dataset"`
	Version snapshot.ID `json:"version"`
	Rows    int64       `json:"rows"`
	// Links counts the pairs of a row and a parent.
	Links   int64    `json:"links"`
	Sources []Source `json:"sources"`
	// Orphans counts the rows with no parent.
	Orphans int64 `json:"orphans"`
	// Unmatched counts the ids that match no row, and Samples has up to 20 of them.
	Unmatched int64       `json:"unmatched"`
	Samples   []Unmatched `json:"unmatched_samples"`
	// Gaps counts the ids that match no row, in ranges that match some.
	Gaps int64 `json:"range_gaps"`
	// Bytes is the size of the lineage, before the store compresses it.
	Bytes int64 `json:"bytes"`
}

// A Source is a table that holds parents.
type Source struct {
	Dataset string      `json:"dataset"`
	Version snapshot.ID `json:"version"`
	Path    string      `json:"path,omitempty"`
	Columns []string    `json:"columns"`
	Links   int64       `json:"links"`
}

// An Unmatched is an id, and the number of the row that gave it as a parent. That is 0 if
// it is a child in the pairs.
type Unmatched struct {
	ID  string `json:"id"`
	Row uint64 `json:"row_number"`
}

const maxSamples = 20

// A recording is one call of Record. All that grows with the tables is in its sorters.
type recording struct {
	*session
	Spec
	child  *sheet
	inputs []*input
	names  map[string]ids.Scope
	// unlike is a table that the run read, and that lacks the columns to match.
	unlike *snapshot.Target
	// ownNames are those of the child.
	ownNames []string

	// joined brings each id next to the rows that have it, and paired each row of Pairs next
	// to its child. The rest are in the order of the files that they become.
	joined, paired, ranges, hashes, parents, children *table.Sorter
	workers                                           []*worker
	lastRange                                         atomic.Uint64
	// counts has the rows of each input, and then of the child.
	counts []int64

	mu sync.Mutex
	Outcome
	doubtful, linked, foundRanges *roaring64.Bitmap
	drafts                        []*draft
}

// Record stores the row lineage of the table at a target. With no From it replaces what was
// recorded of that table, and otherwise only what was recorded of those sources.
func (l Lineage) Record(ctx context.Context, t *snapshot.Target, spec Spec) (_ *Outcome, err error) {
	r := &recording{session: l.session(ctx), Spec: spec, doubtful: roaring64.New(), linked: roaring64.New(), foundRanges: roaring64.New()}
	if r.formats = spec.Formats; (len(spec.Match) > 0) == (spec.Parents != "" || spec.Pairs != nil) {
		return nil, errors.New("row lineage comes from a column of parents, from pairs, or from a match")
	}
	if err := r.openChild(t); err != nil {
		return nil, err
	}
	if err := r.chooseInputs(); err != nil {
		return nil, err
	}
	for _, sorter := range []**table.Sorter{&r.joined, &r.paired, &r.ranges, &r.hashes, &r.parents, &r.children} {
		*sorter = table.Stored(l.Repo, t).NewSorter()
		(*sorter).Memory = 8 << 20
		defer (*sorter).Close()
	}
	defer r.discardDrafts()
	if err := r.scan(); err != nil {
		return nil, err
	}
	if err := r.inShards(r.joined, (*worker).join); err != nil {
		return nil, err
	}
	if err := r.reportRanges(); err != nil {
		return nil, err
	}
	if err = r.store(); err == nil {
		r.warnOfBreadth()
	}
	return &r.Outcome, err
}

func (r *recording) warn(format string, args ...any) {
	r.Repo.Options().Warn(fmt.Sprintf(format, args...))
}

func (r *recording) options() table.Options {
	return table.Options{Warn: r.Repo.Options().Warn, Progress: r.Repo.Options().Progress}
}

func (r *recording) openChild(t *snapshot.Target) (err error) {
	if t, err = r.widest(t); err != nil {
		return err
	}
	if r.ownNames, err = r.namesOf(t); err != nil {
		return err
	}
	if r.child, err = r.sheet(t, r.options()); err != nil {
		return err
	}
	if len(r.Key) > 0 {
		r.child.key, err = r.child.names(r.Key)
	} else if len(r.child.key) == 0 {
		err = fmt.Errorf("%s %w", t, table.ErrNoKey)
	}
	if err == nil && len(r.Match) > 0 {
		r.Match, err = r.child.names(r.Match)
	}
	r.Dataset, r.Version, r.Samples = t.Version.Dataset, t.Version.ID, []Unmatched{}
	return err
}

// inShards gives each worker its share of a sorter's records.
func (r *recording) inShards(sorter *table.Sorter, work func(*worker, records) error) error {
	group, ctx := errgroup.WithContext(r.ctx)
	for i, w := range r.workers {
		group.Go(func() error { return work(w, sorter.Sorted(ctx, i, len(r.workers))) })
	}
	return group.Wait()
}

// unmatched reports an id that matches no row. It keeps the same samples in any order.
func (r *recording) unmatched(id []byte, row uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.Unmatched++; row > 0 {
		r.doubtful.Add(row)
	}
	if len(r.Samples) == maxSamples && row > r.Samples[maxSamples-1].Row {
		return
	}
	r.Samples = append(r.Samples, Unmatched{r.Shown(string(id)), row})
	slices.SortFunc(r.Samples, func(a, b Unmatched) int { return cmp.Or(cmp.Compare(a.Row, b.Row), cmp.Compare(a.ID, b.ID)) })
	r.Samples = r.Samples[:min(len(r.Samples), maxSamples)]
}

// reportRanges reports each range that matches no row at all as one id.
func (r *recording) reportRanges() error {
	for item, err := range r.ranges.Sorted(r.ctx, 0, 1) {
		if err != nil {
			return err
		}
		if !r.foundRanges.Contains(numberAt(item)) {
			r.Gaps -= int64(numberAt(item[2*numberSize:]))
			r.unmatched(item[3*numberSize:], numberAt(item[numberSize:]))
		}
	}
	return nil
}
