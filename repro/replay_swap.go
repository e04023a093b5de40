package repro

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"lineal/snapshot"
)

// A swap puts what an earlier step's replay made in the place of what its run made.
type swap struct {
	run snapshot.ID
	out Output
	// inner is a path in the output, and from where the replay left it.
	inner, from string
}

func (s *stage) swapsFor(o *Outcome) (swaps []swap) {
	for i, out := range s.of.Outputs {
		for _, inner := range out.Paths {
			if from := s.find(out.key(inner)); from != "" && from == s.findEntry(out.key(inner)) && o.Outputs[i].Verdict != Identical && !o.Outputs[i].Log {
				swaps = append(swaps, swap{s.of.ID, out, inner, from})
			}
		}
	}
	return swaps
}

// applySwaps copies over an input that has been put in place at a key.
func (s *stage) applySwaps(in Input, key string) error {
	for _, one := range s.swaps {
		if one.out.Dataset != in.Dataset {
			continue
		}
		if err := copyOver(one.from, s.place(key), one.inner, one.out.Covers(one.inner)); err != nil {
			return fmt.Errorf("pass on %s: %w", path.Join(in.Dataset, one.inner), err)
		}
	}
	return nil
}

// copyOver copies a file or folder to a path in top, and follows no link out of top's
// folder. If whole is set, nothing that was there remains.
func copyOver(from, top, inner string, whole bool) error {
	root, err := os.OpenRoot(filepath.Dir(top))
	if err != nil {
		return err
	}
	defer root.Close()
	to := filepath.Join(filepath.Base(top), filepath.FromSlash(inner))
	if whole {
		if err := root.RemoveAll(to); err != nil {
			return err
		}
	}
	return filepath.WalkDir(from, func(name string, entry os.DirEntry, err error) error {
		if err != nil {
			return err
		}
		target := filepath.Join(to, name[len(from):])
		if entry.IsDir() {
			return root.MkdirAll(target, 0o777)
		}
		_ = root.Remove(target) // making it reports a failure
		if link, notLink := os.Readlink(name); notLink == nil {
			return root.Symlink(link, target)
		}
		return copyFile(name, root, target)
	})
}

func copyFile(from string, root *os.Root, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	info, err := source.Stat()
	if err != nil {
		return err
	}
	target, err := root.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm())
	if err != nil {
		return err
	}
	_, err = target.ReadFrom(source)
	return errors.Join(err, target.Close())
}

// applyPatches puts other files in the code. A zero node takes one away.
func (s *stage) applyPatches(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(s.patches)) {
		n := s.patches[name]
		err := s.within(name, func(root *os.Root, rest string) error {
			if err := root.RemoveAll(rest); err != nil || n.Type != snapshot.Link {
				return err
			}
			return root.Symlink(filepath.FromSlash(n.Target), rest)
		})
		if err == nil && !n.ID.IsZero() && n.Type != snapshot.Link {
			err = s.repo.Extract(ctx, n, name, s.Root, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
