package repro

import (
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"lineal/lineage"
	"lineal/repro/internal/redact"
	"lineal/snapshot"
)

// An UnfinishedError reports a command that ended, and whose end could not be stored.
// [Finish] can still do that.
type UnfinishedError struct {
	Run snapshot.ID
	Err error
}

func (e *UnfinishedError) Error() string {
	return fmt.Sprintf("the command ended and its outputs are in place, but they were not recorded: %v", e.Err)
}

func (e *UnfinishedError) Unwrap() error { return e.Err }

// A pending is the path of a saved ending. Its log lies beside it.
type pending string

func (p pending) log() string { return string(p) + ".log" }

func (p pending) remove() {
	if p != "" {
		os.Remove(string(p))
		os.Remove(p.log())
	}
}

// pendings returns where an ending may be. The second place is for a full disk.
func pendings(w *snapshot.Workspace, run snapshot.ID) []pending {
	dirs := []string{filepath.Join(w.Root(), ".lineal")}
	if cache, err := w.Options().CacheDir(); err == nil {
		dirs = append(dirs, cache)
	}
	var all []pending
	for _, dir := range dirs {
		all = append(all, pending(filepath.Join(dir, "unfinished", run.String())))
	}
	return all
}

// savedFormat must change with any type that a saved ending holds, since gob passes over
// fields that it does not know.
const savedFormat = 1

// saved holds the run as JSON, since gob would lose an exit code of 0.
type saved struct {
	Format int
	Run    []byte
	Ending ending
}

func (c *closer) save() (p pending, err error) {
	run, err := json.Marshal(c.Run)
	if err != nil {
		return "", err
	}
	for _, p = range pendings(c.w, c.ID) {
		if err = p.write(saved{savedFormat, run, c.ending}); err == nil {
			// A log on another disk is not worth copying for a failure that is rare.
			_ = os.Link(c.log.Name(), p.log())
			return p, nil
		}
		p.remove()
	}
	return "", err
}

func (p pending) write(s saved) error {
	if err := os.MkdirAll(filepath.Dir(string(p)), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(string(p), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	return errors.Join(gob.NewEncoder(f).Encode(s), f.Close())
}

func (p pending) read() (s saved, err error) {
	f, err := os.Open(string(p))
	if err != nil {
		return s, err
	}
	defer f.Close()
	return s, gob.NewDecoder(io.LimitReader(f, 2*maxListing)).Decode(&s)
}

// Finish stores the end of a run whose command ended in this workspace, and whose record
// could not be completed then. It claims no output that has changed since.
func Finish(ctx context.Context, w *snapshot.Workspace, id snapshot.ID) (*Run, error) {
	r, err := Load(ctx, w.Repository, id)
	if err != nil {
		return nil, err
	}
	if r.Status != lineage.Unfinished {
		return nil, fmt.Errorf("%s has finished already", r)
	}
	for _, p := range pendings(w, id) {
		switch s, err := p.read(); {
		case err == nil && s.Format == savedFormat:
			return finish(ctx, w, p, s)
		case !isGone(string(p)):
			return nil, fmt.Errorf("%s, where the end of %s was saved, is damaged or from another release of lineal; finish it with that one, or commit its outputs by hand", p, r)
		}
	}
	return nil, fmt.Errorf("%s is still going on, or lineal did not see it end here; commit its outputs by hand, or run it again", r)
}

func finish(ctx context.Context, w *snapshot.Workspace, p pending, s saved) (*Run, error) {
	r := &Run{}
	if err := json.Unmarshal(s.Run, r); err != nil {
		return nil, err
	}
	if r.Root != w.Root() {
		return nil, fmt.Errorf("%s can be finished only in its own workspace, at %s", r, r.Root)
	}
	e := &execution{Run: r, repo: w.Repository, secrets: redact.New(os.Environ(), r.Declared.Secrets)}
	var err error
	if e.log, err = os.Open(p.log()); err == nil {
		defer e.log.Close()
	} else if e.log, err = w.Scratch(); err == nil {
		defer e.close()
		e.warn("the log was lost before the run was finished")
	} else {
		return nil, err
	}
	c := newCloser(e, w, s.Ending)
	c.Settled = slices.DeleteFunc(c.Settled, func(out product) bool {
		changed := out.fingerprint(c.Root) != out.Mark
		if changed {
			c.Unstored = append(c.Unstored, out.Dataset)
			c.warn("the output %s was not stored: it changed after the command ended", out.Dataset)
		}
		return changed
	})
	recorded, err := c.store(ctx)
	if !recorded {
		return nil, &UnfinishedError{Run: r.ID, Err: err}
	}
	p.remove()
	return r, err
}
