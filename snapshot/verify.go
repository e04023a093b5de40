package snapshot

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"lineal/objstore/journal"
	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/pack"
)

// A Report is what a verification found.
type Report struct {
	Entries, Records int
	Blobs, Bytes     int64
	// Away counts the versions that have files only on a remote. Their other files
	// were checked.
	Away int
	// Faults tells of each damaged object and each reference that leads nowhere.
	Faults []string
	// Losses has the first of the Lost places whose bytes the store cannot give.
	Losses []Loss
	Lost   int
	// Repaired tells of the faults that are gone.
	Repaired []string
}

// A Loss is a file or folder of a record that cannot be read.
type Loss struct {
	// Of names the version, or other record.
	Of   string `json:"of"`
	Path string `json:"path"`
}

const maxLosses = 1000

// Sound reports whether nothing is wrong.
func (r *Report) Sound() bool { return len(r.Faults)+r.Lost == 0 }

// Verify checks the journal's chain, every reference and every stored byte, with
// no help from any cache.
func (r *Repository) Verify(ctx context.Context) (*Report, error) { return r.verify(ctx, false) }

// Repair is Verify that mends what it can from any good copy: in the store itself,
// in the other stores of the workspace that opened it, and in that workspace's
// files. It reports what is still wrong. History does not change.
func (r *Repository) Repair(ctx context.Context) (*Report, error) { return r.verify(ctx, true) }

// An inspection is one verification under way.
type inspection struct {
	Report
	// repo is the store, opened anew with an empty cache.
	repo  *Repository
	check *content.Check
	// lost has the ids of the files and pages that the last walk could not read.
	lost map[ID]bool
}

func (r *Repository) verify(ctx context.Context, repair bool) (*Report, error) {
	in := &inspection{}
	if err := r.checkChain(ctx, &in.Report, repair); err != nil || !in.Sound() {
		return &in.Report, err
	}
	var release func()
	in.repo, release = r.uncached()
	defer release()
	if err := in.inspect(ctx); err != nil {
		return nil, err
	}
	r.content.Suspect(in.check.BadPacks)
	if repair && !in.Sound() {
		if err := in.repair(ctx); err != nil {
			return nil, err
		}
	}
	return &in.Report, nil
}

// uncached opens the store anew, with an empty cache that release removes.
func (r *Repository) uncached() (again *Repository, release func()) {
	disk.SweepTemp(r.cache)
	cache := filepath.Join(r.cache, disk.TempName())
	again = newRepository(r.objects, r.name, r.format, cache, r.opts)
	again.content.Near, again.opener = r.content.Near, r.opener
	return again, func() { _, _ = again.Close(), os.RemoveAll(cache) }
}

// checkChain reads each entry by itself.
func (r *Repository) checkChain(ctx context.Context, report *Report, repair bool) error {
	for {
		var at journal.Position
		var err error
		for e, readErr := range r.log.ReadEach(ctx) {
			if err = readErr; err == nil {
				at = e.Position()
			}
		}
		if err == nil {
			err = r.log.Holds(ctx, r.memory.seen())
		}
		if _, damaged := errors.AsType[*journal.DamagedError](err); !damaged && !errors.Is(err, journal.ErrRewritten) {
			report.Entries = int(at.Number)
			return err
		}
		before := len(report.Repaired)
		for repair {
			e, err := r.mendEntry(ctx, at)
			if err != nil {
				return err
			}
			if e == nil {
				break
			}
			at, report.Repaired = e.Position(), append(report.Repaired, fmt.Sprintf("journal entry %d was put back", e.Number))
		}
		if len(report.Repaired) == before {
			report.Entries, report.Faults = int(at.Number), append(report.Faults, err.Error())
			return nil
		}
	}
}

