package table

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"path"
	"slices"

	"lineal/snapshot"
	"lineal/snapshot/internal/lake"
)

const (
	ownReader   = "read it with deltalake or pyiceberg, or name one Parquet file in it"
	readPlainly = "it is a Delta or Iceberg table, but is read as plain files, with any rows that the table has removed; lineal import takes one version of it"
)

// findLake makes the live files the parts, if the folder is a Delta or Iceberg table.
// Files are all of the folder's, and sizes what they had before any erasure.
func (t *Table) findLake(ctx context.Context, files []*part, sizes map[string]int64) error {
	s := t.source
	imported := s.target != nil && s.target.Version.Origin != nil && s.target.Version.Origin.Format != ""
	if imported && s.target.Path != "" && s.target.Node.Type == snapshot.Folder {
		return &Error{File: s.String(), Reason: "only the metadata of the whole table says what rows this folder holds", Next: "name " + s.target.Version.String()}
	}
	if !slices.ContainsFunc(files, func(p *part) bool { return lake.Marks(p.path) }) {
		for _, p := range files {
			if folder, ok := lake.MarkedFolder(p.path); ok {
				t.note(note{"lake", path.Dir(folder), readPlainly})
				break
			}
		}
		return nil
	}
	byPath := map[string]*part{}
	for _, p := range files {
		byPath[p.path] = p
	}
	read := func(ctx context.Context, path string) ([]byte, error) {
		if byPath[path] == nil {
			return nil, fmt.Errorf("%s: %w", path, snapshot.ErrErased)
		}
		f, err := byPath[path].openWhole(ctx)
		if err != nil {
			return nil, err
		}
		defer func() { _ = f.close() }()
		return io.ReadAll(f)
	}
	found, err := lake.Find(ctx, lake.Folder{Sizes: sizes, Read: read}, lake.Options{Warn: func(text string) { t.note(note{"metadata", "", text}) }})
	// A stored folder that is not an import may have removed files. An erasure must find their rows too.
	if s.target != nil && !imported && ctx.Err() == nil && (err != nil || found.Obstacle != "" || t.hasDead(found)) {
		t.note(note{"lake", "", readPlainly})
		return nil
	} else if err != nil {
		return fmt.Errorf("%s: %w", s, err)
	} else if found.Obstacle != "" {
		return &Error{File: s.String(), Reason: "the table has " + found.Obstacle + ", so its files alone do not give its rows", Next: ownReader}
	}
	t.lake, t.parts = found, nil
	for _, p := range files {
		if live, ok := found.Live[p.path]; ok {
			p.partitionNames, p.partition, t.parts = found.PartitionColumns, live.Partition, append(t.parts, p)
		}
	}
	return nil
}

func (t *Table) hasDead(found *lake.Table) bool {
	return slices.ContainsFunc(t.parts, func(p *part) bool { _, live := found.Live[p.path]; return !live })
}

// partitionKind keeps a partition such as "1.10" or "NA" as text, if the table says that it is.
func (p *part) partitionKind(i int) kind {
	if t := p.table.lake; t != nil && p.partition[i] != "" && slices.Contains(t.TextColumns, p.partitionNames[i]) {
		return plainText
	}
	return field
}

// respell gives the parts' columns the names that they have in the table's schema.
func (t *Table) respell() {
	for i := 0; t.lake != nil && i < len(t.parts); i++ {
		for field, name := range t.parts[i].names {
			t.parts[i].names[field] = cmp.Or(t.lake.Spellings[name], name)
		}
	}
}

// joinLake holds the parts to the table's schema. A column that no part has yet is null.
func (t *Table) joinLake() error {
	if t.lake == nil {
		return nil
	}
	schema := map[string]bool{}
	for _, name := range t.lake.Columns {
		schema[name] = true
	}
	for _, p := range t.parts {
		for _, name := range p.names {
			if !schema[name] {
				return p.fail("", ownReader, "its column %q is not in the table's schema by that name", name)
			}
		}
		for _, name := range t.lake.StoredColumns {
			if !slices.Contains(p.names, name) {
				return p.fail("", ownReader, "it lacks the partition column %q", name)
			}
		}
	}
	for _, name := range t.columns {
		delete(schema, name)
	}
	for _, name := range t.lake.Columns {
		if schema[name] {
			t.columns = append(t.columns, name)
		}
	}
	return nil
}
