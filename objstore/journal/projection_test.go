package journal

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"lineal/objstore"
)

// The properties run from one seed unless -rapid.seed names another.
func init() { _ = flag.Set("rapid.seed", "1") }

// A settings log has records "key=value", and "key" to delete. Want is the table
// that they lead to.
type settings struct {
	log  *Log
	at   Position
	path string
	want map[string]string
}

func newSettings(t *testing.T) *settings {
	return &settings{log: New(objstore.NewMemory()), path: filepath.Join(t.TempDir(), "index.db"), want: map[string]string{}}
}

func (s *settings) add(t *testing.T, records ...string) {
	e := &Entry{}
	for _, record := range records {
		e.Records = append(e.Records, []byte(record))
		if key, value, ok := strings.Cut(record, "="); ok {
			s.want[key] = value
		} else {
			delete(s.want, key)
		}
	}
	check(t, s.log.Append(t.Context(), s.at, e))
	s.at = e.Position()
}

func (s *settings) projection() *Projection {
	project := func(_ context.Context, entries []*Entry, _ *Batch) (func(*Tx) error, error) {
		return func(tx *Tx) error {
			for _, e := range entries {
				for _, record := range e.Records {
					if key, value, ok := bytes.Cut(record, []byte("=")); ok {
						tx.Put(string(key), value)
					} else {
						tx.Delete(string(key))
					}
				}
			}
			return nil
		}, nil
	}
	return &Projection{Log: s.log, Path: s.path, Schema: "1", Project: project}
}

// ask fails unless Get, Scan and ScanBack each agree with want.
func (s *settings) ask(ctx context.Context, p *Projection) error {
	var want, gets, scan, back []string
	keys := slices.Sorted(maps.Keys(s.want))
	for _, key := range keys {
		want = append(want, key+"="+s.want[key])
	}
	err := p.View(ctx, func(tx *Tx) error {
		gets, scan, back = nil, nil, nil
		for _, key := range keys {
			gets = append(gets, key+"="+string(tx.Get(key))+string(tx.Get(key+" absent")))
		}
		for key, value := range tx.Scan("") {
			scan = append(scan, string(key)+"="+string(value))
		}
		for key, value := range tx.ScanBack("", "\xff") {
			back = append(back, string(key)+"="+string(value))
		}
		return nil
	})
	if slices.Reverse(back); err == nil && (!slices.Equal(gets, want) || !slices.Equal(scan, want) || !slices.Equal(back, want)) {
		return fmt.Errorf("wrong answers: Scan gave %d pairs and ScanBack %d, of %d", len(scan), len(back), len(want))
	}
	return err
}

func (s *settings) updateAndAsk(ctx context.Context) error {
	p := s.projection()
	if err := p.Update(ctx); err != nil {
		return err
	}
	return s.ask(ctx, p)
}

func manySettings(from, step int) (records []string) {
	for i := from; i < 200; i += step {
		records = append(records, fmt.Sprintf("key %03d=%050d", i, i))
	}
	return records
}

func TestProjectionEqualsAMap(t *testing.T) {
	record := rapid.Custom(func(rt *rapid.T) string {
		return rapid.StringMatching(`[a-d]{1,2}`).Draw(rt, "key") + rapid.SampledFrom([]string{"", "=", "=x", "=" + strings.Repeat("y", 2000)}).Draw(rt, "value")
	})
	rapid.Check(t, func(rt *rapid.T) {
		s := newSettings(t)
		for _, records := range rapid.SliceOfN(rapid.SliceOfN(record, 0, 30), 1, 4).Draw(rt, "entries") {
			s.add(t, records...)
			p := s.projection()
			err := p.Update(t.Context())
			// A rebuild would hide a table that was written wrongly.
			p = s.projection()
			p.Project = func(context.Context, []*Entry, *Batch) (func(*Tx) error, error) { return nil, errors.New("rebuilt") }
			if err := errors.Join(err, s.ask(t.Context(), p)); err != nil {
				rt.Fatal(err)
			}
		}
	})
}