// inspect starts again if gc or a merge retired an object that seemed damaged.
func (in *inspection) inspect(ctx context.Context) error {
	for r := in.repo; ; {
		var l ledger
		if err := r.Refresh(ctx); err != nil {
			return err
		}
		before := r.current()
		if err := l.update(ctx, r); err != nil {
			return err
		}
		var total int64
		for _, size := range l.present() {
			total += size
		}
		add, done := r.opts.Progress("verifying", total)
		var err error
		in.check, err = r.content.Check(ctx, l.present(), add)
		if done(); err != nil {
			return err
		}
		in.Blobs, in.Bytes, in.Faults = in.check.Blobs, in.check.Bytes, nil
		var keys []string
		for _, fault := range in.check.Faults {
			in.Faults, keys = append(in.Faults, fault.Error()), append(keys, fault.Key)
		}
		for _, err := range l.malformed {
			in.Faults = append(in.Faults, err.Error())
		}
		if err := errors.Join(in.checkReferences(ctx), in.walk(ctx), in.countAway(ctx)); err != nil || in.Sound() {
			return err
		}
		if err := r.Refresh(ctx); err != nil {
			return err
		}
		moved, err := query(ctx, r, func(c catalog) (bool, error) { return c.retired(keys...) || c.state().freed != before.freed, nil })
		if !moved || err != nil {
			return err
		}
	}
}

func (in *inspection) checkReferences(ctx context.Context) error {
	before := len(in.Faults)
	return in.repo.view(ctx, func(c catalog) error {
		in.Faults, in.Records = in.Faults[:before], 0
		for key := range c.Scan(keyRecord) {
			r := c.record(ID(key))
			var named []ID
			if v, ok := r.Version(); ok {
				if !in.repo.format.Excerpt {
					named = v.Parents
				}
			} else if m, ok := r.move(); ok {
				named = []ID{m.Target}
			} else if _, ok := r.erasure(); !ok && (r.Kind == KindVersion || r.Kind == KindMove || r.Kind == KindErasure) {
				in.Faults = append(in.Faults, fmt.Sprintf("%s is malformed", r))
			}
			for _, id := range named {
				if !id.IsZero() && !c.has(id) {
					in.Faults = append(in.Faults, fmt.Sprintf("%s names version %s, which the journal lacks", r, id.Short()))
				}
			}
			in.Records++
		}
		return ctx.Err()
	})
}

// countAway stops at the first absent file of each version.
func (in *inspection) countAway(ctx context.Context) error {
	own := content.NewReader(in.repo.content)
	walker := content.Walker{Reader: own, Visit: func(blob.Key, pack.Class, content.Place) error { return nil }}
	walker.Here = func(at content.Place) (bool, error) {
		here, err := own.Lists(ctx, at.ID)
		if !here && err == nil {
			err = errStopped
		}
		return false, err
	}
	in.Away = 0
	for record, err := range in.repo.Records(ctx, KindVersion) {
		if err == nil && record.extent == content.Sparse {
			err = walker.Walk(ctx, record.roots(content.Sparse))
		}
		if errors.Is(err, errStopped) {
			in.Away++
		} else if err != nil && !content.IsLoss(err) {
			return err
		}
	}
	return nil
}

func ownExtent(r *Record) content.Extent { return r.extent }

// walk finds the files and folders that the records keep and the store lacks.
func (in *inspection) walk(ctx context.Context) error {
	roots, err := in.repo.rootsAfter(ctx, 0, ownExtent)
	if err != nil {
		return err
	}
	own := content.NewReader(in.repo.content)
	in.Losses, in.Lost, in.lost = nil, 0, map[ID]bool{}
	walker := content.Walker{
		Reader: own,
		Visit:  func(key blob.Key, _ pack.Class, _ content.Place) error { return in.check.Sound(ctx, key) },
		Here:   func(at content.Place) (bool, error) { return own.Lists(ctx, at.ID) },
		Failed: func(at content.Place, _ error) {
			if in.lost[at.ID], in.Lost = true, in.Lost+1; in.Lost <= maxLosses {
				in.Losses = append(in.Losses, Loss{at.Root.Name, at.Path})
			}
		},
	}
	return walker.Walk(ctx, roots)
}
