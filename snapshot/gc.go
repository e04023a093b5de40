package snapshot

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"lineal/objstore"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/pack"
)

// GCOptions steer a clean-up.
type GCOptions struct {
	// Grace is how long an unfinished upload is spared, and how long a retired
	// object stays. Committed data is safe however short it is.
	Grace time.Duration
	// Evict also drops the files that this remote is found to hold.
	Evict *Repository

	// erasing is set by a scrub.
	erasing bool
}

// A GC is a plan to free space.
type GC struct {
	// Packs counts those to be retired, which have Dead bytes that nothing needs.
	Packs int
	Dead  int64
	// Orphans counts the objects of uploads that never finished.
	Orphans int
	// Evicted counts the records whose files will be left to the remote.
	Evicted int
	// Deleted counts the bytes of objects to be deleted now, and Waiting those of
	// objects that will stay, retired, until a gc after the grace period.
	Deleted, Waiting int64
	// Freed is Deleted less what is written anew, since packs also have bytes that stay. It is
	// an estimate until Apply, and negative while the old packs wait.
	Freed int64

	repo    *Repository
	opts    GCOptions
	ledger  ledger
	listed  []objstore.Info
	doomed  map[pack.Name]bool
	orphans []string
	evicted []*Record
}

// A pack is rewritten if more than one part in deadShare of it is dead, or if it
// is below smallPack and there are others to join it with. In a store with an erasure
// any dead byte is enough, since it may be an erased one.
const (
	deadShare = 50
	smallPack = 1 << 20
)

// maxRetired bounds the packs, and the orphans, of one gc, so that its entry stays
// within the limit. The next gc takes the rest.
const maxRetired = 50_000

