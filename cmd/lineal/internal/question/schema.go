package question

import (
	"context"
	"fmt"
	"io"
	"os"

	"lineal/lineage"
	"lineal/lineage/breakage"
)

// SchemaChanges returns those between two outside tables or versions. One version is compared
// with the table as it is, and a table alone gives its last change.
func (a Asker) SchemaChanges(ctx context.Context, namespace string, names []string) ([]breakage.Change, error) {
	old, err := a.Graph.LayoutOf(ctx, lineage.Name{Namespace: namespace, Name: names[0]})
	if err != nil {
		return nil, err
	}
	next := old.Asset
	switch {
	case len(names) > 1:
		next = lineage.Name{Namespace: namespace, Name: names[1]}
	case old.Bare && old.Before == nil:
		return nil, fmt.Errorf("only one schema of %s is known, so there is nothing to compare; name a file of DDL", old.Asset)
	case old.Bare:
		return breakage.Between(old.Asset, old.Before, old.Fields), nil
	}
	now, err := a.Graph.LayoutOf(ctx, next)
	if err != nil {
		return nil, err
	}
	return breakage.Between(old.Asset, old.Fields, now.Fields), nil
}

// SortOutDDL parts the names of tables from files of DDL, folders of migrations and "-".
func SortOutDDL(names []string) (scripts, tables []string, err error) {
	for _, name := range names {
		var found []string
		if info, absent := os.Stat(name); absent == nil && info.IsDir() {
			if found, err = breakage.Migrations(name); err != nil {
				return nil, nil, err
			}
		} else if name == "-" || breakage.IsDDL(name) {
			found = []string{name}
		}
		if scripts = append(scripts, found...); found == nil {
			tables = append(tables, name)
		}
	}
	return scripts, tables, nil
}

// ChangesByDDL returns what some files would change, in order, and what in them cannot be judged.
func (a Asker) ChangesByDDL(ctx context.Context, paths []string, stdin io.Reader, o breakage.Options) (_ []breakage.Change, unchecked []string, err error) {
	scripts := make([]breakage.Script, len(paths))
	for i, path := range paths {
		if scripts[i], err = readDDL(path, stdin); err != nil {
			return nil, nil, err
		}
	}
	return breakage.OfDDL(ctx, a.Graph, scripts, o)
}

// maxDDL bounds one file.
const maxDDL = 64 << 20

func readDDL(path string, from io.Reader) (breakage.Script, error) {
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return breakage.Script{}, err
		}
		defer file.Close()
		from = file
	}
	text, err := io.ReadAll(io.LimitReader(from, maxDDL+1))
	if len(text) > maxDDL {
		err = fmt.Errorf("%s is larger than %d MiB; leave out the rows of a dump", path, maxDDL>>20)
	}
	return breakage.Script{Name: path, Text: string(text)}, err
}
