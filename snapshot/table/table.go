// Package table reads CSV, TSV, JSON Lines and Parquet as rows, from a stored version
// or from disk, and never holds a whole table in memory.
//
// Start with a [Source], from [Stored] or [OnDisk], which says where a table is.
// [ProfileOf] sums one up, [Compare] tells two apart, and [Blame] follows a row through
// history. [Open] gives the rows themselves.
//
// Rows are numbered from 1, through all the parts of a folder in the order of their
// paths. Headers, titles and blank lines have no number.
package table

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"lineal/snapshot/internal/lake"
	"lineal/snapshot/internal/scalar"
	"lineal/snapshot/table/internal/spill"
)

// The limits of what is read.
const (
	maxRowSize = 32 << 20
	maxColumns = 20_000
	maxNesting = 100
	maxFooter  = 128 << 20

	maxPageSize   = 512 << 20
	maxPageValues = 1 << 26
)

// A Sorter puts more records in order than fit in memory.
type Sorter = spill.Sorter

// A SortWriter adds records to a Sorter.
type SortWriter = spill.Writer

// Options settle what a file leaves open. The zero value detects everything.
type Options struct {
	// Format is "csv", "jsonl" or "parquet".
	Format string `json:"format,omitempty"`
	// Separator is the character between a CSV's fields.
	Separator byte `json:"separator,omitempty"`
	// Encoding is "utf-8", "utf-16le", "utf-16be" or "windows-1252".
	Encoding string `json:"encoding,omitempty"`
	// Decimal is "point" or "comma".
	Decimal string `json:"decimal,omitempty"`
	// Header is "yes" or "no".
	Header string `json:"header,omitempty"`
	// Skip counts the lines above the table.
	Skip *int `json:"skip,omitempty"`
	// NoQuotes reads quotation marks as any other character.
	NoQuotes bool `json:"no_quotes,omitempty"`

	// Warn is told once of each guess, and of what was left out.
	Warn func(string) `json:"-"`
	// Progress is as in snapshot.Options.
	Progress func(task string, total int64) (add func(int64), done func()) `json:"-"`
}

// IsZero reports whether the options leave everything to be detected.
func (o Options) IsZero() bool {
	return o.Format+o.Encoding+o.Decimal+o.Header == "" && o.Separator == 0 && o.Skip == nil && !o.NoQuotes
}

// An Error reports a file that cannot be read as a table.
type Error struct {
	// Place is a line or a row group of File, or empty.
	File, Place, Reason string
	// Next says what to try.
	Next string
}

func (e *Error) Error() string {
	if e.Place == "" {
		return e.File + ": " + e.Reason
	}
	return e.File + ", " + e.Place + ": " + e.Reason
}

// ErrNoColumn reports a column that a table lacks.
var ErrNoColumn = errors.New("has no column")

// A Table is the rows of a Source. It holds no file open between calls, and is not
// safe for concurrent use.
type Table struct {
	source  Source
	opts    Options
	parts   []*part
	columns []string
	// lake is set if Delta's or Iceberg's metadata says what the parts are.
	lake *lake.Table
	// styles says how each column's numbers are written, and formats which ones the parts have.
	styles  []scalar.Style
	formats format
	// indexed is set once every part knows where its rows are, and partial if one was erased.
	indexed, partial bool
	// anchored has text cut into blocks where its content says.
	anchored bool

	mu    sync.Mutex
	notes []note
}

// Open finds a table's parts and columns. That takes the start of each CSV file,
// the end of each Parquet file, and the first time all of each JSON Lines file.
func Open(ctx context.Context, s Source, opts Options) (*Table, error) {
	t := &Table{source: s, opts: opts}
	if err := t.findParts(ctx); err != nil {
		return nil, err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for _, p := range t.parts {
		group.Go(func() error { return p.inspect(groupCtx) })
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	t.respell()
	if err := t.joinColumns(); err != nil {
		return nil, err
	}
	if err := t.joinLake(); err != nil {
		return nil, err
	}
	t.chooseStyles()
	return t, nil
}

// joinColumns matches the columns of the parts by name.
func (t *Table) joinColumns() error {
	numbers := map[string]int{}
	var first *part
	for _, p := range t.parts {
		shared := 0
		p.fields = map[int]int{}
		for field, name := range slices.Concat(p.names, p.partitionNames) {
			column, known := numbers[name]
			if !known {
				column, numbers[name], t.columns = len(t.columns), len(t.columns), append(t.columns, name)
			} else if field < len(p.names) {
				shared++
			}
			if _, inFile := p.fields[column]; !inFile {
				p.fields[column] = field
			}
		}
		if len(p.names) == 0 {
			continue
		}
		switch t.formats |= p.format; {
		case len(t.columns) > maxColumns:
			return p.fail("", "check the separator, or split the table", "there are more than %d columns", maxColumns)
		case first == nil:
			first = p
		case shared == 0:
			return p.fail("", "name one file or folder, as in "+first.String(), "it shares no column with %s, so they are not parts of one table", first.path)
		case shared != len(p.names) || shared != len(first.names):
			p.note("columns", "its columns differ from those of %s; a column that a part lacks is null there", first.path)
		}
	}
	return nil
}

// Columns returns the names of the columns, which the caller must not change.
func (t *Table) Columns() []string { return t.columns }

// Select returns the indexes of the named columns, or of all if there are no names.
// A name that no column has may be in another case, or be several with commas between.
func (t *Table) Select(names ...string) (columns []int, err error) {
	if len(names) == 0 {
		names = t.columns
	}
	numbers := make(map[string]int, len(t.columns))
	for i, name := range t.columns {
		numbers[name] = i
	}
	for _, name := range names {
		if i, ok := numbers[name]; ok {
			columns = append(columns, i)
			continue
		}
		for piece := range strings.SplitSeq(name, ",") {
			like := func(column string) bool { return strings.EqualFold(column, strings.TrimSpace(piece)) }
			i, ok := numbers[piece]
			if !ok {
				if i = slices.IndexFunc(t.columns, like); i < 0 || slices.ContainsFunc(t.columns[i+1:], like) {
					return nil, t.lacks(piece)
				}
			}
			columns = append(columns, i)
		}
	}
	return columns, nil
}

func (t *Table) lacks(column string) error {
	return fmt.Errorf("%s %w %q; it has %s", t.source, ErrNoColumn, column, some(t.columns))
}

func some(names []string) string {
	const most = 12
	switch {
	case len(names) == 0:
		return "none"
	case len(names) > most:
		return fmt.Sprintf("%s and %d more", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}

// Workers returns how many batches Scan hands over at once.
func (t *Table) Workers() int { return max(1, min(runtime.GOMAXPROCS(0), 4, 4096/(len(t.columns)+1))) }

// A note is a warning about a part, or about the table if Path is empty. A table
// gives one on each topic.
type note struct{ Topic, Path, Text string }

func (t *Table) note(n note) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if slices.ContainsFunc(t.notes, func(old note) bool { return old.Topic == n.Topic }) {
		return
	}
	if t.notes = append(t.notes, n); t.opts.Warn != nil {
		t.opts.Warn(t.source.nameOf(n.Path) + ": " + n.Text)
	}
}
