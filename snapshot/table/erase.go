package table

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"

	"github.com/zeebo/blake3"

	"lineal/snapshot"
)

// writeChecked is writeWithout that first reads its work back. Parquet is encoded
// afresh, and the original is about to be deleted.
func (t *Table) writeChecked(ctx context.Context, w io.Writer, of Part, rows []int64) error {
	f, err := t.source.repo.Scratch()
	if err != nil {
		return err
	}
	defer func() { _, _ = f.Close(), os.Remove(f.Name()) }()
	if err := t.writeWithout(ctx, f, of, rows); err != nil {
		return err
	}
	want, err := t.digest(ctx, rows)
	if err != nil {
		return err
	}
	var got snapshot.ID
	written, err := Open(ctx, OnDisk(snapshot.Source{Path: f.Name()}, ""), Options{Format: "parquet"})
	if err == nil {
		got, err = written.digest(ctx, nil)
	}
	if err != nil || got != want {
		return errors.Join(fmt.Errorf("%s cannot be written again with its other rows intact; erase the whole file, and commit it without the row", t.source), err)
	}
	_, err = io.Copy(w, io.NewSectionReader(f, 0, math.MaxInt64))
	return err
}

// digest hashes the table's columns and cells, less some rows.
func (t *Table) digest(ctx context.Context, without []int64) (snapshot.ID, error) {
	hash := blake3.New()
	fmt.Fprintf(hash, "%q", t.columns)
	columns, _ := t.Select()
	var cells []byte
	for row, err := range t.Rows(ctx, columns) {
		if err != nil {
			return snapshot.ID{}, err
		}
		if _, dropped := slices.BinarySearch(without, row.Number()); dropped {
			continue
		}
		cells = cells[:0]
		for i := range columns {
			value := row.Value(i)
			cells = append(binary.AppendUvarint(append(cells, value.Type...), uint64(len(value.Text))), value.Text...)
		}
		_, _ = hash.Write(cells)
	}
	return snapshot.ID(hash.Sum(nil)), nil
}

// remains returns what erasures have left of a stored part, and notes what they took.
func (t *Table) remains(ctx context.Context, item snapshot.Item) (n snapshot.Node, ok bool, err error) {
	n, err = t.source.repo.Readable(ctx, item.Node, t.source.nameOf(item.Path))
	switch {
	case errors.Is(err, snapshot.ErrErased) && item.Path != "":
		t.note(note{"erased " + item.Path, item.Path, "it was erased on purpose, so the table is read without this part"})
		return n, false, nil
	case err == nil && n != item.Node:
		t.note(note{"redacted " + item.Path, item.Path, "it is redacted, and is read without the rows that were erased"})
	}
	return n, err == nil, err
}
