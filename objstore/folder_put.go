package objstore

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Put implements [Store].
func (f *Folder) Put(ctx context.Context, key string, body Body, cond Condition) error {
	name, err := f.file(key)
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	return f.failure("put", key, f.put(ctx, name, body, cond))
}

// put makes the bytes durable before they get their name, so a crash leaves a
// whole object or none.
func (f *Folder) put(ctx context.Context, name string, body Body, cond Condition) error {
	dir, tempDir := filepath.Dir(name), filepath.Join(f.root, "tmp")
	if err := f.prepare(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(tempDir, 0o777); err != nil {
		return err
	}
	temp := filepath.Join(tempDir, "put-"+rand.Text())
	defer os.Remove(temp)
	if err := writeSynced(temp, body); err != nil {
		return err
	}
	err := ctx.Err()
	switch {
	case err != nil:
	case cond == IfAbsent:
		err = createOnly(temp, name, os.Link)
	default:
		err = os.Rename(temp, name)
	}
	if err != nil && !errors.Is(err, ErrConflict) {
		return err
	}
	// The loser of a race syncs too: it may go on to rely on the winner's
	// object, and the winner may die before it syncs.
	return cmp.Or(syncDir(dir), err)
}

func writeSynced(name string, body Body) error {
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err = copyBody(bulkWriter(file), body); err == nil {
		err = file.Sync()
	}
	return cmp.Or(err, file.Close())
}

// createOnly gives temp the name, unless the name is taken.
func createOnly(temp, name string, link func(from, to string) error) error {
	err := link(temp, name)
	// When NFS loses the reply to a link, it sends the request again and reports
	// that the name exists.
	if err == nil || sameFile(temp, name) {
		return nil
	}
	if unsupported(err) || errors.Is(err, syscall.EPERM) {
		if err = renameNoReplace(temp, name); unsupported(err) {
			return fmt.Errorf("%w: its file system has neither hard links nor a rename that refuses to replace", ErrNoCreateOnly)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return ErrConflict
	}
	return err
}

func sameFile(a, b string) bool {
	infoA, errA := os.Lstat(a)
	infoB, errB := os.Lstat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// prepare makes sure that dir, a folder of the store, exists and will survive a
// crash. Finding it there is no proof: whoever made it may not have synced yet.
func (f *Folder) prepare(dir string) error {
	if dir == f.root {
		return makeSynced(dir)
	}
	if _, known := f.durable.Load(dir); known {
		if _, err := os.Stat(dir); err == nil {
			return nil
		}
	}
	parent := filepath.Dir(dir)
	if err := f.prepare(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	if err := syncDir(parent); err != nil {
		return err
	}
	f.durable.Store(dir, true)
	return nil
}

// makeSynced is os.MkdirAll, with each new folder's name synced.
func makeSynced(dir string) error {
	parent := filepath.Dir(dir)
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || parent == dir {
		return err
	}
	if err := makeSynced(parent); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	return syncDir(parent)
}
