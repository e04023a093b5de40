package restore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"time"

	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/statcache"
	"lineal/snapshot/internal/tree"
)

// Apply carries the plan out. Nothing that the user can see changes until every
// new file has been fetched, checked and flushed, and every old one has been
// found as the plan saw it. If it is stopped after that, a second restore ends
// the work. Progress is told of the bytes written.
func (p *Plan) Apply(ctx context.Context, progress func(int64)) error {
	st := &stage{Plan: p, name: disk.TempName(), folders: map[string]bool{}}
	if p.Empty() {
		st.clearLeftovers()
		return nil
	}
	began := p.now()
	if err := st.fill(ctx, progress); err != nil {
		// What an interrupted download fetched stays, for the next try to take over.
		var unreadable *content.FileError
		if content.IsLoss(err) || ctx.Err() == nil && !errors.As(err, &unreadable) {
			st.clear()
		}
		return err
	}
	defer st.clear()
	staged := p.settle()
	for _, pass := range []func(context.Context) error{p.recheck, p.remove, st.publish} {
		if err := pass(ctx); err != nil {
			return err
		}
	}
	st.clearLeftovers()
	return p.remember(ctx, began, staged)
}

func (p *Plan) now() time.Time {
	if p.opts.Scan.Now != nil {
		return p.opts.Scan.Now()
	}
	return time.Now()
}

// worthRemembering is the work above which a moment's wait, so that new files
// can enter the stat cache, costs less than reading them again would.
func (p *Plan) worthRemembering() bool {
	return p.opts.Scan.Cache != "" && p.Bytes+p.Written*(16<<10) > 32<<20
}

// settle returns a time after the staged files were written, and before any
// write that the user could make to them.
func (p *Plan) settle() time.Time {
	if p.worthRemembering() {
		time.Sleep(disk.ClockStep + time.Millisecond)
	}
	return p.now()
}

func (p *Plan) each(ctx context.Context, do func(*step) error) error {
	for s, err := range p.steps.all() {
		if err == nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		if err == nil {
			err = do(s)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) recheck(ctx context.Context) error {
	return p.each(ctx, func(s *step) error {
		if !s.displaces() {
			return nil
		}
		return p.expect(s.path, s, func(now disk.Stat) bool { return now == s.old })
	})
}

// expect fails if path holds anything but what the step may destroy.
func (p *Plan) expect(path string, s *step, unchanged func(disk.Stat) bool) error {
	now, err := p.dir.Stat(path)
	switch {
	case now.Kind == disk.Absent:
		return err
	case now.Kind == disk.Link && s.old.Kind == disk.Link:
		if target, err := p.dir.Readlink(path); err != nil || tree.NewLink(target).ID == s.oldID {
			return err
		}
	case now.Kind == disk.Regular && unchanged(now):
		return nil
	}
	return fmt.Errorf("%s %w", p.dir.Path(path), ErrChanged)
}

// lastLook is expect just before the entry goes. It overlooks ctime, which the
// removal of another hard link to the same file changes.
func (p *Plan) lastLook(s *step) error {
	return p.expect(s.path, s, func(now disk.Stat) bool {
		now.Ctime = s.old.Ctime
		return now == s.old
	})
}

// remove deletes what a rename will not replace. A folder goes after its
// entries, and stays if ignored ones remain in it.
func (p *Plan) remove(ctx context.Context) error {
	var folders []string
	leave := func(path string) {
		for n := len(folders); n > 0 && !tree.Under(path, folders[n-1]); n-- {
			_ = p.dir.Remove(folders[n-1], disk.Folder)
			folders = folders[:n-1]
		}
	}
	defer leave("")
	return p.each(ctx, func(s *step) error {
		if leave(s.path); s.old.Kind == disk.Folder {
			folders = append(folders, s.path)
		}
		if !s.displaces() || s.put && s.new.Type != tree.Folder {
			return nil
		}
		if err := p.lastLook(s); err != nil {
			return err
		}
		if err := p.dir.Remove(s.path, s.old.Kind); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

func (st *stage) publish(ctx context.Context) error {
	st.top = ""
	return st.each(ctx, func(s *step) error {
		if !s.put {
			return nil
		}
		folder, name, isTop := st.place(s)
		if !isTop {
			return nil
		}
		if err := st.lastLook(s); err != nil {
			return err
		}
		return st.dir.Rename(tree.Join(tree.Join(folder, st.name), name), s.path)
	})
}

// remember puts the files in the stat cache. A new one counts only if it was
// last written while it was staged, when nobody else could have written it.
func (p *Plan) remember(ctx context.Context, began, staged time.Time) error {
	if !p.worthRemembering() {
		return nil
	}
	cache := statcache.Open(p.opts.Scan.Cache)
	defer cache.Close()
	err := p.each(ctx, func(s *step) error {
		e := statcache.Entry{Path: strings.TrimPrefix(s.path[len(p.opts.Path):], "/"), Stat: s.old, ID: s.oldID}
		if s.put && s.new.Type.IsFile() {
			e.Stat, _ = p.dir.Stat(s.path)
			written := e.Stat
			written.Ctime = written.Mtime
			if e.ID = s.new.ID; e.Stat.Size != s.new.Size || !written.SettledBy(staged) || written.SettledBy(began) {
				return nil
			}
		} else if !s.keep {
			return nil
		}
		cache.Add(e)
		return nil
	})
	if err == nil {
		cache.Save()
	}
	return err
}
