package rows

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	"golang.org/x/sync/errgroup"

	"lineal/lineage/rows/internal/pairs"
	"lineal/snapshot"
)

// A draft is a file of pairs that waits in scratch space, since storing may be tried again.
type draft struct {
	scratch *os.File
	// named is set if it is yet to be removed.
	named bool
	// as is its place in the record.
	as *file
}

func (r *recording) draft(as *file, write func(*pairs.Writer) error) error {
	f, err := r.Repo.Scratch()
	if err != nil {
		return err
	}
	r.mu.Lock()
	r.drafts = append(r.drafts, &draft{f, os.Remove(f.Name()) != nil, as})
	r.mu.Unlock()
	out := bufio.NewWriterSize(f, 256<<10)
	w := &pairs.Writer{To: out}
	return cmp.Or(write(w), w.Close(), out.Flush())
}

func (r *recording) discardDrafts() {
	for _, d := range r.drafts {
		if _ = d.scratch.Close(); d.named {
			_ = os.Remove(d.scratch.Name())
		}
	}
}

// copyPairs writes the records of one table, and notes their first numbers unless that set is nil.
func copyPairs(w *pairs.Writer, from records, firsts *roaring64.Bitmap) error {
	last := uint64(0)
	for item, err := range from {
		if err != nil {
			return err
		}
		a := numberAt(item[1:])
		if firsts != nil && a != last {
			firsts.Add(a)
		}
		if err := w.Add(a, numberAt(item[1+numberSize:])); err != nil {
			return err
		}
		last = a
	}
	return nil
}

// writeFinder cuts hashes to their top bits, which leaves the blocks of each to be sorted.
func writeFinder(w *pairs.Writer, from records, bits int) error {
	var hash uint64
	var blocks []uint64
	flush := func() (err error) {
		slices.Sort(blocks)
		for i := 0; i < len(blocks) && err == nil; i++ {
			err = w.Add(hash, blocks[i])
		}
		blocks = blocks[:0]
		return err
	}
	for item, err := range from {
		if err != nil {
			return err
		}
		if top := numberAt(item[1:]) >> (8*numberSize - bits); top != hash {
			if err := flush(); err != nil {
				return err
			}
			hash = top
		}
		if block := numberAt(item[1+numberSize:]); len(blocks) == 0 || block != blocks[len(blocks)-1] {
			blocks = append(blocks, block)
		}
	}
	return flush()
}

// compose writes the drafts, and returns the record that will name them.
func (r *recording) compose() (*record, error) {
	body := &record{Sources: make([]source, len(r.inputs)), Adds: len(r.From) > 0, Matched: len(r.Match) > 0}
	group, ctx := errgroup.WithContext(r.ctx)
	group.SetLimit(4)
	write := func(as *file, fill func(*pairs.Writer) error) { group.Go(func() error { return r.draft(as, fill) }) }
	list := func(l *listing, index int, h *sheet) {
		*l = listing{place: placeOf(h.target), Key: h.key, Format: h.format, Files: h.target.Node.Files, Rows: r.counts[index] + int64(len(h.erased))}
		if known, _ := r.listings(l.place); len(known) > 0 && known[0].Rows != l.Rows { // opening the table has read those
			r.warn("%s is now read as %d rows, and was as %d, so its earlier row lineage is set aside until that is recorded again", h.target, l.Rows, known[0].Rows)
		}
		if l.Rows > scannedRows {
			l.Secret = r.secretMark()
			write(&l.Finder, func(w *pairs.Writer) error {
				return writeFinder(w, r.hashes.Sorted(ctx, index, 256), finderBits(l.Rows))
			})
		}
	}
	r.Sources = make([]Source, len(r.inputs))
	for i, in := range r.inputs {
		r.Sources[i] = Source{Dataset: in.target.Version.Dataset, Version: in.target.Version.ID, Path: in.target.Path, Columns: in.by}
		write(&body.Sources[i].Parents, func(w *pairs.Writer) error {
			linked := roaring64.New()
			err := copyPairs(w, r.parents.Sorted(ctx, i, 256), linked)
			r.mu.Lock()
			defer r.mu.Unlock()
			r.linked.Or(linked)
			r.Sources[i].Links, r.Links = w.Count, r.Links+w.Count
			return err
		})
		write(&body.Sources[i].Children, func(w *pairs.Writer) error { return copyPairs(w, r.children.Sorted(ctx, i, 256), nil) })
		list(&body.Sources[i].listing, i, in.sheet)
		body.Sources[i].Claimed = !in.read
	}
	list(&body.Table, len(r.inputs), r.child)
	if !r.doubtful.IsEmpty() {
		write(&body.Doubtful, func(w *pairs.Writer) error {
			for n := range each(r.doubtful) {
				if err := w.Add(n, 0); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return body, group.Wait()
}

func (r *recording) store() error {
	_ = r.joined.Close() // its space is needed, and its records are not
	body, err := r.compose()
	if err != nil {
		return err
	}
	r.Rows = r.counts[len(r.inputs)]
	r.Orphans = r.Rows - int64(r.linked.GetCardinality())
	body.Unknown = r.Orphans + int64(r.linked.AndCardinality(r.doubtful))
	if r.Links == 0 && len(r.Samples) > 0 {
		return fmt.Errorf("nothing was recorded, since none of %d ids, such as %.80q, matches a row; say where they are with --from NAME=DATASET and --from-key COL",
			r.Unmatched, r.Samples[0].ID)
	} else if r.Links == 0 && r.Rows > 0 {
		return fmt.Errorf("nothing was recorded, since no row of %s gives a parent; check the column", r.child.target)
	}
	// An input that no id is in may have borne on every row, unless it was named as a source.
	unused := func(i int) bool { return r.Sources[i].Links == 0 && len(r.From) == 0 && r.Rows > 0 }
	drafts := slices.DeleteFunc(slices.Clone(r.drafts), func(d *draft) bool {
		for i := range body.Sources {
			if in := &body.Sources[i]; unused(i) && (d.as == &in.Parents || d.as == &in.Children || d.as == &in.Finder) {
				return true
			}
		}
		return false
	})
	var keeps []snapshot.Keep
	err = r.Repo.Update(r.ctx, "rows", func(tx *snapshot.Tx) error {
		keeps, r.Bytes = nil, 0
		for _, d := range drafts {
			n, err := tx.Store(r.ctx, io.NewSectionReader(d.scratch, 0, math.MaxInt64))
			if err != nil {
				return err
			}
			*d.as, keeps, r.Bytes = file{n.ID, n.Size}, append(keeps, snapshot.KeepOf(n)), r.Bytes+n.Size
		}
		return nil
	}, func(tx *snapshot.Tx) error {
		kept, head := *body, &snapshot.Record{Kind: Kind, Keeps: keeps, About: []snapshot.ID{r.Version}}
		kept.Sources = nil
		for i, in := range body.Sources {
			if !unused(i) {
				kept.Sources, head.About = append(kept.Sources, in), append(head.About, in.Version)
			}
		}
		// It must sort after those that it replaces, whatever the clocks say.
		earlier, err := r.Repo.About(r.ctx, r.Version)
		if err != nil {
			return err
		} else if len(earlier) > 0 {
			head.Time = earlier[len(earlier)-1].Time.Add(1)
		}
		return tx.Add(r.ctx, head, kept, "")
	})
	r.Sources = slices.DeleteFunc(r.Sources, func(in Source) bool { return in.Links == 0 && len(r.From) == 0 && r.Rows > 0 })
	return err
}
