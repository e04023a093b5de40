package observe

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"lineal/repro/internal/redact"
	"lineal/repro/internal/slash"
	"lineal/repro/internal/trace"
)

// A change is what a command may have done to one path.
type change struct {
	key string
	// before is what was there first.
	before trace.Stamp
	// replaced is set once nothing of that is left, and folder if one was made there.
	replaced, folder bool
	// linked is set if the path was reached from inside the workspace.
	linked bool
}

// isMine reports whether what is at a real path was put there by the command.
func (w *Watcher) isMine(real string) bool {
	_, inWhole := slash.Enclosing(w.whole, real)
	c := w.changes[real]
	if c == nil || !c.replaced {
		return inWhole
	}
	now, _ := StampOf(real)
	return now != c.before // else the attempt failed
}

func (w *Watcher) change(e trace.Event) {
	moves := e.Op == trace.Rename || e.Op == trace.Link
	switch {
	case moves && e.Stamp.Mode.IsDir():
		w.readAll(e.Place)
	case e.Note == trace.Appending:
		key := w.key(e.Place)
		unread := w.seen.Appended[key] || w.files[e.Real] == nil && !w.wasRead(key)
		w.read(e.Place, e.Process)
		w.seen.Appended[key] = unread
	case e.Stamp.Mode.IsRegular() && (moves || e.Op == trace.Update) && e.Stamp != (trace.Stamp{}):
		w.read(e.Place, e.Process) // what follows depends on the old bytes
	}
	if e.Op != trace.Link {
		w.touch(e.Place, e.Op)
	}
	if moves {
		if w.touch(e.To, trace.Replace); e.Stamp.Mode.IsDir() && w.changes[e.To.Real] != nil {
			w.whole[e.To.Real], w.changes[e.To.Real].folder = true, true
		}
	}
}

func (w *Watcher) wasRead(key string) bool {
	v := w.visitAt(key)
	return v != nil && v.Read[slash.Inside(key, v.Dataset)]
}

// readAll counts the files of a folder that is about to move as read and removed.
func (w *Watcher) readAll(folder trace.Place) {
	if w.key(folder) == "" {
		return
	}
	eachFile(folder.Real, func(inner string, s trace.Stamp) {
		p := trace.Place{Path: path.Join(folder.Path, inner), Real: path.Join(folder.Real, inner), Stamp: s}
		if s.Mode.IsRegular() {
			w.read(p, 0)
		}
		w.touch(p, trace.Remove)
	})
}

// touch notes a change, once all that it could destroy is saved.
func (w *Watcher) touch(p trace.Place, op trace.Op) {
	if f := w.files[p.Real]; f != nil {
		w.saver.await(f.saved)
	}
	c := w.changes[p.Real]
	if c == nil {
		c = &change{key: w.key(p), before: p.Stamp}
		if _, c.linked = w.name(p.Path); c.key == "" {
			// Making a folder that is there changes nothing.
			if _, ok := w.programFolder(p.Real); ok && op != trace.MakeFolder {
				w.atHome.written[p.Real] = true
			}
			return
		}
		if w.changes[p.Real] = c; op != trace.MakeFolder {
			w.writing = append(w.writing, c.key)
		}
	}
	if v := w.visitAt(c.key); v != nil {
		w.saver.await(v.saved)
		v.Touched[slash.Inside(c.key, v.Dataset)] = true
	}
	c.replaced, c.folder = c.replaced || op != trace.Update, c.folder || op == trace.MakeFolder
}

// End waits until all is saved, and looks at what the command left.
func (w *Watcher) End(ctx context.Context) *Observation {
	w.saver.finish(ctx)
	clear(w.tools) // the command may have made an environment
	for real, c := range w.changes {
		now, err := StampOf(real)
		existed := c.before != (trace.Stamp{})
		switch {
		case err != nil && existed:
			w.seen.Removed[c.key] = true
		case err != nil:
			if isJournal(c.key) && !IsOutside(c.key) {
				w.seen.Missed[c.key] = true // one that appears holds rows
			}
		case now.Mode.IsDir() && c.folder && now != c.before:
			w.seen.Made[c.key] = true
		case now.Mode.IsDir():
		case !SameBytes(now, c.before) || c.replaced && (now != c.before || now.Changed%int64(time.Second) == 0):
			w.wrote(c.key, real, now, c.linked)
		}
		if w.whole[real] {
			eachFile(real, func(inner string, s trace.Stamp) {
				w.wrote(path.Join(c.key, inner), path.Join(real, inner), s, c.linked)
			})
		}
		if dir := path.Dir(real); !IsOutside(c.key) && path.Dir(c.key) != "." && !w.isMine(dir) {
			w.seen.Folders[path.Dir(c.key)] = true
		}
		if existed && c.before.Mode.IsDir() && !IsOutside(c.key) {
			w.seen.Folders[c.key] = true
		}
	}
	w.seen.Gaps = append(w.seen.Gaps, w.saver.gaps...)
	w.checkInputs()
	// A folder that was listed only to be removed gave nothing to the result.
	for _, v := range w.seen.Visits {
		v.Used = len(v.Read) > 0 || v.Used && !w.seen.Made[v.Dataset] && !w.seen.Removed[v.Dataset]
	}
	return &w.seen
}

