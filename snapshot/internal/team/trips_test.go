package team

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"lineal/objstore"
	"lineal/objstore/storetest"
	"lineal/snapshot"
)

func TestCloneAsksForNothingTwice(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	tm.founder().share(sample(1))
	b, asked := tm.clone(origin), map[string]bool{}
	for _, op := range b.calls {
		if op.Verb == "get" && asked[op.Key] {
			t.Errorf("asked again for %s", op.Key)
		}
		asked[op.Key] = true
	}
}

func TestCloneFetchesItsTablesTogether(t *testing.T) {
	t.Parallel()
	const count = 3
	tm := newTeam(t)
	a, b := tm.founder(), tm.outsider()
	a.share(sample(1))
	a.appendEntries(count - 1)
	var asked atomic.Int32
	together := make(chan struct{})
	b.intercept(func(_ context.Context, op storetest.Op, do func() error) error {
		if !strings.HasPrefix(op.Key, tables) {
			return do()
		}
		if asked.Add(1) == count {
			close(together)
		}
		select {
		case <-together:
			return do()
		case <-time.After(time.Minute):
			t.Errorf("%s was asked for alone", op.Key)
			return errors.New("alone")
		}
	})
	check(t, must(snapshot.Clone(t.Context(), origin, b.dir, b.opts))(t).Close())
}

// The push is just long enough to save its progress as its last packs go up.
func TestLonePushLosesNoSlotToItself(t *testing.T) {
	t.Parallel()
	tm := newTeam(t)
	a := tm.founder()
	a.commit(files{"large": noise(1, 78<<20)})
	a.intercept(func(_ context.Context, op storetest.Op, do func() error) error {
		if op.Verb == "put" && strings.HasPrefix(op.Key, tables) {
			time.Sleep(100 * time.Millisecond) // for the push to reach its end during a save
		}
		err := do()
		if errors.Is(err, objstore.ErrConflict) && strings.HasPrefix(op.Key, entries) {
			t.Errorf("%s was written twice", op.Key)
		}
		return err
	})
	a.push()
}
