package journal

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
)

// deepSetting has a long key, so that a few hundred make a tree of four levels.
func deepSetting(i int) string { return fmt.Sprintf("%04d%s", i, strings.Repeat("k", 400)) }

const deepSettings = 300

// newDeepSettings returns settings whose file has a deep tree and free pages.
func newDeepSettings(t *testing.T) (s *settings, file []byte) {
	s = newSettings(t)
	for _, step := range []int{1, 7} {
		var records []string
		for i := 0; i < deepSettings; i += step {
			records = append(records, fmt.Sprint(deepSetting(i), "=", step))
		}
		s.add(t, records...)
		check(t, s.projection().Update(t.Context()))
	}
	file, err := os.ReadFile(s.path)
	check(t, err)
	return s, file
}

// counted returns a projection, and the count of entries that it has taken in.
func (s *settings) counted() (*Projection, *int) {
	p, taken := s.projection(), new(int)
	project := p.Project
	p.Project = func(ctx context.Context, entries []*Entry, b *Batch) (func(*Tx) error, error) {
		*taken += len(entries)
		return project(ctx, entries, b)
	}
	return p, taken
}

func TestProjectionTouchesOnlyThePagesOnItsWay(t *testing.T) {
	s, file := newDeepSettings(t)
	wiped := 0
	for p := range slices.Chunk(file, os.Getpagesize()) {
		if page(p).kind() == leafPage && bytes.Contains(p, []byte(deepSetting(150))) {
			clear(p)
			wiped++
		}
	}
	check(t, os.WriteFile(s.path, file, 0o666))
	s.add(t, deepSetting(10)+"=new", deepSetting(11))
	p, taken := s.counted()
	if check(t, p.Update(t.Context())); wiped == 0 || *taken != 1 {
		t.Fatalf("with %d distant pages wiped, an update took in %d entries", wiped, *taken)
	}
	if check(t, s.ask(t.Context(), p)); *taken != 4 {
		t.Fatalf("after a read of a wiped page, %d entries have been taken in", *taken)
	}
}

func TestProjectionShrinksWithNoRebuild(t *testing.T) {
	s, _ := newDeepSettings(t)
	for some := range slices.Chunk(rand.New(rand.NewPCG(1, 2)).Perm(deepSettings), 30) {
		var records []string
		for _, i := range some {
			records = append(records, deepSetting(i))
		}
		s.add(t, records...)
		p, taken := s.counted()
		check(t, p.Update(t.Context()))
		if check(t, s.ask(t.Context(), p)); *taken != 1 {
			t.Fatalf("took in %d entries", *taken)
		}
	}
}

// Each of these would make bbolt itself overflow its stack, exhaust memory, write
// far past the file, or give an old value.
func TestProjectionSurvivesDamagedStructure(t *testing.T) {
	s, sound := newDeepSettings(t)
	// Thinning out a stretch makes bbolt join pages to neighbours that no key leads to.
	var thinned []string
	for i := 100; i < 160; i++ {
		if i%20 != 0 {
			thinned = append(thinned, deepSetting(i))
		}
	}
	s.add(t, thinned...)
	size, order := os.Getpagesize(), binary.NativeEndian
	random := rand.New(rand.NewPCG(1, 2))
	anyPage := func() uint64 { return random.Uint64N(uint64(len(sound) / size / 2)) }
	const item = pageHeaderSize
	for name, damage := range map[string]struct {
		kind  uint16
		apply func(page)
	}{
		"a cycle":           {branchPage, func(p page) { copy(p[item+8:item+16], p) }},
		"another child":     {branchPage, func(p page) { order.PutUint64(p[item+itemSize+8:], anyPage()) }},
		"a greater key":     {branchPage, func(p page) { p.key(1)[3]++ }},
		"a long branch":     {branchPage, func(p page) { p[15] = 0x7f }},
		"a long leaf":       {leafPage, func(p page) { p[15] = 0x7f }},
		"a long value":      {leafPage, func(p page) { order.PutUint32(p[item+12:], 1<<30) }},
		"a long freelist":   {freelistPage, func(p page) { order.PutUint16(p[10:], longFreelist); order.PutUint64(p[item:], 1<<36) }},
		"a far free page":   {freelistPage, func(p page) { order.PutUint64(p[item:], 1<<40) }},
		"a live page freed": {freelistPage, func(p page) { order.PutUint64(p[item:], order.Uint64(p[item+8:])-1) }},
	} {
		for id := 2; id < len(sound)/size; id++ {
			// Leaves are many, so only those around the stretch are tried.
			p := page(sound[id*size:][:size])
			if p.kind() != damage.kind || p.kind() == leafPage && (string(p.key(0)) < "0092" || string(p.key(0)) > "0168") {
				continue
			}
			file := bytes.Clone(sound)
			damage.apply(file[id*size:][:size])
			check(t, os.WriteFile(s.path, file, 0o666))
			if err := s.updateAndAsk(t.Context()); err != nil {
				t.Errorf("%s in page %d: %v", name, id, err)
			}
		}
	}
}

func TestDamageMetByTakeLeavesNoLock(t *testing.T) {
	s, file := newDeepSettings(t)
	for p := range slices.Chunk(file, os.Getpagesize()) {
		if page(p).kind() == leafPage && bytes.Contains(p, []byte(deepSetting(150))) {
			clear(p)
		}
	}
	check(t, os.WriteFile(s.path, file, 0o666))
	s.add(t, deepSetting(150)+"=new")
	p := s.projection()
	e, err := p.Log.Entry(t.Context(), 3)
	check(t, err)
	if err := p.Take(t.Context(), e); !errors.Is(err, errBroken) {
		t.Fatalf("Take over a wiped page gave %v", err)
	}
	// With its context ended, a transaction fails instead of waiting for a lock.
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	check(t, p.transact(ended, readWrite, func(*Tx) error { return nil }))
	check(t, s.updateAndAsk(t.Context()))
}
