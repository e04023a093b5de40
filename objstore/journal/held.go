package journal

import (
	"context"
	"os"
	"runtime/debug"
	"sync"

	"go.etcd.io/bbolt"
)

// held is a file that stays open. Transactions share the lock.
type held struct {
	sync.RWMutex
	db   *bbolt.DB
	file *os.File
	// opening is shared by readers until they have read their meta page. The second
	// commit after a reader began overwrites that page, so each writer waits for them.
	opening sync.RWMutex
}

// Hold keeps the file open from its first use until release is called, which spares
// each query the cost of mapping it. No other process may use the file meanwhile.
// Call it before any other method.
func (p *Projection) Hold() (release func()) {
	p.held = &held{}
	return func() { p.held.shut()() }
}

// shut closes the file, if one is held, and keeps it closed until done is called.
func (h *held) shut() (done func()) {
	if h == nil {
		return func() {}
	}
	if h.Lock(); h.db != nil {
		_ = h.db.Close() // every change is on disk already
		h.db = nil
	}
	return h.Unlock
}

func (p *Projection) transactHeld(ctx context.Context, mode access, fn func(*Tx) error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if r := recover(); r != nil {
			err = p.broken(r)
		}
	}()
	for p.held.RLock(); p.held.db == nil; p.held.RLock() {
		p.held.RUnlock()
		if err := p.openHeld(ctx); err != nil {
			return err
		}
	}
	defer p.held.RUnlock()
	opened := func() { p.held.opening.Lock(); defer p.held.opening.Unlock() }
	if mode == readOnly {
		p.held.opening.RLock()
		opened = sync.OnceFunc(p.held.opening.RUnlock)
		defer opened()
	}
	return p.run(p.held.db, p.held.file, mode, opened, fn)
}

// openHeld first lets an ordinary transaction make or check the file.
func (p *Projection) openHeld(ctx context.Context) (err error) {
	p.held.Lock()
	defer p.held.Unlock()
	if p.held.db != nil {
		return nil
	}
	once := &Projection{Path: p.Path, Schema: p.Schema}
	if err := once.transact(ctx, readWrite, func(*Tx) error { return nil }); err != nil {
		return err
	}
	if p.held.db, err = p.open(ctx, readWrite, &p.held.file); err == nil {
		go readThrough(p.held.file)
	}
	return err
}

// readThrough brings a file into the system's cache, and ends early if it is closed. One
// pass costs less than the scattered reads of the first few hundred queries would.
func readThrough(file *os.File) {
	const most = 4 << 30
	room := make([]byte, 256<<10)
	for at := int64(0); at < most; at += int64(len(room)) {
		if _, err := file.ReadAt(room, at); err != nil {
			return
		}
	}
}
