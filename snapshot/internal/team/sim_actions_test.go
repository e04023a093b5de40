package team

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"lineal/snapshot"
)

// An action is one command, or a few that people run together.
type action struct {
	name string
	do   func(*process, *snapshot.Workspace) error
}

// chores leave a workspace's files alone. One that is listed twice is twice as likely.
var chores = []action{
	{"push", (*process).push},
	{"pull", (*process).pull},
	{"fetch", func(p *process, ws *snapshot.Workspace) error { _, err := ws.Fetch(p.ctx); return err }},
	{"expire", func(p *process, ws *snapshot.Workspace) error { return p.expire(ws.Repository) }},
	{"gc", func(p *process, ws *snapshot.Workspace) error { return p.gc(ws.Repository, nil) }},
	{"evict", onRemote(func(p *process, ws *snapshot.Workspace, far *snapshot.Repository) error {
		return p.gc(ws.Repository, far)
	})},
	{"expire and gc", func(p *process, ws *snapshot.Workspace) error { return p.purge(ws.Repository) }},
	{"gc remote", onRemote(func(p *process, _ *snapshot.Workspace, far *snapshot.Repository) error { return p.gc(far, nil) })},
	purgeRemote, purgeRemote,
	{"erase file", (*process).eraseFile},
	{"erase row", (*process).eraseRow},
	{"verify remote", onRemote(func(p *process, _ *snapshot.Workspace, far *snapshot.Repository) error { return p.verify(far) })},
}

var actions = append(slices.Clone(chores),
	action{"commit", func(p *process, ws *snapshot.Workspace) error { return p.commit(ws, "") }},
	action{"commit to remote", func(p *process, ws *snapshot.Workspace) error { return p.commit(ws, "origin") }},
	commitAndPush, commitAndPush, commitAndPush, commitAndPush, commitAndPush,
	pullAndMerge, pullAndMerge, pullAndMerge,
	action{"read", (*process).read},
)

var (
	commitAndPush = action{"commit and push", func(p *process, ws *snapshot.Workspace) error {
		if err := p.commit(ws, ""); err != nil {
			return err
		}
		return p.push(ws)
	}}
	pullAndMerge = action{"pull and merge", (*process).merge}
	purgeRemote  = action{"expire and gc remote", onRemote(func(p *process, _ *snapshot.Workspace, far *snapshot.Repository) error { return p.purge(far) })}
)

func onRemote(do func(*process, *snapshot.Workspace, *snapshot.Repository) error) func(*process, *snapshot.Workspace) error {
	return func(p *process, ws *snapshot.Workspace) error {
		far, err := ws.Remote(p.ctx, "")
		if err != nil {
			return err
		}
		return do(p, ws, far)
	}
}

// Files come from a small pool, so that a writer often finds a blob already there.
// The two long ones share chunks.
var (
	shortFiles = []string{"", noise(1, 90), noise(2, 200), noise(3, 400), noise(4, 800), noise(5, 150)}
	longFiles  = []string{noise(6, 257<<10), noise(6, 257<<10) + "more"}
)

func (p *process) someFiles() files {
	f := files{}
	for range 1 + p.choices.IntN(3) {
		f[pick(p.choices, "a", "b", "sub/c")] = pick(p.choices, shortFiles...)
	}
	if p.choices.IntN(2) == 0 {
		f[tableName] = p.someTable()
	}
	if p.choices.IntN(12) == 0 {
		f["long"] = pick(p.choices, longFiles...)
	}
	return f
}

// arrive makes the process's workspace. The founder also shares a version, and
// the others may start with one that they have not shared.
func (p *process) arrive(founder bool) (err error) {
	var ws *snapshot.Workspace
	if founder {
		ws, err = snapshot.Init(p.ctx, p.desk.dir, p.options())
	} else {
		ws, err = snapshot.Clone(p.ctx, origin, p.desk.dir, p.options())
	}
	if err != nil {
		return err
	}
	defer ws.Close()
	if founder {
		if _, err := ws.AddRemote(p.ctx, "origin", origin); err != nil {
			return err
		}
		return commitAndPush.do(p, ws)
	}
	if p.choices.IntN(3) == 0 {
		return p.commit(ws, "")
	}
	return nil
}

