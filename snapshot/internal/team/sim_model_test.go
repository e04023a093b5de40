package team

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"lineal/snapshot"
)

// A model is all that the clients have been told, or have asked for. Only the
// client that has the turn uses it.
type model struct {
	// attempts has the files of each commit that was begun, by its message.
	attempts map[string]files
	// promised has those of each that was acknowledged.
	promised map[snapshot.ID]files
	// delivered are the versions whose arrival at the remote was acknowledged.
	delivered map[snapshot.ID]bool
	// condemned are those that someone has begun to expire.
	condemned map[snapshot.ID]bool
	// doomed are the files and rows that someone has begun to erase, and erased those
	// whose erasure was acknowledged.
	doomed, erased map[string]bool
}

const mergeMessage = "merge"

func newModel() model {
	return model{map[string]files{}, map[snapshot.ID]files{}, map[snapshot.ID]bool{}, map[snapshot.ID]bool{}, map[string]bool{}, map[string]bool{}}
}

func (m *model) promise(v *snapshot.Version, f files) error {
	if old, ok := m.promised[v.ID]; ok && differ(old, f) != nil {
		return fmt.Errorf("%s was acknowledged for two sets of files", v)
	}
	m.promised[v.ID] = f
	return nil
}

// excuses reports whether a command may fail so with no fault.
func (m *model) excuses(err error) bool {
	if _, diverged := errors.AsType[*snapshot.DivergedError](err); diverged || errors.Is(err, snapshot.ErrUncommitted) {
		return true
	}
	if errors.Is(err, snapshot.ErrErased) && len(m.doomed) > 0 {
		return true // the judge checks that it was the right file
	}
	if !errors.Is(err, snapshot.ErrExpired) && !errors.Is(err, snapshot.ErrMissing) {
		return false
	}
	if strings.Contains(err.Error(), "read "+dataset+":") { // a merge, which has no id yet
		return strings.Contains(err.Error(), "since the last pull")
	}
	for id := range m.condemned {
		if strings.Contains(err.Error(), id.Short()) {
			return true
		}
	}
	return false
}

func (w *world) versions(r *snapshot.Repository) (all []*snapshot.Version, err error) {
	for v, err := range r.Versions(w.ctx, dataset) {
		if err != nil {
			return nil, err
		}
		all = append(all, v)
	}
	return all, nil
}

// listing returns the ids of a version's files, which outlive its expiry.
func (w *world) listing(r *snapshot.Repository, root snapshot.Node) (map[string]snapshot.ID, error) {
	ids := map[string]snapshot.ID{}
	for item, err := range r.Walk(w.ctx, root) {
		if err != nil {
			return nil, err
		}
		if item.Type != snapshot.Folder {
			ids[item.Path] = item.ID
		}
	}
	return ids, nil
}

// checkVersion reads all that the version keeps. One that was never acknowledged
// must be whole too.
func (w *world) checkVersion(r *snapshot.Repository, v *snapshot.Version) error {
	note, noteErr := r.Note(w.ctx, v.Note)
	ids, err := w.listing(r, v.Root)
	if err = errors.Join(noteErr, err); err != nil {
		return fmt.Errorf("%s: %w", v, err)
	}
	if v.Expired {
		if !w.condemned[v.ID] {
			return fmt.Errorf("%s is expired, though nobody asked for that", v)
		}
		return nil
	}
	got := files{}
	for path, id := range ids {
		data, err := w.readLeft(r, id)
		if errors.Is(err, snapshot.ErrErased) && slices.ContainsFunc(slices.Collect(maps.Keys(w.doomed)), func(text string) bool { return fileOf(text).ID == id }) {
			continue
		}
		if err != nil {
			return fmt.Errorf("%s:%s: %w", v, path, err)
		}
		got[path] = string(data)
	}
	if note.Message == mergeMessage {
		return w.checkMerge(r, v, ids)
	}
	if want, ok := w.promised[v.ID]; ok {
		err = differ(w.spared(got), w.spared(want))
	}
	if err = errors.Join(err, differ(w.spared(got), w.spared(w.attempts[note.Message]))); err != nil {
		return fmt.Errorf("%s: %w", v, err)
	}
	return nil
}

