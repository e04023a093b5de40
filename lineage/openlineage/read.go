// Package openlineage turns OpenLineage events into facts, and facts into events. It
// accepts leniently and emits strictly. Start at [Reader], [Encode] or [Sender].
package openlineage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
// UTF-16. It goes on after a bad event.
type Reader struct {
	// Env is the environment of the runs that state none.
	Env string
	// Reject is given each event that is refused, and Warn each facet that is passed over.
	// Either may be nil.
	Reject, Warn func(Fault)
	// Skip, if set, is given each file in a folder that is not named as events are.
	Skip func(path string)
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
			if !yield(lineage.Event{Fact: fact, Body: oneLine(p.text)}, nil) {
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

// Paths yields the events of files, gzipped or not, of "-" for stdin, and of the files under folders
// that are named as JSON is or have no extension. It passes over hidden ones.
func (r *Reader) Paths(paths []string, stdin io.Reader) iter.Seq2[lineage.Event, error] {
	return func(yield func(lineage.Event, error) bool) {
		files, err := r.list(paths)
		if err != nil {
			yield(lineage.Event{}, err)
			return
		}
		for _, path := range files {
			if !r.file(path, stdin, yield) {
				return
			}
		}
	}
}

func (r *Reader) file(path string, in io.Reader, yield func(lineage.Event, error) bool) bool {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			yield(lineage.Event{}, err)
			return false
		}
		defer file.Close()
		in = file
	}
	for e, err := range r.Events(path, Unpack(in)) {
		if !yield(e, err) || err != nil {
			return false
		}
	}
	return true
}

// list finds every file first, so that a wrong path stores nothing.
func (r *Reader) list(paths []string) (files []string, err error) {
	for _, root := range paths {
		if info, err := os.Stat(root); root == "-" || err == nil && !info.IsDir() {
			files = append(files, root)
			continue
		} else if err != nil {
			return nil, err
		}
		before, top := len(files), root+string(filepath.Separator)
		err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || path == top {
				return err
			}
			hidden := strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX"
			if hidden && entry.IsDir() {
				return fs.SkipDir
			}
			// A log that was rotated ends in a number or a date.
			name := strings.TrimRight(strings.TrimSuffix(strings.ToLower(entry.Name()), ".gz"), "0123456789.-_")
			switch {
			case hidden || entry.IsDir():
			case slices.Contains([]string{"", ".json", ".jsonl", ".ndjson", ".log"}, filepath.Ext(name)):
				files = append(files, path)
			case r.Skip != nil:
				r.Skip(path)
			}
			return nil
		})
		if err == nil && len(files) == before {
			err = fmt.Errorf("%s has no .json, .jsonl, .ndjson or .log file; name the files themselves", root)
		}
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
