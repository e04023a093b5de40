package team

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/blake3"

	"lineal/objstore"
	"lineal/snapshot"
)

// Tables come from a small pool of rows, as files do.
const tableName = "t.csv"

var people = []string{"p1,Ada Quill\n", "p2,Bo Marsh\n", "p3,Cy Thorne\n", "p4,Di Wren\n"}

func (p *process) someTable() string {
	text := "id,name\n"
	for _, row := range people {
		if p.choices.IntN(4) > 0 {
			text += row
		}
	}
	return text
}

func (p *process) eraseFile(ws *snapshot.Workspace) error {
	v, err := p.someVersion(ws.Repository)
	if v == nil {
		return err
	}
	ids, err := p.listing(ws.Repository, v.Root)
	if err != nil {
		return err
	}
	var stored []string
	for _, text := range slices.Concat(shortFiles[1:], longFiles) {
		for _, id := range ids {
			if id == blake3.Sum256([]byte(text)) {
				stored = append(stored, text)
			}
		}
	}
	if len(stored) == 0 {
		return nil
	}
	text := pick(p.choices, stored...)
	plan, err := ws.PlanErase(p.ctx, fileOf(text))
	return p.erase(ws, text, plan, err)
}

func (p *process) eraseRow(ws *snapshot.Workspace) error {
	row := pick(p.choices, people...)
	plan, err := ws.PlanEraseRow(p.ctx, dataset, []string{"id"}, []string{row[:2]}, snapshot.RowOptions{})
	if errors.Is(err, snapshot.ErrNoRow) {
		return nil
	}
	return p.erase(ws, row, plan, err)
}

// erase leaves the remote to a later push now and then.
func (p *process) erase(ws *snapshot.Workspace, text string, plan *snapshot.Erasure, err error) error {
	if err != nil {
		return err
	}
	p.doomed[text] = true
	if err := plan.Apply(p.ctx, ""); err != nil {
		return err
	}
	p.erased[text] = true
	if p.outcomes["erasures"]++; p.choices.IntN(4) == 0 {
		return nil
	}
	return ws.PushErasures(p.ctx, snapshot.SyncOptions{})
}

// spared returns the files less all that someone has begun to erase.
func (m *model) spared(f files) files {
	left := files{}
	for path, text := range f {
		if path == tableName {
			left[path] = strings.Join(slices.DeleteFunc(strings.SplitAfter(text, "\n"), func(row string) bool { return m.doomed[row] }), "")
		} else if !m.doomed[text] {
			left[path] = text
		}
	}
	return left
}

// readLeft reads what erasures have left of a file, even as they go on.
func (w *world) readLeft(r *snapshot.Repository, id snapshot.ID) ([]byte, error) {
	for last := (snapshot.ID{}); ; {
		n, err := r.Readable(w.ctx, snapshot.Node{Type: snapshot.File, ID: id}, "file")
		if err != nil {
			return nil, err
		}
		data, err := r.ReadFile(w.ctx, n.ID, 1<<20)
		if !errors.Is(err, snapshot.ErrErased) || n.ID == last {
			return data, err
		}
		last = n.ID
	}
}

// judgeErasures looks for each acknowledged erasure's bytes in every store, once each
// workspace has pushed and pulled. Only after faults may that take an erase --finish.
func (w *world) judgeErasures(faulty bool) error {
	if len(w.doomed) == 0 {
		return nil
	}
	stores := map[string]objstore.Store{"origin": w.remote}
	for _, d := range w.desks {
		last := w.newProcess(filepath.Base(d.dir), d)
		err := last.perform(action{"catch up", func(p *process, ws *snapshot.Workspace) error {
			err := p.pull(ws)
			if err == nil && faulty {
				err = finishErasures(p.ctx, ws)
			}
			if err == nil {
				err = p.verify(ws.Repository)
			}
			if err != nil {
				return errors.New(err.Error())
			}
			return nil
		}})
		if stores[d.dir] = d.store; d.store == nil {
			stores[d.dir] = objstore.NewFolder(filepath.Join(d.dir, ".lineal", "store"))
		}
		if err != nil {
			return err
		}
	}
	for text := range w.erased {
		if text == longFiles[0] && !w.erased[longFiles[1]] {
			continue // the other long file has the same chunks
		}
		for name, store := range stores {
			if key, err := holding(w.ctx, store, text[max(0, len(text)-64):]); key != "" || err != nil {
				return errors.Join(err, fmt.Errorf("%s in %s has the erased %.12q", key, name, text))
			}
		}
	}
	return nil
}
