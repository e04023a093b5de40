package predictions

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"lineal/lineage"
	"lineal/snapshot"
)

// A binder says what refs meant at a time.
type binder struct {
	Log
	ctx  context.Context
	refs map[string]*history
	// moves has those of each dataset and ref, newest first.
	moves map[[2]string][]meaning
}

// A history is what a ref has meant, newest first.
type history struct {
	meanings []meaning
	path     string
	isFile   bool
	moves    bool
	err      error
}

type meaning struct {
	from    time.Time
	version snapshot.ID
}

// maxRefs bounds those that are remembered.
const maxRefs = 4096

// isUnknown reports an error that is the line's fault, and not the store's.
func isUnknown(err error) bool {
	_, diverged := errors.AsType[*snapshot.DivergedError](err)
	return diverged || errors.Is(err, snapshot.ErrUnknown) || errors.Is(err, snapshot.ErrAmbiguous) || errors.Is(err, lineage.ErrUnknownBytes)
}

func (b *binder) history(ref string) *history {
	h := b.refs[ref]
	if h == nil {
		if h = new(history); len(b.refs) == maxRefs {
			clear(b.refs)
		}
		h.err, b.refs[ref] = b.fill(h, ref), h
	}
	return h
}

func (b *binder) fill(h *history, ref string) error {
	t, err := b.Repo.Resolve(b.ctx, ref)
	if _, notID := snapshot.ParseID(ref); notID == nil && errors.Is(err, snapshot.ErrUnknown) {
		return b.fillByBytes(h, ref)
	} else if err != nil {
		return err
	}
	selector := ""
	if at := strings.LastIndexByte(ref, '@'); at >= 0 {
		selector, _, _ = strings.Cut(ref[at+1:], ":")
	}
	if h.path, h.isFile = t.Path, t.Node.Type != snapshot.Folder; t.Branch != "" {
		selector = t.Branch
	}
	if selector != "" {
		if err := b.readMoves(); err != nil {
			return err
		}
	}
	switch moves := b.moves[[2]string{t.Version.Dataset, selector}]; {
	case t.Branch != "" || len(moves) > 1:
		h.meanings, h.moves = moves, true
	case t.Bare || selector == "latest" && moves == nil:
		h.moves = true
		for v, err := range b.Repo.Versions(b.ctx, t.Version.Dataset) {
			if err != nil {
				return err
			} else if v.Standing == snapshot.Good {
				h.meanings = append(h.meanings, meaning{v.Time, v.ID})
			}
		}
	default:
		h.meanings, h.moves = []meaning{{version: t.Version.ID}}, strings.Contains(selector, "~")
	}
	return nil
}

// fillByBytes takes the versions that hold a file, and replays only for want of others.
func (b *binder) fillByBytes(h *history, hash string) error {
	subject, err := b.Graph.FindStored(b.ctx, hash, lineage.Upstream)
	if err != nil {
		return err
	}
	matches := slices.DeleteFunc(subject.Matches, func(m lineage.Match) bool { return m.Version == nil })
	if len(matches) == 0 {
		return fmt.Errorf("%w version %s", snapshot.ErrUnknown, hash)
	}
	for _, lesser := range []func(lineage.Match) bool{
		func(m lineage.Match) bool { return m.Version.Standing != snapshot.Good },
		func(m lineage.Match) bool { return m.Version.Kind != "model" },
	} {
		if better := slices.DeleteFunc(slices.Clone(matches), lesser); len(better) > 0 {
			matches = better
		}
	}
	// The oldest is the one that made those bytes. A later one may only have kept them.
	oldest := matches[len(matches)-1]
	h.meanings, h.path, h.moves = []meaning{{version: oldest.ID}}, oldest.Path, len(matches) > 1
	return nil
}

func (b *binder) readMoves() error {
	if b.moves != nil {
		return nil
	}
	b.moves = map[[2]string][]meaning{}
	for r, err := range b.Repo.Records(b.ctx, snapshot.KindMove) {
		if err != nil {
			return err
		} else if ref, ok := r.Move(); ok {
			name := [2]string{ref.Dataset, ref.Name}
			b.moves[name] = append(b.moves[name], meaning{r.Time, ref.Version})
		}
	}
	return nil
}

// bind returns what a ref meant at a time, or now if that is zero.
func (b *binder) bind(ref string, at time.Time) (Bound, error) {
	h := b.history(ref)
	if h.err != nil {
		return Bound{}, h.err
	}
	i := sort.Search(len(h.meanings), func(i int) bool { return at.IsZero() || !h.meanings[i].from.After(at) })
	if i == len(h.meanings) || h.meanings[i].version.IsZero() {
		return Bound{}, fmt.Errorf("%w ref: %s named no version at %s; log a tag, a version's id or the file's BLAKE3", snapshot.ErrUnknown, ref, at.Format(time.RFC3339))
	}
	return Bound{h.meanings[i].version, h.path, h.moves}, nil
}

// parent cuts REF:KEY after the first ref that names a file, or else after the longest that
// names a folder.
func (b *binder) parent(id string, at time.Time) (Parent, error) {
	const mostColons = 8
	found, colons := Parent{Key: id}, 0
	for i := 0; i < len(id) && colons < mostColons; i++ {
		if id[i] != ':' {
			continue
		}
		colons++
		if bound, err := b.bind(id[:i], at); err == nil {
			if found = (Parent{bound, id[i+1:]}); b.history(id[:i]).isFile {
				break
			}
		} else if !isUnknown(err) {
			return found, err
		}
	}
	return found, nil
}
