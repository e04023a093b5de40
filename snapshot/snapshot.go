package snapshot

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"lineal/objstore"
	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/tree"
)

// An ID is a BLAKE3 hash that names a file, a folder or a record. A file's is
// the plain hash of its bytes.
type ID = blob.ID

// A Node is the content of a file, folder or symbolic link.
type Node = tree.Node

// An Item is a node and its slash-separated path.
type Item = tree.Item

// The types of a Node.
const (
	File       = tree.File
	Executable = tree.Executable
	Folder     = tree.Folder
	Link       = tree.Link
)

// ParseID reads the 64 hex digits of an id.
func ParseID(s string) (ID, error) { return blob.ParseID(s) }

// Options connect a repository to its user. The zero value works.
type Options struct {
	// Author returns who is writing. It is called only when a record is made.
	Author func() string
	// Warn is given each thing that the user should know, on any goroutine.
	Warn func(string)
	// Progress is called when long work begins, with its size in bytes or 0 if
	// that is unknown. Add is then called on any goroutine, and done once.
	Progress func(task string, total int64) (add func(int64), done func())
	// Cache is the folder for indexes that have no workspace to live in. It
	// defaults to lineal in the user's cache folder.
	Cache string
	// OpenStore replaces objstore.Open.
	OpenStore func(ctx context.Context, location string) (objstore.Store, error)
	// MatchRows is needed to erase a row, and afterwards to write to or from its dataset.
	MatchRows RowFinder
	// ShowKey replaces, as with a pseudonym, a row's key that a message gives and the user did not.
	ShowKey func(key []string) []string
	// Now replaces time.Now for the times in records.
	Now func() time.Time
}

func (o Options) withDefaults() Options {
	if o.Author == nil {
		o.Author = func() string { return "" }
	}
	if o.Warn == nil {
		o.Warn = func(string) {}
	}
	if o.Progress == nil {
		o.Progress = func(string, int64) (func(int64), func()) { return func(int64) {}, func() {} }
	}
	if o.OpenStore == nil {
		o.OpenStore = objstore.Open
	}
	if o.ShowKey == nil {
		o.ShowKey = func(key []string) []string { return key }
	}
	if o.Now == nil {
		o.Now = time.Now
	}
	return o
}

// CacheDir returns Cache, or its default.
func (o Options) CacheDir() (string, error) {
	if o.Cache != "" {
		return o.Cache, nil
	}
	dir := os.Getenv("XDG_CACHE_HOME")
	if !filepath.IsAbs(dir) {
		var err error
		if dir, err = os.UserCacheDir(); err != nil {
			return privateTemp()
		}
	}
	dir = filepath.Join(dir, "lineal")
	if os.MkdirAll(dir, 0o700) != nil {
		return privateTemp()
	}
	return dir, nil
}

var nameDomain = blob.NewDomain("lineal 1 file name")

// fileName turns any text into a name that every file system takes.
func fileName(text string) string { return nameDomain.Sum([]byte(text)).String()[:32] }
