package team

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"
	"testing/cryptotest"
	"time"

	"lineal/objstore"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

var (
	schedules = flag.Int("schedules", 0, "how many schedules TestSimulation runs (default 300, or 30 with -short)")
	firstSeed = flag.Uint64("seed", 1, "the seed of the first schedule")
)

// TestSimulation runs seeded schedules, in each of which a few clients commit,
// push, pull, merge, expire, erase and clean up at once, on stores that fail. Then all
// that was acknowledged, and that nobody expired or erased, must restore exactly,
// and what was erased must be in no store.
func TestSimulation(t *testing.T) {
	count := *schedules
	if count == 0 {
		if count = 300; testing.Short() {
			count = 30
		}
	}
	defer debug.SetGCPercent(debug.SetGCPercent(1000))
	dir, outcomes := fastTempDir(t), map[string]int{}
	for i := range count {
		seed := *firstSeed + uint64(i)
		cryptotest.SetGlobalRandom(t, seed) // the names of packs decide the order of some reads
		w := newWorld(t.Context(), filepath.Join(dir, "world"), seed, outcomes)
		if err := w.play(); err != nil {
			t.Fatalf("%s\nschedule %d failed (-seed %d -schedules 1): %v", strings.Join(w.trace, "\n"), i+1, seed, err)
		}
		check(t, os.RemoveAll(w.dir))
		if (i+1)%1000 == 0 {
			t.Logf("%s: %d schedules passed", time.Now().Format(time.TimeOnly), i+1)
		}
	}
	t.Log(outcomes)
	for _, a := range actions {
		if count >= 100 && outcomes[a.name+" done"] == 0 {
			t.Errorf("no %s ever succeeded", a.name)
		}
	}
}

// A world is the stores, the workspaces and the model of one schedule.
type world struct {
	scheduler
	model
	ctx    context.Context
	dir    string
	remote objstore.Store
	desks  []*desk
	ticks  atomic.Int64
	// long is set in a few schedules, which go on until there are checkpoints.
	long bool
	// outcomes counts what became of each kind of command.
	outcomes map[string]int
	failure  error
}

// A desk is a workspace.
type desk struct {
	dir string
	// store is nil for a real folder, which is mapped into memory and never fails.
	store objstore.Store
	// year is its clock's, far behind the store's or far ahead.
	year int
	// made are the versions whose commits here were acknowledged.
	made []snapshot.ID
}

func newWorld(ctx context.Context, dir string, seed uint64, outcomes map[string]int) *world {
	return &world{
		scheduler: scheduler{rand: rand.New(rand.NewPCG(seed, 0))}, model: newModel(),
		ctx: ctx, dir: dir, remote: objstore.NewMemory(), outcomes: outcomes, long: seed%40 == 0,
	}
}

// A process runs commands at a desk.
type process struct {
	*world
	*client
	desk *desk
	// choices is apart from the scheduler's, so that a script outlives a change of order.
	choices *rand.Rand
}

func pick[T any](r *rand.Rand, options ...T) T { return options[r.IntN(len(options))] }

func (w *world) newDesk(name string) (*process, error) {
	d := &desk{dir: filepath.Join(w.dir, name), year: pick(w.rand, 1990, 2150)}
	if w.rand.IntN(5) > 0 {
		d.store = objstore.NewMemory()
	}
	return w.newProcess(name, d), os.MkdirAll(filepath.Join(d.dir, ".lineal", "store"), 0o777)
}

func (w *world) newProcess(name string, d *desk) *process {
	c := &client{scheduler: &w.scheduler, name: name, wake: make(chan struct{}, 1)}
	return &process{w, c, d, rand.New(rand.NewPCG(w.rand.Uint64(), 0))}
}

func (p *process) options() snapshot.Options {
	return snapshot.Options{
		MatchRows: table.MatchRows,
		Cache:     filepath.Join(p.dir, "cache"),
		Now: func() time.Time {
			if p.desk.store == nil { // the only place to hold up a writer to a real folder
				p.calling.Lock()
				defer p.calling.Unlock()
				p.step(0.5)
			}
			return time.Date(p.desk.year, 1, 1, 0, int(p.ticks.Add(1)), 0, 0, time.UTC)
		},
		OpenStore: func(ctx context.Context, location string) (objstore.Store, error) {
			if location == origin {
				return p.reach("origin", p.remote), nil
			}
			if p.desk.store == nil {
				return objstore.Open(ctx, location)
			}
			return p.reach("own", p.desk.store), nil
		},
	}
}

// play sets the scene with no faults, runs the scripts with them, and judges.
func (w *world) play() error {
	scripts := map[*client]func(){}
	for i := range pick(w.rand, 2, 2, 2, 2, 2, 3, 3, 4) {
		user, err := w.newDesk(string(rune('A' + i)))
		if err == nil {
			err = user.arrive(i == 0)
		}
		if err != nil {
			return fmt.Errorf("before any fault: %w", err)
		}
		w.desks = append(w.desks, user.desk)
		scripts[user.client] = func() { user.script(actions) }
	}
	// The founder may get ahead, so that another's commit diverges; or far enough
	// that index tables are about to be merged.
	ahead := pick(w.rand, 0, 0, 1)
	if w.long {
		ahead = 8
	}
	for range ahead {
		if err := w.newProcess("A", w.desks[0]).perform(commitAndPush); err != nil {
			return err
		}
	}
	// A second process in one workspace leaves the files to the first.
	janitor := w.newProcess("a", w.desks[0])
	scripts[janitor.client] = func() { janitor.script(chores) }

	w.faults, w.switches = pick(w.rand, 0, 0.05, 0.2), pick(w.rand, 0.2, 0.5, 1)
	faulty := w.faults > 0
	if w.run(scripts); w.failure != nil {
		return w.failure
	}
	return w.judge(faulty)
}

func (p *process) script(from []action) {
	commands := 1 + p.choices.IntN(3)
	if p.long {
		commands *= 3
	}
	for range commands {
		if err := p.perform(pick(p.choices, from...)); err != nil {
			p.failure = errors.Join(p.failure, err)
			return
		}
	}
}

// perform runs one command, and returns an error that nothing excuses.
func (p *process) perform(a action) error {
	p.hurt, p.dead = false, false
	p.client.logf("%s: %s", p.name, a.name)
	ws, err := snapshot.Find(p.ctx, p.desk.dir, p.options())
	if err == nil {
		err = errors.Join(a.do(p, ws), ws.Close())
	}
	p.client.logf("%s: %s ends: %v", p.name, a.name, err)
	switch {
	case err == nil:
		p.outcomes[a.name+" done"]++
	case p.hurt:
		p.outcomes["broken by a fault"]++
	case p.excuses(err):
		p.outcomes["refused"]++
	default:
		return fmt.Errorf("%s: %s failed with no fault: %w", p.name, a.name, err)
	}
	return nil
}