// checkMerge requires each file, or else each row of the table, to come from a parent,
// and those on which both agree to stay.
func (w *world) checkMerge(r *snapshot.Repository, v *snapshot.Version, ids map[string]snapshot.ID) error {
	var sides []map[string]snapshot.ID
	for _, id := range v.Parents {
		parent, err := r.Version(w.ctx, id)
		if err != nil {
			return err
		}
		side, err := w.listing(r, parent.Root)
		if sides = append(sides, side); err != nil {
			return err
		}
	}
	for _, listed := range append(sides, ids) {
		for path := range listed {
			if slices.ContainsFunc(sides, func(side map[string]snapshot.ID) bool { return side[path] == ids[path] }) {
				continue
			}
			if path != tableName {
				return fmt.Errorf("%s:%s is as neither parent has it", v, path)
			}
			if err := w.checkMergedRows(r, v, ids[path], sides[0][path], sides[1][path]); err != nil {
				return fmt.Errorf("%s:%s: %w", v, path, err)
			}
		}
	}
	return nil
}

func (w *world) checkMergedRows(r *snapshot.Repository, v *snapshot.Version, tables ...snapshot.ID) error {
	var texts []string
	for i, id := range tables {
		text, err := w.readLeft(r, id)
		if err != nil && i > 0 && w.condemned[v.Parents[i-1]] {
			return nil // an expired parent has no bytes to go by
		} else if err != nil {
			return err
		}
		texts = append(texts, string(text))
	}
	for _, row := range append([]string{"id,name\n"}, people...) {
		merged, ours, theirs := strings.Count(texts[0], row), strings.Count(texts[1], row), strings.Count(texts[2], row)
		if !w.doomed[row] && merged != ours && merged != theirs {
			return fmt.Errorf("has %q %d times, and its parents %d and %d", row, merged, ours, theirs)
		}
	}
	return nil
}

// judge first looks at the remote as the schedule left it, since a push might mend
// it. Then each workspace must be able to deliver all that it acknowledged.
func (w *world) judge(faulty bool) error {
	w.logf("the faults end")
	p, err := w.newDesk("judge")
	if err != nil {
		return err
	}
	ws, err := snapshot.Clone(w.ctx, origin, p.desk.dir, p.options())
	if err != nil {
		return fmt.Errorf("clone: %w", err)
	}
	defer ws.Close()
	checked := map[snapshot.ID]bool{}
	if err := w.checkDelivered(ws.Repository, checked); err != nil {
		return err
	}
	if len(w.doomed) > 0 {
		clear(checked) // erasures that are still to be pushed may take what they should not
	}
	for _, d := range w.desks {
		last := w.newProcess(d.dir[len(w.dir)+1:], d)
		if err := last.perform(action{"settle", (*process).settle}); err != nil {
			return err
		}
	}
	if err := w.judgeErasures(faulty); err != nil {
		return err
	}
	far, err := ws.Remote(w.ctx, "")
	if err == nil {
		err = far.Refresh(w.ctx)
	}
	if err != nil {
		return err
	}
	return errors.Join(w.checkDelivered(far, checked), p.verify(far))
}

// settle has no excuse for failing.
func (p *process) settle(ws *snapshot.Workspace) error {
	err := p.push(ws)
	if err == nil && p.choices.IntN(3) == 0 {
		err = p.verify(ws.Repository)
	}
	if err != nil {
		return errors.New(err.Error())
	}
	return nil
}

func (w *world) checkDelivered(r *snapshot.Repository, checked map[snapshot.ID]bool) error {
	all, err := w.versions(r)
	for i := 0; i < len(all) && err == nil; i++ {
		if !checked[all[i].ID] {
			checked[all[i].ID], err = true, w.checkVersion(r, all[i])
		}
	}
	for id := range w.delivered {
		if err == nil && !checked[id] {
			err = fmt.Errorf("version %s was delivered, and the remote lacks it", id.Short())
		}
	}
	return err
}
