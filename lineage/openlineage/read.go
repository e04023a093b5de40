// Package openlineage turns OpenLineage events into facts, and facts into events. It
// accepts leniently and emits strictly. Start at [Reader], [Encode] or [Sender].
package openlineage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"

	"lineal/lineage"
)

// A Fault is an event that was refused, or a part of one that was passed over.
type Fault struct {
	File string `json:"file"`
	// Line is where the event begins, and Index how many came before it in its file.
	Line   int    `json:"line"`
	Index  int    `json:"-"`
	Reason string `json:"reason"`
}

func (f Fault) String() string { return fmt.Sprintf("%s:%d: %s", f.File, f.Line, f.Reason) }

// A Reader reads events as JSON Lines, as an array or one after another, in UTF-8 or
// UTF-16. It goes on after a bad event. An output whose columns an event does not state gets
// those that the event's SQL shows.
type Reader struct {
	// Env is the environment of the runs that state none.
	Env string
	// Reject is given each event that is refused, and Warn each facet that is passed over.
	// Either may be nil.
	Reject, Warn func(Fault)
}

// Events yields the events of a stream, which faults call by name. An error ends it.
func (r *Reader) Events(name string, in io.Reader) iter.Seq2[lineage.Event, error] {
	return func(yield func(lineage.Event, error) bool) {
		text, err := asText(in)
		s := &splitter{in: text, line: 1}
		index := 0
		tell := func(to func(Fault), line int, reason error) {
			if to != nil {
				to(Fault{name, line, index, reason.Error()})
			}
		}
		for ; err == nil; index++ {
			var p piece
			if p, err = s.next(); err != nil {
				break
			}
			var fact *lineage.Fact
			var skipped []error
			if p.fault == nil {
				fact, skipped, p.fault = parse(p.text, r.Env)
			}
			if p.fault != nil {
				tell(r.Reject, p.line, p.fault)
				continue
			}
			for _, reason := range skipped {
				tell(r.Warn, p.line, reason)
			}
			if addColumns(fact); !yield(lineage.Event{Fact: fact, Body: oneLine(p.text)}, nil) {
				return
			}
		}
		if damaged, ok := errors.AsType[damagedError](err); ok {
			tell(r.Reject, s.line, damaged)
		} else if !errors.Is(err, io.EOF) {
			yield(lineage.Event{}, fmt.Errorf("read %s: %w", name, err))
		}
	}
}

// oneLine copies valid JSON, in which a line can end only between tokens.
func oneLine(text []byte) []byte {
	line := make([]byte, 0, len(text))
	for part := range bytes.Lines(text) {
		line = append(line, bytes.Trim(part, " \t\r\n")...)
	}
	return line
}
