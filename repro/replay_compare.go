package repro

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"slices"

	"github.com/zeebo/blake3"

	"lineal/repro/internal/numeric"
	"lineal/repro/internal/observe"
	"lineal/snapshot"
)

// differences returns the files that are not the same in a part of an output and at a place.
func (s *stage) differences(ctx context.Context, was *snapshot.Target, out Output, place string) ([]pairing, error) {
	top := was.Path
	source, err := s.sourceAt(place)
	if err != nil {
		return nil, err
	}
	changes, err := s.repo.DiffDisk(ctx, was.Node, source, "")
	if err != nil {
		return nil, err
	}
	gone, added := goneAndAdded(changes)
	isLitter := func(inner string) bool { return out.Observed && inner != "" && observe.IsLitter(inner, nil) }
	gone = slices.DeleteFunc(gone, func(inner string) bool { return isLitter(inner) || !out.wrote(path.Join(top, inner)) })
	added = slices.DeleteFunc(added, func(inner string) bool {
		key := out.key(path.Join(top, inner))
		_, written := s.wrote.Written[key]
		return isLitter(inner) || s.dummies[key] && !written
	})
	all := pairUp(gone, added)
	for _, inner := range slices.DeleteFunc(changes.Modified, isLitter) {
		all = append(all, pairing{inner, inner, true, true})
	}
	return all, nil
}

// judgeFile compares one file, and adds what it finds to the judgement of its output.
func (s *stage) judgeFile(ctx context.Context, j *Judgement, v *snapshot.Version, key, inner, place string, p pairing) Verdict {
	was := &snapshot.Target{Version: v, Path: inner}
	var now snapshot.Node
	if original, ok := s.untouchedBlank(place); p.wasReplayed && ok {
		now = original
	} else if info, err := os.Lstat(place); p.wasReplayed && err == nil && info.Mode().IsRegular() {
		now, _ = observe.HashFile(ctx, s.repo, place) // one that cannot be read differs
	} else if target, err := os.Readlink(place); p.wasReplayed && err == nil {
		now = snapshot.LinkTo(moves{{from: s.Root, to: s.of.Root}}.redirect(target))
	}
	both := p.wasRecorded && !now.ID.IsZero() && s.repo.Lookup(ctx, was) == nil && was.Node.Type == now.Type
	if both && (was.Node.ID == now.ID || now.Type == snapshot.Link && shape(was.Node.Target) == shape(now.Target)) {
		return Identical
	}
	j.digest = blake3.Sum256(slices.Concat(j.digest[:], now.ID[:], []byte(shape(inner))))
	if detail := s.redactedDetail(ctx, was.Node, now); both && detail != "" {
		j.beyond, j.Detail = true, detail
		return Different
	}
	comparable := numeric.Comparable(key) || slices.Contains(s.of.MetricsFiles, key)
	if !both || !comparable || now.Type == snapshot.Link || s.Tolerance <= 0 && j.Count >= maxJudgedPaths {
		j.beyond = true
		return Different
	}
	result, err := s.compareNumbers(ctx, was, key, place)
	switch {
	case err != nil:
		j.beyond, j.Detail = true, "its numbers were not compared: "+err.Error()
		if s.Tolerance > 0 && (errors.Is(err, snapshot.ErrMissing) || errors.Is(err, snapshot.ErrExpired) || errors.Is(err, snapshot.ErrDamaged)) {
			j.uncompared = append(j.uncompared, key)
			return Equivalent // at best, which checkGrounds settles
		}
	case result.Other != "":
		j.beyond, j.Detail = true, result.Other
	case !j.beyond && result.Largest >= j.Tolerance:
		j.Tolerance, j.Detail = result.Largest, cmp.Or(result.Where, "only its formatting differs")
	}
	if err == nil && result.Within && s.Tolerance > 0 {
		return Equivalent
	}
	return Different
}

func (s *stage) compareNumbers(ctx context.Context, was *snapshot.Target, key, place string) (numeric.Result, error) {
	replayed, err := os.Open(place)
	if err != nil {
		return numeric.Result{}, err
	}
	defer replayed.Close()
	recorded, w := io.Pipe()
	done := make(chan struct{})
	go func() { w.CloseWithError(s.repo.Cat(ctx, w, was)); close(done) }()
	defer func() { recorded.Close(); <-done }()
	return numeric.Compare(key, recorded, replayed, max(s.Tolerance, 0))
}
