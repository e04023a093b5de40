// Package scan reads a file or folder on disk: it walks, reads, hashes and
// stores in parallel, and reports what it finds in the order of a tree walk.
// Its memory grows only with the names in one folder. Start at [Walk].
package scan

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/chunk"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/disk"
	"lineal/snapshot/internal/statcache"
	"lineal/snapshot/internal/tree"
)

// Options say what to scan and where it goes. The zero value hashes everything.
type Options struct {
	Filter Filter
	// Writer, if set, is given every file that it does not hold.
	Writer *content.Writer
	// Page, if set, is given each page of a Tree in the Writer's place.
	Page func(blob.Key, []byte) error
	// Cache is the path of the stat cache, if any.
	Cache string
	// Now tells the time by the clock of the scanned file system.
	Now func() time.Time
	// Progress is told of the bytes read, on any goroutine.
	Progress func(int64)
	// Sizes and Workers have defaults, and change no id.
	Sizes   chunk.Sizes
	Workers int
}

// A Skip says why an item is no part of the snapshot.
type Skip uint8

// The reasons to skip an item.
const (
	Included Skip = iota
	// Ignored is by the filter. Nothing under such a folder is reported.
	Ignored
	// Special is a FIFO, socket or device.
	Special
	// Temporary is what a restore has not finished.
	Temporary
	vanished
)

// An Item is something that a scan found. A folder's node has only its Type.
type Item struct {
	tree.Item
	// Stat has only its Kind, except for a regular file that is included.
	Stat disk.Stat
	Skip Skip
	// Read is set for a file that the stat cache could not answer for.
	Read bool
	// Settled is set if Stat will show any later change of the file.
	Settled bool

	name string
}

// A ChangingError reports a file that changed each time it was read.
type ChangingError struct {
	Path string
}

func (e *ChangingError) Error() string {
	return fmt.Sprintf("%s keeps changing while it is read", e.Path)
}

// A batch is a run of items of one folder, which one worker fills in.
type batch struct {
	dir   *disk.Dir
	items []Item
	done  chan struct{}
	// last is set on the batch after which dir is no longer needed.
	last bool
}

const batchItems = 128

type scanner struct {
	Options
	cache   *statcache.Cache
	work    chan *batch
	ordered chan *batch
	// spare has the emptied items of full batches, for the walk to fill again.
	spare chan []Item
	// dirs are those still open.
	dirs sync.Map
	long longFiles
}

// Walk calls found with root, as the path "", and with everything under it. A
// link at root itself is followed, and no other. The item is valid for the call.
func Walk(ctx context.Context, root string, opts Options, found func(*Item) error) error {
	root, err := filepath.EvalSymlinks(root)
	if err != nil {
		return err
	}
	s := newScanner(opts)
	defer s.cache.Close()
	defer s.dirs.Range(func(dir, _ any) bool { _ = dir.(*disk.Dir).Close(); return true })

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error {
		defer close(s.work)
		defer close(s.ordered)
		return s.walkRoot(ctx, root)
	})
	for range s.Workers {
		group.Go(func() error { return s.read(ctx) })
	}
	group.Go(func() error { return s.report(ctx, found) })
	if err := group.Wait(); err != nil {
		return err
	}
	s.cache.Save()
	return nil
}

func newScanner(opts Options) *scanner {
	if opts.Workers == 0 {
		opts.Workers = min(max(runtime.GOMAXPROCS(0), 4), 16) // some always wait for the disk
	}
	if opts.Sizes == (chunk.Sizes{}) {
		opts.Sizes = chunk.Default
	}
	if opts.Now == nil {
		opts.Now = time.Now
	}
	if opts.Progress == nil {
		opts.Progress = func(int64) {}
	}
	s := &scanner{Options: opts, cache: statcache.Open(opts.Cache)}
	s.work, s.ordered = make(chan *batch, 4*opts.Workers), make(chan *batch, 4*opts.Workers)
	s.spare = make(chan []Item, cap(s.ordered))
	s.long.init(opts.Workers + 2)
	return s
}

func (s *scanner) send(ctx context.Context, b *batch) error {
	b.done = make(chan struct{})
	for _, queue := range [...]chan *batch{s.ordered, s.work} {
		select {
		case queue <- b:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func (s *scanner) report(ctx context.Context, found func(*Item) error) error {
	for b := range s.ordered {
		select {
		case <-b.done:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
		for i := range b.items {
			item := &b.items[i]
			if item.Skip == vanished {
				continue
			}
			if item.Settled {
				s.cache.Add(statcache.Entry{Path: item.Path, Stat: item.Stat, ID: item.ID})
			}
			if err := found(item); err != nil {
				return err
			}
		}
		s.recycle(b.items)
		if b.last {
			s.dirs.Delete(b.dir)
			_ = b.dir.Close()
		}
	}
	return context.Cause(ctx)
}

func (s *scanner) recycle(items []Item) {
	if cap(items) == batchItems {
		select {
		case s.spare <- items[:0]:
		default:
		}
	}
}

// room returns an empty list for the next batch of a folder that has count more names.
func (s *scanner) room(count int) []Item {
	select {
	case items := <-s.spare:
		return items
	default:
		return make([]Item, 0, min(batchItems, count))
	}
}

// ErrNotData reports a root that is neither a file nor a folder.
var ErrNotData = errors.New("is neither a file nor a folder")

// Tree returns the node of root, and stores it if there is a Writer. It shows
// each item to seen.
func Tree(ctx context.Context, root string, opts Options, seen func(*Item) error) (tree.Node, error) {
	put := func(blob.Key, []byte) error { return nil }
	if opts.Page != nil {
		put = opts.Page
	} else if opts.Writer != nil {
		put = opts.Writer.PutMetadata
	}
	var top tree.Node
	builder := tree.NewBuilder(put)
	err := Walk(ctx, root, opts, func(item *Item) error {
		switch err := seen(item); {
		case err != nil:
			return err
		case item.Path == "" && item.Skip != Included:
			return fmt.Errorf("%s %w", root, ErrNotData)
		case item.Path == "":
			top = item.Node
		case item.Skip == Included:
			return builder.Add(item.Path, item.Node)
		}
		return nil
	})
	if err != nil || top.Type != tree.Folder {
		return top, err
	}
	return builder.Finish()
}
