package snapshot

import (
	"cmp"
	"context"
	"encoding/binary"
)

// ChangeCounts are the lengths of the lists in [Changes].
type ChangeCounts struct {
	Added    int `json:"added"`
	Removed  int `json:"removed"`
	Modified int `json:"modified"`
	Renamed  int `json:"renamed"`
}

// DiffPage is Diff with each list cut to limit items from offset on, and the counts of
// the whole lists. It reads all that differs, but holds about 20 MiB and a bit for each
// path: the rest waits in a temporary file.
func (r *Repository) DiffPage(ctx context.Context, old, new Node, offset, limit int) (*Changes, ChangeCounts, error) {
	var page Changes
	var counts ChangeCounts
	// count adds an item to a total, and reports whether it is on the page.
	count := func(total *int) bool {
		*total++
		return *total > offset && *total-offset <= limit
	}
	var paths spool
	defer paths.close()
	err := eachEdit(r.trees(ctx).Diff(&old, &new), func(e edit, path string, n *Node) {
		if e != pathModified {
			paths.add(e, path, n)
		} else if count(&counts.Modified) {
			page.Modified = append(page.Modified, path)
		}
	})
	if err != nil {
		return nil, ChangeCounts{}, err
	}
	moved := paths.moved(ctx, maxPaired)
	wanted := map[ID][]int{} // the places in page.Renamed of each content
	for p := range paths.all(ctx) {
		switch {
		case moved.has(p.place):
			if p.edit == pathAdded && count(&counts.Renamed) {
				wanted[p.id], page.Renamed = append(wanted[p.id], len(page.Renamed)), append(page.Renamed, Rename{To: string(p.path)})
			}
		case p.edit == pathAdded && count(&counts.Added):
			page.Added = append(page.Added, string(p.path))
		case p.edit == pathRemoved && count(&counts.Removed):
			page.Removed = append(page.Removed, string(p.path))
		}
	}
	if len(wanted) > 0 {
		paths.fillSources(ctx, moved, offset, wanted, page.Renamed)
	}
	if err := cmp.Or(paths.err, context.Cause(ctx)); err != nil {
		return nil, ChangeCounts{}, err
	}
	return &page, counts, nil
}

// maxPaired is about how many ids are held at once in finding renames.
const maxPaired = 200_000

type placeSet []uint64

func (s placeSet) add(place int)      { s[place/64] |= 1 << (place % 64) }
func (s placeSet) has(place int) bool { return s[place/64]&(1<<(place%64)) != 0 }

// moved returns the paths that are ends of renames: for each content, as many of the first
// that it left as of the first that it came to. It works on a share of the ids at a time.
func (s *spool) moved(ctx context.Context, atOnce int) placeSet {
	moved := make(placeSet, (s.counts[pathAdded]+s.counts[pathRemoved])/64+1)
	fewer, more := pathRemoved, pathAdded
	if s.counts[more] < s.counts[fewer] {
		fewer, more = more, fewer
	}
	type tally struct{ free, paired int32 }
	tallies, shares := map[ID]tally{}, (s.counts[fewer]+atOnce-1)/atOnce
	for share := range shares {
		for step, side := range []edit{fewer, more, fewer} {
			for p := range s.all(ctx) {
				if p.edit != side || p.id.IsZero() || binary.LittleEndian.Uint32(p.id[:])%uint32(shares) != uint32(share) {
					continue
				}
				switch t := tallies[p.id]; {
				case step == 0:
					tallies[p.id] = tally{t.free + 1, 0}
				case step == 1 && t.free > 0:
					tallies[p.id] = tally{t.free - 1, t.paired + 1}
					moved.add(p.place)
				case step == 2 && t.paired > 0:
					tallies[p.id] = tally{t.free, t.paired - 1}
					moved.add(p.place)
				}
			}
		}
		clear(tallies)
	}
	return moved
}

// fillSources gives each rename of a page its From. The nth path that some content came to
// pairs with the nth that it left, so it first counts the renames of earlier pages.
func (s *spool) fillSources(ctx context.Context, moved placeSet, offset int, wanted map[ID][]int, page []Rename) {
	earlier := map[ID]int{}
	for p := range s.all(ctx) {
		if offset <= 0 {
			break
		} else if p.edit == pathAdded && moved.has(p.place) {
			if offset--; wanted[p.id] != nil {
				earlier[p.id]++
			}
		}
	}
	for p := range s.all(ctx) {
		if places := wanted[p.id]; p.edit == pathRemoved && len(places) > 0 {
			if earlier[p.id]--; earlier[p.id] < 0 {
				page[places[0]].From, wanted[p.id] = string(p.path), places[1:]
			}
		}
	}
}