func (p *process) commit(ws *snapshot.Workspace, remote string) error {
	f, message := p.someFiles(), fmt.Sprint("attempt ", len(p.attempts))
	if err := f.write(filepath.Join(p.desk.dir, dataset)); err != nil {
		return err
	}
	p.attempts[message] = f
	c, err := ws.Commit(p.ctx, dataset, snapshot.CommitOptions{Message: message, Remote: remote, Force: true})
	if _, diverged := errors.AsType[*snapshot.DivergedError](err); c == nil || err != nil && !diverged {
		return err
	}
	if p.desk.made = append(p.desk.made, c.Version.ID); remote != "" {
		p.delivered[c.Version.ID] = true
	}
	return p.promise(c.Version, f)
}

func (p *process) push(ws *snapshot.Workspace) error {
	before := slices.Clone(p.desk.made)
	if _, err := ws.Push(p.ctx, snapshot.SyncOptions{}); err != nil {
		return err
	}
	for _, id := range before {
		p.delivered[id] = true
	}
	return nil
}

func (p *process) pull(ws *snapshot.Workspace) error {
	_, err := ws.Pull(p.ctx, snapshot.SyncOptions{})
	return err
}

func (p *process) merge(ws *snapshot.Workspace) error {
	if p.choices.IntN(2) == 0 {
		if err := p.commit(ws, ""); err != nil {
			return err
		}
	}
	if err := p.pull(ws); err != nil {
		return err
	}
	c, err := ws.Merge(p.ctx, dataset+"@"+snapshot.DefaultBranch, pick(p.choices, snapshot.Ours, snapshot.Theirs), mergeMessage)
	if err == nil && c.Changed {
		p.desk.made = append(p.desk.made, c.Version.ID)
		p.outcomes["true merges"]++
	}
	if _, unsaved := errors.AsType[*snapshot.UnsavedError](err); unsaved {
		return p.blameExpiry(ws, err)
	}
	return err
}

// blameExpiry accepts a refusal to replace files if their version was expired meanwhile.
func (p *process) blameExpiry(ws *snapshot.Workspace, refusal error) error {
	source, err := ws.Source(dataset)
	if err != nil {
		return err
	}
	onDisk, err := ws.Hash(p.ctx, source)
	all, listErr := p.versions(ws.Repository)
	for _, v := range all {
		if v.Expired && (v.Root == onDisk || len(p.doomed) > 0) { // redacted files are not the root that they came from
			return fmt.Errorf("%s %w", v, snapshot.ErrExpired)
		}
	}
	return errors.Join(refusal, err, listErr)
}

func (p *process) someVersion(r *snapshot.Repository) (*snapshot.Version, error) {
	all, err := p.versions(r)
	if all = slices.DeleteFunc(all, func(v *snapshot.Version) bool { return v.Expired }); len(all) == 0 {
		return nil, err
	}
	return pick(p.choices, all...), err
}

func (p *process) read(ws *snapshot.Workspace) error {
	v, err := p.someVersion(ws.Repository)
	if v == nil {
		return err
	}
	if err = p.checkVersion(ws.Repository, v); err != nil && !p.condemned[v.ID] && !p.hurt && !errors.Is(err, snapshot.ErrErased) {
		return errors.New(err.Error()) // another version's expiry is no excuse
	}
	return err
}

func (p *process) expire(r *snapshot.Repository) error {
	v, err := p.someVersion(r)
	if v == nil {
		return err
	}
	p.condemned[v.ID] = true
	return r.Expire(p.ctx, []*snapshot.Version{v}, "")
}

func (p *process) gc(r, evict *snapshot.Repository) error {
	plan, err := r.PlanGC(p.ctx, snapshot.GCOptions{Grace: pick(p.choices, 0, 0, 0, 5*time.Minute), Evict: evict})
	if err != nil {
		return err
	}
	if plan.Dead > 0 {
		p.outcomes["gcs that found dead bytes"]++
	}
	return plan.Apply(p.ctx)
}

func (p *process) purge(r *snapshot.Repository) error {
	if err := p.expire(r); err != nil {
		return err
	}
	return p.gc(r, nil)
}

func (p *process) verify(r *snapshot.Repository) error {
	report, err := r.Verify(p.ctx)
	if err == nil && !report.Sound() {
		err = fmt.Errorf("%s does not verify: %+v", r, report)
	}
	return err
}
