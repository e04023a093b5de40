package querylog

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"lineal/lineage/sql"
)

// A place is a statement of an entry. Entries are counted over all the files.
type place struct{ Entry, Statement int }

// Fates finds the statements of a server's log that failed or were rolled back. The log
// tells of that only later, so all of it has to be seen before any is believed.
type Fates struct {
	// undone are the statements that took no effect.
	undone map[place]bool
	// ends are the last entries of sessions.
	ends       map[int]bool
	sessions   map[string]*session
	unfinished int
}

type session struct {
	// last is the number of its last entry, and line the server's number for that.
	last, line int
	// pending has begun, and has succeeded if the session goes on with no error.
	pending *sent
	// open is set in a transaction, whose statements are held.
	open, aborted bool
	held          []place
	saves         []savepoint
}

type savepoint struct {
	name string
	held int
}

// NewFates returns those of an empty log.
func NewFates() *Fates {
	return &Fates{undone: map[place]bool{}, ends: map[int]bool{}, sessions: map[string]*session{}}
}

// Add takes the next entry.
func (f *Fates) Add(number int, e Entry) {
	line, _ := strconv.Atoi(e.ID)
	if s := f.sessions[e.Session]; s != nil && e.Server && line < s.line {
		f.end(e.Session) // the files overlap, and the session is told again
	}
	s := f.sessions[e.Session]
	if s == nil {
		s = &session{}
		f.sessions[strings.Clone(e.Session)] = s // it is a part of the whole record
	}
	if s.last, s.line = number, line; !e.Server {
		return
	}
	// A text that cannot be parsed is not logged before its error.
	if e.Kind == Failed && s.pending != nil && (e.Text == "" || xxh3.HashString(e.Text) == s.pending.hash) {
		f.fail(s)
	}
	f.settle(s)
	switch e.Kind {
	case Began:
		s.pending = send(number, e.Text)
	case Succeeded:
		s.pending = send(number, e.Text)
		f.settle(s)
	case Failed:
		s.aborted = s.open
	case Ended:
		f.rollBack(s, 0)
		f.end(e.Session)
	}
}

// Finish takes the last statement of each session to have succeeded, and a transaction that
// has not ended to be undone. It returns how many statements those had.
func (f *Fates) Finish() (unfinished int) {
	for id := range f.sessions {
		f.end(id)
	}
	return f.unfinished
}

func (f *Fates) end(id string) {
	s := f.sessions[id]
	f.settle(s)
	f.unfinished += len(s.held)
	f.rollBack(s, 0)
	f.ends[s.last] = true
	delete(f.sessions, id)
}

// Ends reports whether an entry is the last of its session.
func (f *Fates) Ends(number int) bool { return f.ends[number] }

// fail undoes all of the pending text, since the log does not say which part failed.
func (f *Fates) fail(s *session) {
	for i, step := range s.pending.steps {
		f.undone[place{s.pending.number, i}], s.open = true, s.open || step.verb == "begin"
	}
	s.pending = nil
}

func (f *Fates) settle(s *session) {
	if s.pending == nil {
		return
	}
	for i, step := range s.pending.steps {
		verb, name := step.verb, step.name
		// An aborted transaction takes nothing else, so the failure must have ended it, as
		// that of a COMMIT does.
		if s.aborted && (verb == "" || verb == "begin") {
			f.rollBack(s, 0)
			s.open, s.aborted, s.saves = false, false, nil
		}
		switch verb {
		case "begin":
			s.open = true
		case "commit", "rollback":
			if verb == "rollback" || s.aborted {
				f.rollBack(s, 0)
			}
			s.open, s.aborted, s.held, s.saves = name == "chain", false, nil, nil
		case "savepoint":
			s.saves = append(s.saves, savepoint{name, len(s.held)})
		case "release", "rollback to":
			f.unwind(s, verb, name)
		default:
			if s.open {
				s.held = append(s.held, place{s.pending.number, i})
			}
		}
	}
	s.pending = nil
}

func (f *Fates) unwind(s *session, verb, name string) {
	for i, save := range slices.Backward(s.saves) {
		if save.name != name {
			continue
		}
		if s.saves = s.saves[:i]; verb == "rollback to" {
			f.rollBack(s, save.held)
			s.saves, s.aborted = append(s.saves, save), false
		}
		return
	}
}

func (f *Fates) rollBack(s *session, keep int) {
	for _, p := range s.held[keep:] {
		f.undone[p] = true
	}
	s.held = s.held[:keep]
}

// Statements returns the texts of an entry that took effect, each with its place in it.
func (f *Fates) Statements(number int, e Entry) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		if !e.Server {
			yield(0, e.Text)
			return
		} else if e.Kind != Began && e.Kind != Succeeded {
			return
		}
		for i, text := range sql.Split(e.Text, sql.Postgres) {
			if !f.undone[place{number, i}] && !yield(i, text) {
				return
			}
		}
	}
}
