package repro

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"lineal/repro/internal/slash"
)

// timeStamp matches a date, a time of day, seconds since 1970 or TensorBoard's
// Nov01_09-30-00, with any digits that follow, such as a process's id.
var timeStamp = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`((19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d|([A-Z][a-z]{2}\d\d_)?[0-2]\d[-_:][0-5]\d[-_:][0-6]\d|[12]\d{9})([-_.:T ]?\d+)*`)
})

func hasTime(name string) bool { return timeStamp().MatchString(name) }

// shape is the same for names that differ only in their time stamps.
func shape(name string) string { return timeStamp().ReplaceAllString(name, "\x00") }

// find returns where the replay made what the recorded run made at a key, or "". It pairs
// names that hold a time stamp in the order that it is asked for them.
func (s *stage) find(key string) string {
	place := s.place(key)
	if _, err := os.Stat(place); err == nil {
		if was := s.before[key]; was != 0 && was == fingerprint(place) {
			return ""
		}
		return place
	}
	if !hasTime(key) {
		return ""
	}
	if _, asked := s.pairs[key]; !asked {
		s.pairs[key] = s.pair(key)
	}
	return s.pairs[key]
}

func (s *stage) pair(key string) string {
	dir, base := s.place(path.Dir(key)), path.Base(key)
	if _, err := os.Stat(dir); err != nil {
		dir = s.find(path.Dir(key))
	}
	entries, _ := os.ReadDir(dir)
	taken := slices.Collect(maps.Values(s.pairs))
	for _, e := range entries {
		if place := filepath.Join(dir, e.Name()); shape(e.Name()) == shape(base) && !slices.Contains(taken, place) && s.isNew(place) {
			return place
		}
	}
	return ""
}

// isNew reports whether the replay made a place, which the recorded run did not.
func (s *stage) isNew(place string) bool {
	key, onStage := s.keyOf(place)
	_, written := s.wrote.Written[key]
	_, recorded := s.before[key]
	return !onStage || (written || s.wrote.Made[key]) && !recorded
}

func (s *stage) keyOf(place string) (key string, onStage bool) {
	place, root := filepath.ToSlash(place), filepath.ToSlash(s.Root)
	if !slash.Under(place, root) {
		return place, false
	}
	return slash.Inside(place, root), true
}

// A pairing is a file of a recorded folder and of a replayed one. Either may be absent.
type pairing struct {
	recorded, replayed       string
	wasRecorded, wasReplayed bool
}

// pairUp matches paths that are gone with new ones of the same shape, in order.
func pairUp(gone, added []string) (all []pairing) {
	waiting := map[string][]string{}
	for _, name := range slices.Sorted(slices.Values(added)) {
		waiting[shape(name)] = append(waiting[shape(name)], name)
	}
	for _, name := range slices.Sorted(slices.Values(gone)) {
		p := pairing{recorded: name, wasRecorded: true}
		if queue := waiting[shape(name)]; len(queue) > 0 && !strings.HasSuffix(name, "/") {
			p.replayed, p.wasReplayed, waiting[shape(name)] = queue[0], true, queue[1:]
		}
		all = append(all, p)
	}
	for _, key := range slices.Sorted(maps.Keys(waiting)) {
		for _, name := range waiting[key] {
			all = append(all, pairing{replayed: name, wasReplayed: true})
		}
	}
	return all
}