// checkInputs tells of the inputs that something else changed during the run.
func (w *Watcher) checkInputs() {
	var changed, lost []string
	for _, f := range w.seen.Files {
		if now, _ := StampOf(f.Real); !SameBytes(now, f.Stamp) && w.changes[f.Real] == nil && !w.atHome.written[f.Real] {
			changed = append(changed, f.Key)
		}
	}
	for _, v := range w.seen.Visits {
		saved := v.ended.UnixNano()
		for inner, was := range v.opened {
			now := was
			var err error
			if !v.Touched[inner] {
				now, err = StampOf(path.Join(v.Real, inner))
			}
			switch key := path.Join(v.Dataset, inner); {
			case was.Changed > saved && was.Modified > saved && !v.Touched[inner], err == nil && !SameBytes(now, was) && now.Changed <= saved:
				lost = append(lost, key)
			case !SameBytes(now, was):
				changed = append(changed, key)
			}
		}
	}
	if slices.Sort(changed); len(changed) > 0 {
		w.gap("the input %s changed during the run; the record holds it as it was first read", slash.Some(changed))
	}
	if slices.Sort(lost); len(lost) > 0 {
		w.blind("the input %s changed during the run, and the record may not hold the bytes that were read", slash.Some(lost))
	}
}

func (w *Watcher) wrote(key, real string, s trace.Stamp, linked bool) {
	if IsConsole(w.Console, real) {
		return
	}
	litter := IsLitter(key, w.datasets) || w.visitAt(key) == nil && w.isTool(real)
	if IsOutside(key) && !linked {
		_, _, _, inHub := HubFile(key)
		litter = litter || inHub || w.isDownload(real) || redact.CredentialPath(key) || w.IsTemp(real) && !w.isNamed(key)
	}
	w.seen.Written[key] = Written{Real: real, Stamp: s, Litter: litter}
}

// isNamed reports whether the command names an outside path, or a folder that is
// there for it.
func (w *Watcher) isNamed(key string) bool {
	for dir := range slash.Up(key) {
		if w.IsShared(dir) {
			break
		}
		if slices.ContainsFunc(w.Command, func(arg string) bool { return strings.Contains(arg, dir) }) {
			return true
		}
	}
	return false
}

// IsLitter reports whether a written file is, by its key, no result.
func IsLitter(key string, datasets map[string]bool) bool {
	if _, inDataset := slash.Enclosing(datasets, key); inDataset && datasets[key] {
		return false
	} else if !inDataset && redact.SecretName(key) {
		return true
	}
	for dir := range slash.Up(key) {
		if base := path.Base(dir); isLitter(base) && (!IsOutside(key) || dir == key) || base == "__pycache__" {
			return true
		}
	}
	return false
}

// IsConsole reports whether a path is one of the files that a command's output goes to.
func IsConsole(console []fs.FileInfo, real string) bool {
	if len(console) == 0 {
		return false
	}
	info, err := os.Stat(real)
	return err == nil && slices.ContainsFunc(console, func(c fs.FileInfo) bool { return os.SameFile(c, info) })
}

// SameBytes reports whether a file was left unwritten between two stamps. A change
// of its mode or links does not count.
func SameBytes(a, b trace.Stamp) bool {
	return a.Size == b.Size && a.Modified == b.Modified && a.Inode == b.Inode
}

// EachFile visits all but the folders at or under a path on disk, and passes over
// what cannot be read. Only links that lead to the path itself are followed.
func EachFile(top string, visit func(inner string, s trace.Stamp)) {
	eachFile(slash.Real(top), visit)
}

func eachFile(real string, visit func(inner string, s trace.Stamp)) {
	_ = filepath.WalkDir(real, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if s, err := StampOf(name); err == nil {
				visit(slash.Inside(filepath.ToSlash(name), real), s)
			}
		}
		return nil
	})
}
