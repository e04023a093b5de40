package breakage

import (
	"cmp"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// IsDDL reports whether a file is named as SQL is.
func IsDDL(path string) bool {
	return slices.Contains([]string{".sql", ".ddl", ".hql", ".psql", ".pgsql"}, strings.ToLower(filepath.Ext(path)))
}

// Migrations returns the files of DDL under a folder, in the order of their names, with numbers
// by value. It leaves out those that undo others: down.sql, 1.down.sql and Flyway's U1__x.sql.
func Migrations(dir string) (paths []string, err error) {
	undoes, number := regexp.MustCompile(`(?:^|\.)down\.\w+$|^U[\d._]+__`), regexp.MustCompile(`\d+`)
	order := map[string]string{}
	err = filepath.WalkDir(dir+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		name := filepath.Base(path)
		if err == nil && !entry.IsDir() && IsDDL(path) && name[0] != '.' && !undoes.MatchString(name) {
			paths = append(paths, path)
			order[path] = number.ReplaceAllStringFunc(path, func(n string) string { return strings.Repeat("0", max(0, 20-len(n))) + n })
		}
		return err
	})
	slices.SortFunc(paths, func(a, b string) int { return cmp.Compare(order[a], order[b]) })
	return paths, err
}
