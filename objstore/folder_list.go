package objstore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// List implements [Store]. A link to a folder is an error: following it would
// offer files outside the store for deletion, and skipping it would hide objects.
func (f *Folder) List(ctx context.Context, prefix, after string) iter.Seq2[Info, error] {
	return func(yield func(Info, error) bool) {
		walk := folderWalk{f, prefix, after, yield}
		if err := walk.visit(ctx, ""); err != nil && !errors.Is(err, fs.SkipAll) {
			yield(Info{}, f.failure("list", prefix+"*", err))
		}
	}
}

type folderWalk struct {
	*Folder
	prefix, after string
	yield         func(Info, error) bool
}

// visit yields the objects below dir, which is empty or ends in a slash. It
// returns fs.SkipAll when the caller wants no more.
func (w folderWalk) visit(ctx context.Context, dir string) error {
	keys, err := w.children(dir)
	if err != nil {
		return err
	}
	for _, key := range keys {
		if err := ctx.Err(); err != nil {
			return err
		}
		if strings.HasSuffix(key, "/") {
			err = w.visit(ctx, key)
		} else {
			err = w.object(key)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

// children returns what in dir can match. Folders end in a slash, which makes
// them sort where the keys inside them belong.
func (w folderWalk) children(dir string) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(w.root, dir))
	if err != nil && !w.absent(err) {
		return nil, err
	}
	var keys []string
	for _, entry := range entries {
		key := dir + entry.Name()
		switch {
		case entry.IsDir():
			if w.mayHold(key + "/") {
				keys = append(keys, key+"/")
			}
		case strings.HasPrefix(entry.Name(), ".nfs"):
			// NFS keeps a deleted file under such a name while it is open.
		case strings.HasPrefix(key, w.prefix) && key > w.after:
			keys = append(keys, key)
		case entry.Type() == fs.ModeSymlink && w.mayHold(key+"/"):
			if info, err := os.Stat(filepath.Join(w.root, key)); err != nil || info.IsDir() {
				return nil, fmt.Errorf("%s is a link, not a folder", key)
			}
		}
	}
	slices.Sort(keys)
	return keys, nil
}

func (w folderWalk) mayHold(dir string) bool {
	return (strings.HasPrefix(dir, w.prefix) || strings.HasPrefix(w.prefix, dir)) &&
		(dir > w.after || strings.HasPrefix(w.after, dir))
}

func (w folderWalk) object(key string) error {
	info, err := os.Stat(filepath.Join(w.root, key))
	switch {
	case w.absent(err):
		return nil
	case err != nil:
		return err
	case !info.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file", key)
	case !w.yield(Info{Key: key, Size: info.Size(), Time: info.ModTime()}, nil):
		return fs.SkipAll
	}
	return nil
}
