package journal

import (
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"sync"

	"go.etcd.io/bbolt"
)

// held is a file that stays open. Transactions share the lock.
type held struct {
	sync.RWMutex
	db *bbolt.DB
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
			err = fmt.Errorf("%w: %s: %v", errBroken, p.Path, r)
		}
	}()
	for p.held.RLock(); p.held.db == nil; p.held.RLock() {
		p.held.RUnlock()
		if err := p.openHeld(ctx); err != nil {
			return err
		}
	}
	defer p.held.RUnlock()
	run := p.held.db.Update
	if mode == readOnly {
		run = p.held.db.View
	}
	return run(func(btx *bbolt.Tx) error { return p.within(btx, fn) })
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
	p.held.db, err = p.open(ctx, readWrite, new(*os.File))
	return err
}
