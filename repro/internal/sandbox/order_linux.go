package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"
)

// maxLinks is how many symbolic links Linux follows in one path.
const maxLinks = 40

// A route is a mount, and the way to its To in the view as it stands.
type route struct {
	Mount
	place   string
	through []string // each folder and link on the way
}

// layAll lays the mounts outermost first. Paths alone do not give that order: a To
// may lead through a link that another mount brings, or covers. So each round lays
// those whose way no other will change, and then looks again.
func (v *view) layAll() error {
	pending := v.layers()
	for len(pending) > 0 {
		places := map[string]bool{}
		for i := range pending {
			if err := pending[i].find(); err != nil {
				return err
			}
			places[pending[i].place] = true
		}
		var ready, waiting []route
		for _, r := range pending {
			if slices.ContainsFunc(r.through, func(step string) bool { return step != r.place && places[step] }) {
				waiting = append(waiting, r)
			} else {
				ready = append(ready, r)
			}
		}
		if len(ready) == 0 { // links make them wait for each other
			slices.SortStableFunc(waiting, func(a, b route) int { return len(a.To) - len(b.To) })
			ready, waiting = waiting[:1], waiting[1:]
		}
		for _, r := range ready {
			if err := v.lay(r.Mount, r.place); err != nil {
				return fmt.Errorf("prepare %s: %w", r.To, err)
			}
		}
		pending = waiting
	}
	return nil
}

// layers returns all that is to be laid, in the order for those at one place.
func (v *view) layers() []route {
	all := []route{{Mount: Mount{To: "/dev/shm", Mode: sharedMemory}}}
	for _, path := range v.Hide {
		all = append(all, route{Mount: Mount{To: path, Mode: hidden}})
	}
	var binds []route
	for _, m := range v.Mounts {
		if v.Needed = append(v.Needed, m.To); m.Mode == Overlay {
			all = append(all, route{Mount: m})
		} else {
			binds = append(binds, route{Mount: m})
		}
	}
	return append(all, binds...)
}

// find follows To as the command would, and takes what is missing as it is written.
func (r *route) find() error {
	r.place, r.through = "/", []string{"/"}
	for rest, links := r.To, 0; rest != ""; {
		var name string
		name, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(r.place, name)
		r.through = append(r.through, next)
		target, err := os.Readlink(guest + next)
		if err != nil {
			r.place = next
			continue
		}
		if links++; links > maxLinks {
			return fmt.Errorf("prepare %s: %w", r.To, unix.ELOOP)
		}
		if rest = target + "/" + rest; filepath.IsAbs(target) {
			r.place = "/"
		}
	}
	return nil
}
