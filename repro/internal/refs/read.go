package refs

import (
	"errors"
	"fmt"
	"io"
	"path"

	"lineal/snapshot"
)

// Info describes what a ref names.
type Info struct {
	// Type is "file", "directory" or "link".
	Type string `json:"type"`
	Size int64  `json:"size"`
	// ID and Version are zero for a folder that only holds datasets.
	ID      snapshot.ID `json:"id,omitzero"`
	Version snapshot.ID `json:"version,omitzero"`
	// Exact is a ref for the same thing that cannot move.
	Exact []byte `json:"exact,omitempty"`
}

const directory = "directory"

func typeAndSize(n snapshot.Node) (string, int64) {
	switch n.Type {
	case snapshot.Folder:
		return directory, 0
	case snapshot.Link:
		return "link", 0
	}
	return "file", n.Size
}

// Stat describes what a ref names.
func (r *Reader) Stat(ref string) (*Info, error) {
	info, _, err := r.stat(ref)
	return info, err
}

// stat also returns the target, with the node to read if rows were erased from it.
func (r *Reader) stat(ref string) (*Info, *snapshot.Target, error) {
	t, err := r.find(ref)
	if err != nil {
		return nil, nil, err
	} else if t == nil {
		return &Info{Type: directory}, nil, nil
	}
	if t.Node.Type.IsFile() {
		if t.Node, err = r.readable(t); err != nil {
			return nil, nil, err
		}
	}
	info := &Info{ID: t.Node.ID, Version: t.Version.ID, Exact: []byte(t.Version.ID.String() + ":" + t.Path)}
	info.Type, info.Size = typeAndSize(t.Node)
	return info, t, nil
}

func (r *Reader) readable(t *snapshot.Target) (snapshot.Node, error) {
	n, err := r.repo.Readable(r.ctx, t.Node, t.String())
	if err == nil && n != t.Node {
		r.repo.Options().Warn(t.String() + " is redacted: a row was erased on purpose")
	}
	return n, err
}

// Read returns up to length bytes of a file, from an offset. With a negative offset it
// returns all of a file that is no longer, and nothing of another. Of what is no file it
// returns only the description.
func (r *Reader) Read(ref string, offset, length int64) (*Info, []byte, error) {
	info, t, err := r.stat(ref)
	if err != nil || t == nil || !t.Node.Type.IsFile() {
		return info, nil, err
	}
	if err := t.Available(); err != nil {
		return nil, nil, err
	}
	if r.Parts.Add(t.Version.ID, t.Path); offset <= 0 && length >= info.Size {
		data, err := r.repo.ReadFile(r.ctx, info.ID, info.Size)
		if err != nil {
			return nil, nil, fmt.Errorf("read %s: %w", t, err)
		}
		return info, data, nil
	} else if offset < 0 || offset >= info.Size {
		return info, nil, nil
	}
	file, err := r.open(t)
	if err != nil {
		return nil, nil, err
	}
	data := make([]byte, min(length, info.Size-offset))
	_, err = file.ReadAt(data, offset)
	return info, data, err
}

// openFiles bounds the readers that are kept, each with its latest chunks.
const openFiles = 16

func (r *Reader) open(t *snapshot.Target) (file io.ReaderAt, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if file = r.files[t.Node.ID]; file != nil {
		return file, nil
	}
	if r.files == nil || len(r.files) == openFiles {
		r.files = map[snapshot.ID]io.ReaderAt{}
	}
	if file, err = r.repo.ReaderAt(r.ctx, t.Node, t.String()); err == nil {
		r.files[t.Node.ID] = file
	}
	return file, err
}

// List describes what a ref names, and returns a folder's entries, each as "TYPE SIZE NAME"
// and a NUL. It leaves out the files that were erased.
func (r *Reader) List(ref string) (info *Info, entries []byte, err error) {
	add := func(name string, n snapshot.Node) (err error) {
		if n.Type.IsFile() {
			n, err = r.repo.Readable(r.ctx, n, name)
		}
		if kind, size := typeAndSize(n); err == nil {
			entries = fmt.Appendf(entries, "%s %d %s\x00", kind, size, name)
		} else if errors.Is(err, snapshot.ErrErased) {
			r.repo.Options().Warn(fmt.Sprintf("in %s, %v", ref, err))
			return nil
		}
		return err
	}
	info, t, err := r.stat(ref)
	if err != nil || info.Type != directory {
		return info, nil, err
	} else if t == nil {
		err = r.listDatasets(ref, add)
		return info, entries, err
	}
	for item, err := range r.repo.List(r.ctx, t.Node, "") {
		if err == nil {
			err = add(item.Path, item.Node)
		}
		if err != nil {
			return nil, nil, err
		}
	}
	return info, entries, nil
}

func (r *Reader) listDatasets(dir string, add func(string, snapshot.Node) error) (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, name := range r.under(dir) {
		n := snapshot.Node{Type: snapshot.Folder}
		if r.datasets[name] {
			m := r.meaning(name)
			if errors.Is(m.err, snapshot.ErrUnknown) {
				continue // only failed runs have made it
			} else if m.err != nil {
				delete(r.meanings, name)
				return m.err
			}
			r.pin(name, m)
			n = m.version.Root
		}
		if err := add(path.Base(name), n); err != nil {
			return err
		}
	}
	return nil
}
