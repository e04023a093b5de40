package snapshot

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"

	"lineal/objstore"
)

const (
	formatKey     = "format"
	formatVersion = 1
	maxFormatSize = 64 << 10
	tempPrefix    = "tmp/"
)

// A format is the first object of a store.
type format struct {
	Version int `json:"format"`
	// Repository is shared by all stores of one repository; Store is this one's.
	Repository string `json:"repository"`
	Store      string `json:"store"`
	// Excerpt is set if the store lacks, on purpose, some parents and files of its records.
	Excerpt bool `json:"excerpt,omitempty"`
}

func readFormat(ctx context.Context, store objstore.Store, name string) (f format, err error) {
	data, err := objstore.ReadAll(ctx, store, formatKey, maxFormatSize)
	if errors.Is(err, objstore.ErrNotFound) && !errors.Is(err, objstore.ErrNoBucket) {
		return f, noFormat(ctx, store, name)
	}
	if err != nil {
		return f, err
	}
	err = json.Unmarshal(data, &f)
	switch {
	case f.Version > formatVersion:
		return f, fmt.Errorf("%s %w: its format is %d, and this one knows up to %d", name, ErrNewerFormat, f.Version, formatVersion)
	case err != nil || f.Version < 1 || f.Repository == "" || f.Store == "":
		return f, badFormat(name, "is not what lineal writes")
	}
	return f, nil
}

// noFormat tells an empty location from a store that has lost its format.
func noFormat(ctx context.Context, store objstore.Store, name string) error {
	for _, err := range store.List(ctx, "journal/", "") {
		if err != nil {
			return err
		}
		// A writer may have made the store since the first look.
		if _, err := objstore.ReadAll(ctx, store, formatKey, maxFormatSize); errors.Is(err, objstore.ErrNotFound) {
			return badFormat(name, "is missing")
		}
		break
	}
	return fmt.Errorf("%s %w", name, ErrNoRepository)
}

func badFormat(name, how string) error {
	return fmt.Errorf(`the object "format" in %s %s; copy it from another store of this repository`, name, how)
}

func (f format) write(ctx context.Context, store objstore.Store, cond objstore.Condition) error {
	data, err := json.Marshal(f)
	if err != nil {
		return err
	}
	return store.Put(ctx, formatKey, bytes.NewReader(append(data, '\n')), cond)
}

func (f format) replace(ctx context.Context, store objstore.Store) error {
	return f.write(ctx, store, objstore.Always)
}

// createFormat starts a store, or returns the format of whoever did so first.
func createFormat(ctx context.Context, store objstore.Store, name, repository string) (format, error) {
	key := tempPrefix + "probe-" + rand.Text()
	err := probe(ctx, store, name, key)
	var cleaning sync.WaitGroup
	defer cleaning.Wait()
	cleaning.Go(func() { _ = store.Delete(ctx, key) }) // keys that may not delete leave it for gc
	if err != nil {
		return format{}, err
	}
	f := format{Version: formatVersion, Repository: repository, Store: rand.Text()}
	err = f.write(ctx, store, objstore.IfAbsent)
	if errors.Is(err, objstore.ErrConflict) {
		return readFormat(ctx, store, name)
	}
	return f, err
}

// probe creates one key twice. Some stores ignore the condition in silence, and
// there two writers would overwrite each other's entries.
func probe(ctx context.Context, store objstore.Store, name, key string) error {
	create := func() error { return store.Put(ctx, key, bytes.NewReader([]byte("probe\n")), objstore.IfAbsent) }
	if err := create(); err != nil && !errors.Is(err, objstore.ErrConflict) {
		return fmt.Errorf("write to %s: %w", name, err)
	}
	return refused(name, create())
}

// refused judges the outcome of creating a key that exists.
func refused(name string, err error) error {
	switch {
	case errors.Is(err, objstore.ErrConflict):
		return nil
	case err == nil:
		err = objstore.ErrNoCreateOnly
	}
	return fmt.Errorf("write to %s: %w", name, err)
}
