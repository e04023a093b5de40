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
// Nov01_09-30-00, with any digits that follow, such as a process's id. A UUID counts too.
var timeStamp = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\b[0-9a-f]{8}(-?[0-9a-f]{4}){4}[0-9a-f]{8}\b|((19|20)\d\d[-_.]?[01]\d[-_.]?[0-3]\d|([A-Z][a-z]{2}\d\d_)?[0-2]\d[-_:][0-5]\d[-_:][0-6]\d|[12]\d{9})([-_.:T ]?\d+)*`)
})

func hasTime(name string) bool { return timeStamp().MatchString(name) }

// shape is the same for names that differ only in their time stamps.
func shape(name string) string { return timeStamp().ReplaceAllString(name, "\x00") }

// find returns where the replay made what the recorded run made at a key, or "". It pairs
// names that hold a time stamp in the order that it is asked for them.
func (s *stage) find(key string) string { return s.follow(s.findEntry(key)) }

// findEntry is find for what may be a link itself.
func (s *stage) findEntry(key string) string {
	place := s.place(key)
	if place != "" {
		place = filepath.Join(s.follow(filepath.Dir(place)), filepath.Base(place))
	}
	if _, err := os.Lstat(place); err == nil && filepath.IsAbs(place) {
		if was := s.before[key]; was != 0 && was == fingerprint(s.follow(place)) {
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

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

// follow resolves the links in a place as the command saw them. It returns "" where they
// lead to nothing of the replay's own, since all else is today's.
func (s *stage) follow(place string) string {
	for range maxLinks {
		top := s.Root
		if !slash.Under(filepath.ToSlash(place), filepath.ToSlash(top)) {
			if top = s.temp; !slash.Under(filepath.ToSlash(place), filepath.ToSlash(top)) {
				return ""
			}
		}
		link, target := "", ""
		for at := place; len(at) > len(top); at = filepath.Dir(at) {
			if to, err := os.Readlink(at); err == nil {
				link, target = at, to
			}
		}
		if link == "" {
			if _, err := os.Lstat(place); err != nil {
				return ""
			}
			return place
		}
		if !filepath.IsAbs(target) {
			target = filepath.Join(filepath.Dir(link), target)
		} else if !slash.Under(target, s.Root) && !slash.Under(target, s.temp) {
			target = s.place(target)
		}
		place = filepath.Join(target, place[len(link):])
	}
	return ""
}

func (s *stage) pair(key string) (place string) {
	dir := s.follow(s.place(path.Dir(key)))
	if dir == "" {
		dir = s.find(path.Dir(key))
	}
	if s.unpaired[dir] == nil {
		s.unpaired[dir] = map[string][]string{}
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			if place := filepath.Join(dir, e.Name()); s.isNew(place) {
				s.unpaired[dir][shape(e.Name())] = append(s.unpaired[dir][shape(e.Name())], place)
			}
		}
	}
	waiting, form := s.unpaired[dir], shape(path.Base(key))
	if queue := waiting[form]; len(queue) > 0 {
		place, waiting[form] = queue[0], queue[1:]
	}
	return place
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
