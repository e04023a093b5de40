//go:build linux && (amd64 || arm64)

package trace

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"testing"
	"time"
)

func TestRepeatsMakeNoEvents(t *testing.T) {
	s := newSite(t, `touch a`)
	s.play("opens", "5000", "0", "a").expect("read a")
}

func TestMemoryOfRepeatsIsBounded(t *testing.T) {
	s := newSeen()
	s.limit = 100
	for _, op := range []Op{Read, Replace, Remove} {
		for _, name := range numbered("/f%d", 1000) {
			if !s.admit(&Event{Op: op, Place: Place{Path: name, Real: name}}) {
				t.Fatalf("%s %s was taken for a repeat", opNames[op], name)
			} else if n := len(s.admitted) + len(s.changed); n > s.limit+3 {
				t.Fatalf("%d entries", n)
			}
		}
	}
}

// The names are long, so that a few thousand of them fill the backlog.
func TestAFullBacklogHoldsReadersAndLosesNothing(t *testing.T) {
	if testing.Short() {
		t.Skip("moves 80 MB of events")
	}
	const count = 22_000
	s := newSite(t, "")
	misses := 0
	s.also = func(e Event) {
		if e.Op == Miss {
			misses++
		}
		if e.Op != Miss || misses > 1 {
			return
		}
		text, _ := os.ReadFile(s.path("ignored"))
		pid := strings.TrimSpace(string(text))
		// A status counts context switches, so one that stays the same is of a held process.
		for last := status(""); ; time.Sleep(100 * time.Millisecond) {
			now, err := readStatus(pid)
			if err != nil {
				t.Error("the command ran to its end while Handle was busy")
			}
			if err != nil || now == last {
				return
			}
			last = now
		}
	}
	s.sh(fmt.Sprintf(`echo $$ > ignored; exec "$SELF" play opens %d 0 %s#`, count, strings.Repeat(strings.Repeat("x", 249)+"/", 15)))
	if misses != count {
		t.Errorf("%d misses", misses)
	}
}

// BenchmarkOpen gives the time of an open and a close. What tracing adds is the
// difference from the untraced figure.
func BenchmarkOpen(b *testing.B) {
	for _, c := range []struct {
		name, path string
		flags      int
		prepare    bool
	}{
		{name: "repeat", path: "data/train/f"},
		{name: "link", path: "link/train/f"},
		{name: "system", path: "/bin/sh"},
		{name: "new", path: "data/train/#", prepare: true},
		{name: "miss", path: "data/train/#"},
		{name: "create", path: "data/train/#", flags: os.O_CREATE | os.O_WRONLY},
	} {
		for _, how := range []string{"untraced", "traced"} {
			b.Run(c.name+"/"+how, func(b *testing.B) {
				s := newSite(b, `mkdir -p data/train; touch data/train/f; ln -s data link`)
				args := []string{s.self(), "play", "opens", strconv.Itoa(b.N), strconv.Itoa(os.O_CREATE), c.path}
				if c.prepare {
					s.bare(args...)
				}
				args[4] = strconv.Itoa(c.flags)
				if b.ResetTimer(); how == "traced" {
					s.run(args...)
				} else {
					s.bare(args...)
				}
				b.StopTimer()
			})
		}
	}
}