func TestProjectionIsRebuilt(t *testing.T) {
	ctx := t.Context()
	for name, spoil := range map[string]func(s *settings, older []byte) error{
		"missing":           func(s *settings, _ []byte) error { return os.Remove(s.path) },
		"stale":             func(s *settings, older []byte) error { return os.WriteFile(s.path, older, 0o666) },
		"empty":             func(s *settings, _ []byte) error { return os.Truncate(s.path, 0) },
		"cut in its header": func(s *settings, _ []byte) error { return os.Truncate(s.path, 100) },
		"cut in its pages":  func(s *settings, _ []byte) error { return os.Truncate(s.path, int64(5*os.Getpagesize()/2)) },
		"another schema": func(s *settings, _ []byte) error {
			p := s.projection()
			p.Schema, p.Project = "0", func(context.Context, []*Entry, *Batch) (func(*Tx) error, error) {
				return func(tx *Tx) error { tx.Put("old", nil); return nil }, nil
			}
			return p.Update(ctx)
		},
		"another log": func(s *settings, _ []byte) error {
			other := newSettings(t)
			other.path = s.path
			other.add(t, "foreign=1")
			return other.updateAndAsk(ctx)
		},
	} {
		for _, when := range []string{"before Update", "before View"} {
			s := newSettings(t)
			s.add(t, manySettings(0, 2)...)
			check(t, s.updateAndAsk(ctx))
			older, err := os.ReadFile(s.path)
			s.add(t, manySettings(1, 2)...)
			p := s.projection()
			check(t, errors.Join(err, p.Update(ctx), spoil(s, older)))
			if when == "before Update" {
				err = s.updateAndAsk(ctx)
			} else {
				err = s.ask(ctx, p)
			}
			if err != nil {
				t.Errorf("%s %s: %v", name, when, err)
			}
		}
	}
}

func TestProjectionSurvivesFlippedBytes(t *testing.T) {
	s := newSettings(t)
	s.add(t, manySettings(0, 1)...)
	check(t, s.updateAndAsk(t.Context()))
	sound, err := os.ReadFile(s.path)
	check(t, err)
	s.add(t, "key 100=new", "key 007")
	random := rand.New(rand.NewPCG(1, 2))
	for page := range slices.Chunk(sound, os.Getpagesize()) {
		if bytes.Count(page, []byte{0}) == len(page) {
			continue
		}
		// A page begins with its number, type, count of pairs and overflow.
		for _, at := range []int{0, 8, 10, 11, 12, 15, 16, 20, 24, 31, 40, random.IntN(400), random.IntN(2000), random.IntN(len(page))} {
			flip := max(1, page[at]&-page[at])
			page[at] ^= flip
			check(t, os.WriteFile(s.path, sound, 0o666))
			if err := s.updateAndAsk(t.Context()); err != nil {
				t.Errorf("byte %d of page %d: %v", at, page[0], err)
			}
			page[at] ^= flip
		}
	}
}

func TestProjectionsShareAFile(t *testing.T) {
	s := newSettings(t)
	for round := range 4 {
		s.add(t, manySettings(round, 4)...)
		var group sync.WaitGroup
		for range 4 {
			group.Go(func() {
				if err := s.updateAndAsk(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		group.Wait()
	}
}

func TestAQueryThatPanicsCostsOneRebuild(t *testing.T) {
	s := newSettings(t)
	s.add(t, "a=1")
	p, builds := s.projection(), 0
	project := p.Project
	p.Project = func(ctx context.Context, entries []*Entry, b *Batch) (func(*Tx) error, error) {
		builds++
		return project(ctx, entries, b)
	}
	check(t, p.Update(t.Context()))
	err := p.View(t.Context(), func(*Tx) error { panic("a mistake") })
	if check(t, s.ask(t.Context(), p)); builds != 2 || err == nil || !strings.Contains(err.Error(), "a mistake") {
		t.Errorf("%d builds, and the error is %v", builds, err)
	}
}
