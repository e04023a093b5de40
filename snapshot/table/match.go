package table

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/zeebo/blake3"

	"lineal/snapshot"
)

// Reading returns the options as a [snapshot.RowOptions] takes them.
func (o Options) Reading() json.RawMessage {
	if o.IsZero() {
		return nil
	}
	reading, _ := json.Marshal(o)
	return reading
}

// MatchRows is the [snapshot.RowFinder] for tables. One history may be written in several
// ways, so a file in which the query's reading finds nothing is read again with all detected.
func MatchRows(ctx context.Context, repo *snapshot.Repository, q snapshot.RowQuery) (snapshot.FoundRows, error) {
	if q.Reading == nil {
		return matchAs(ctx, repo, q, Options{})
	}
	var opts Options
	if err := json.Unmarshal(q.Reading, &opts); err != nil {
		return snapshot.FoundRows{}, fmt.Errorf("an erasure says how to read %s, but not in a known way: %w", q.File, err)
	}
	asked, err := matchAs(ctx, repo, q, opts)
	if err != nil || len(asked.Numbers)+len(asked.Doubts) > 0 {
		return asked, err
	}
	detected, err := matchAs(ctx, repo, q, Options{})
	if detected.Unsearched != "" {
		return asked, err
	}
	detected.Near = append(asked.Near, detected.Near...)
	return detected, err
}

func matchAs(ctx context.Context, repo *snapshot.Repository, q snapshot.RowQuery, opts Options) (found snapshot.FoundRows, err error) {
	source := OnDisk(snapshot.Source{Path: q.Path}, "")
	if q.Path == "" {
		source = Stored(repo, q.File)
		if name := path.Base(q.File.Path); q.File.Path != "" && opts.Format == "" && formatByName(name) == 0 && !strings.HasPrefix(name, "part-") {
			return snapshot.FoundRows{Unsearched: q.File.String() + " is not named as a table"}, nil
		}
	}
	t, err := Open(ctx, source, opts)
	if err == nil && len(t.Columns()) > 0 {
		found, err = t.match(ctx, q)
	}
	if fault, malformed := errors.AsType[*Error](err); malformed {
		return snapshot.FoundRows{Unsearched: strings.TrimSuffix(fault.Error()+"; "+fault.Next, "; ")}, nil
	} else if errors.Is(err, ErrNoColumn) {
		return snapshot.FoundRows{Unsearched: err.Error()}, nil
	}
	// The table is opened again so that a long history does not stay in memory.
	numbers := found.Numbers
	found.WriteWithout = func(ctx context.Context, w io.Writer) error {
		t, err := Open(ctx, source, opts)
		if err != nil {
			return err
		}
		parts, err := t.Parts(ctx)
		if err != nil {
			return err
		}
		if t.formats == parquetFile && q.Path == "" {
			return t.writeChecked(ctx, w, parts[0], numbers)
		}
		return t.writeWithout(ctx, w, parts[0], numbers)
	}
	return found, err
}

// match searches a table of one part.
func (t *Table) match(ctx context.Context, q snapshot.RowQuery) (found snapshot.FoundRows, err error) {
	keys, err := t.Select(q.Columns...)
	if err != nil {
		return found, err
	}
	p, columns := t.parts[0], keys
	var mu sync.Mutex
	// doubt notes a row of several lines that is to go, or that may have swallowed one which is.
	doubt := func(lines snapshot.Lines, values [][]byte, goes bool) {
		if text, ok := p.swallowed(values); ok && (goes || p.hasKey(text, keys, q.Match)) {
			mu.Lock()
			defer mu.Unlock()
			found.Doubts = append(found.Doubts, snapshot.Doubt{Lines: lines, Digest: blake3.Sum256(strconv.AppendBool(text, goes))})
		}
	}
	if p.format == csv {
		all, _ := t.Select()
		columns = slices.Concat(keys, all)
		var names [][]byte
		for _, name := range t.Columns() {
			names = append(names, []byte(name))
		}
		breaks := int64(strings.Count(strings.Join(t.Columns(), ""), string(p.eol)))
		doubt(snapshot.Lines{First: p.skipped - breaks, Last: p.skipped}, names, false)
	}
	err = t.Scan(ctx, columns, func(b *Batch) error {
		values := make([][]byte, len(columns))
		for row := range b.Len {
			var lines snapshot.Lines
			if p.format != parquetFile {
				lines = snapshot.Lines{First: b.lines[row].first, Last: b.lines[row].last}
			}
			for i := 0; i < len(keys) || i < len(columns) && lines.Last > lines.First; i++ {
				values[i] = b.Value(row, i).Text
			}
			likeness := q.Match(values[:len(keys)])
			if likeness == snapshot.NearKey {
				mu.Lock()
				found.Near = snapshot.AddNearKey(found.Near, len(keys), func(i int) []byte { return values[i] })
				mu.Unlock()
			}
			goes := likeness == snapshot.SameKey
			if lines.Last > lines.First {
				doubt(lines, values[len(keys):], goes)
			}
			if goes {
				mu.Lock()
				if found.Numbers = append(found.Numbers, b.First+int64(row)); p.format != parquetFile {
					found.Lines = append(found.Lines, lines)
				}
				mu.Unlock()
			}
		}
		return nil
	})
	slices.Sort(found.Numbers)
	slices.SortFunc(found.Lines, func(a, b snapshot.Lines) int { return cmp.Compare(a.First, b.First) })
	slices.SortFunc(found.Doubts, func(a, b snapshot.Doubt) int { return cmp.Compare(a.First, b.First) })
	found.Columns = t.Columns()
	return found, err
}

// swallowed returns a row as it would be without its quotes, if its lines may be rows of
// their own. Two stray quotes make one value of all between them, and since the row still
// has the table's width, that value has separators as well as line ends.
func (p *part) swallowed(values [][]byte) (text []byte, may bool) {
	if !slices.ContainsFunc(values, func(value []byte) bool {
		return bytes.IndexByte(value, p.eol) >= 0 && (len(values) == 1 || bytes.IndexByte(value, p.separator) >= 0)
	}) {
		return nil, false
	}
	return bytes.Join(values, []byte{p.separator}), true
}

// hasKey reports whether any line of the text, read as a row with no quotes, has a key that matches.
func (p *part) hasKey(text []byte, columns []int, match func([][]byte) snapshot.Likeness) bool {
	key := make([][]byte, len(columns))
	for line := range bytes.SplitSeq(text, []byte{p.eol}) {
		values := bytes.Split(bytes.TrimRight(line, "\r"), []byte{p.separator})
		if len(values) <= slices.Max(columns) {
			continue
		}
		for i, column := range columns {
			if key[i] = values[column]; p.spaced {
				key[i] = bytes.TrimLeft(key[i], " ")
			}
		}
		if match(key) == snapshot.SameKey {
			return true
		}
	}
	return false
}