// ownTemp matches what a probe or a folder's write leaves behind. A store may be
// made where someone already keeps other things under tmp/.
var ownTemp = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^` + tempPrefix + `(probe|put)-[A-Z2-7]{26,}$`)
})

// PlanGC finds what no record needs. It changes nothing.
func (r *Repository) PlanGC(ctx context.Context, opts GCOptions) (*GC, error) {
	g := &GC{repo: r, opts: opts, doomed: map[pack.Name]bool{}}
	// The listing comes first: what is in it and not in the journal is an orphan.
	for _, prefix := range []string{pack.Prefix, content.TablePrefix, tempPrefix} {
		for info, err := range r.objects.List(ctx, prefix, "") {
			if err != nil {
				return nil, err
			}
			g.listed = append(g.listed, info)
		}
	}
	if err := r.Refresh(ctx); err != nil {
		return nil, err
	}
	if opts.Evict != nil {
		if err := g.planEviction(ctx); err != nil {
			return nil, err
		}
	}
	usage, err := g.mark(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.log.CheckEnd(ctx, g.ledger.at); err != nil {
		return nil, r.journalError(err)
	}
	g.choosePacks(usage)
	for _, info := range g.listed {
		name, _ := pack.ParseKey(info.Key)
		orphan := content.IsContentKey(info.Key) && !g.ledger.knows(info.Key) && g.past(info.Time) && len(g.orphans) < maxRetired
		if orphan {
			g.orphans = append(g.orphans, info.Key)
		}
		_, retired := g.ledger.retired[info.Key]
		switch {
		case g.due(info) || opts.Grace == 0 && (orphan || g.doomed[name]):
			g.Deleted += info.Size
		case retired || orphan || g.doomed[name]:
			g.Waiting += info.Size
		}
	}
	g.Freed = g.Deleted
	for name := range g.doomed {
		g.Freed -= usage[name].Size - (usage[name].Stored - usage[name].Live)
	}
	g.Packs, g.Orphans, g.Evicted = len(g.doomed), len(g.orphans), len(g.evicted)
	return g, nil
}

// mark measures what the records need. It starts again if another gc takes an
// object from under it.
func (g *GC) mark(ctx context.Context) (map[pack.Name]*content.Usage, error) {
	for r := g.repo; ; {
		st := r.current()
		if err := g.ledger.update(ctx, r); err != nil {
			return nil, err
		}
		roots, err := r.rootsAfter(ctx, 0, g.extents())
		if err != nil {
			return nil, err
		}
		usage, err := r.content.Usage(ctx, roots)
		if content.IsLoss(err) && r.Refresh(ctx) == nil && (!slices.Equal(r.current().tables, st.tables) || r.current().freed != st.freed) {
			continue
		}
		if err = errors.Join(append(g.ledger.malformed, err)...); err != nil {
			return nil, fmt.Errorf("gc frees nothing while it cannot tell what is needed: %w", err)
		}
		return usage, nil
	}
}

// extents returns a function that says how much of a record's data stays.
func (g *GC) extents() func(*Record) content.Extent {
	evicted := map[ID]bool{}
	for _, r := range g.evicted {
		evicted[r.ID] = true
	}
	return func(r *Record) content.Extent {
		if evicted[r.ID] {
			return content.Outline
		}
		return r.extent
	}
}

func (g *GC) past(t time.Time) bool {
	return g.opts.Grace == 0 || g.repo.opts.Now().Sub(t) >= g.opts.Grace
}

// due reports whether an object may be deleted now.
func (g *GC) due(info objstore.Info) bool {
	if strings.HasPrefix(info.Key, tempPrefix) {
		halfPack := g.opts.erasing && strings.HasPrefix(info.Key, tempPrefix+"put-")
		return ownTemp().MatchString(info.Key) && g.past(info.Time) && (halfPack || time.Since(info.Time) > time.Hour)
	}
	at, retired := g.ledger.retired[info.Key]
	return retired && g.past(at)
}

func (g *GC) choosePacks(usage map[pack.Name]*content.Usage) {
	small, rewritten := map[pack.Class][]pack.Name{}, map[pack.Class]bool{}
	for name, u := range usage {
		switch added, known := g.ledger.added[name.Key()]; {
		case !known || added.unfinished && u.Live < u.Stored && !g.past(added.time):
		case u.Stored-u.Live > u.Stored/deadShare, u.Live < u.Stored && g.repo.current().erased.records != nil:
			g.doomed[name] = true
			rewritten[name.Class()] = rewritten[name.Class()] || u.Live > 0
		case u.Size < smallPack:
			small[name.Class()] = append(small[name.Class()], name)
		}
	}
	for class, names := range small {
		for i := 0; i < len(names) && (len(names) > 1 || rewritten[class]); i++ {
			g.doomed[names[i]] = true
		}
	}
	for name := range g.doomed {
		if len(g.doomed) > maxRetired {
			delete(g.doomed, name)
		} else {
			g.Dead += usage[name].Stored - usage[name].Live
		}
	}
}

// Empty reports whether the plan has nothing to do.
func (g *GC) Empty() bool { return g.Packs+g.Orphans+g.Evicted == 0 && g.Deleted == 0 }

// Apply carries the plan out. It is safe beside writers and other gcs, and may be
// stopped at any point.
func (g *GC) Apply(ctx context.Context) error {
	r := g.repo
	if err := g.noteEviction(ctx); err != nil {
		return err
	}
	var written int64
	if g.Packs+g.Orphans > 0 {
		job := retirement{op: "gc", packs: g.doomed, orphans: g.orphans, extent: g.extents(), from: content.NewReader(r.content)}
		if g.opts.erasing {
			job.op = opErase
		}
		var err error
		if written, err = r.retire(ctx, job); err != nil {
			return err
		}
	}
	if err := g.ledger.update(ctx, r); err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	g.Deleted = 0
	for _, info := range g.listed {
		if g.due(info) {
			g.Deleted += info.Size
			group.Go(func() error { return r.objects.Delete(groupCtx, info.Key) })
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	g.Freed = g.Deleted - written
	disk.SweepTemp(r.cache)
	return r.log.WriteCheckpoints(ctx, g.ledger.at)
}
