package table

// A Type is what a value or a column holds.
type Type string

// The types. A column of values that have no type in common is Text.
const (
	Null      Type = "null"
	Boolean   Type = "boolean"
	Integer   Type = "integer"
	Number    Type = "number"
	Date      Type = "date"
	Timestamp Type = "timestamp"
	Text      Type = "text"
	Binary    Type = "binary"
	List      Type = "list"
	Struct    Type = "struct"
)

// A kind is a Type in one byte, or what is known of a cell before its text is read.
type kind uint8

const (
	null kind = iota
	boolean
	integer
	number
	date
	timestamp
	plainText
	binaryText
	list
	structure
	// A field of a CSV may be anything, and is null if it is empty.
	field
	// A string in JSON may be a date or a time.
	jsonString
	// A marker, such as NA, is null in any column but one of text.
	marker
	kinds
)

var types = [kinds]Type{Null, Boolean, Integer, Number, Date, Timestamp, Text, Binary, List, Struct, Text, Text, Text}

// A Value is one cell. Its Type is that which the file states, so each cell of a CSV
// is Text, or Null if it is empty.
type Value struct {
	// Text is in UTF-8, and exactly as a text file has it once quotes and escapes are
	// undone. A List or Struct is in JSON, and Binary is \x and hex digits.
	Text []byte
	Type Type
}

// A cell is a span of a batch's data.
type cell struct {
	start, end uint32
	kind       kind
}

// A Batch is consecutive rows, with the columns that were asked for. It and its
// values are valid until the call that it was given to returns.
type Batch struct {
	// First is the number of its first row, and Len counts its rows.
	First int64
	Len   int
	// Worker is below the table's Workers. No two batches with the same are in use at once.
	Worker int

	part    *part
	data    []byte
	cells   []cell
	columns []stride
	// For text, mark says where the data was, and lines which lines each row takes.
	mark  mark
	lines []lineSpan
	spare []byte
	// read counts the file's bytes that it stands for.
	read int64
	// In a comparison it has a side, and maybe a twin: the same rows on the other, undecoded.
	side int
	twin *Batch
	// No two in use by different cores share a cache line.
	_ [64]byte
}

// A stride finds a column's cells: that of row i is at first + i*step.
type stride struct{ first, step int }

type lineSpan struct{ first, last int64 }

// Value returns a cell, by the index of its row in the batch and of its column among
// those that were asked for.
func (b *Batch) Value(row, column int) Value {
	k, text := b.cell(row, column)
	return Value{text, types[k]}
}

func (b *Batch) cell(row, column int) (kind, []byte) {
	s := b.columns[column]
	c := &b.cells[s.first+row*s.step]
	if c.start == c.end && c.kind == field {
		return null, nil
	}
	return c.kind, b.data[c.start:c.end:c.end]
}

// decode turns what a reader gave into cells. It is the part of reading that several
// workers can do at once.
func (b *Batch) decode(columns []int) (err error) {
	var width int
	p := b.part
	switch p.format {
	case csv:
		width, err = p.width, b.decodeCSV()
	case jsonLines:
		width, err = len(p.names), b.decodeJSON()
	default:
		width = len(b.cells) / max(1, b.Len)
	}
	b.columns = b.columns[:0]
	read := 0
	for _, column := range columns {
		index, ok := p.fields[column]
		switch {
		case ok && index < len(p.names) && p.format == parquetFile:
			b.columns, read = append(b.columns, stride{read, width}), read+1
		case ok && index < len(p.names):
			b.columns = append(b.columns, stride{index, width})
		default:
			start, k := len(b.data), field
			if ok {
				b.data, k = append(b.data, p.partition[index-len(p.names)]...), p.partitionKind(index-len(p.names))
			}
			b.columns, b.cells = append(b.columns, stride{len(b.cells), 0}), append(b.cells, cell{uint32(start), uint32(len(b.data)), k})
		}
	}
	return err
}

// A Row is one row of a table, valid until the next.
type Row struct {
	batch *Batch
	index int
}

// Number returns the row's number in the table.
func (r Row) Number() int64 { return r.batch.First + int64(r.index) }

// Value returns a cell, by the index of its column among those that were asked for.
func (r Row) Value(column int) Value { return r.batch.Value(r.index, column) }

// text returns a cell in a form that outlives the row, and is nil if it is null.
func (r Row) text(column int) *string {
	if k, text := r.batch.cell(r.index, column); k != null {
		return new(string(text))
	}
	return nil
}
