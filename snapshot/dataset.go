package snapshot

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"lineal/snapshot/internal/tree"
)

const maxDatasetName = 4096

// checkName refuses a name that could not safely be a path in a workspace.
func checkName(name string) error {
	switch {
	case !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl):
		return fmt.Errorf("%q cannot name a dataset: it must be UTF-8 with no control characters; commit its folder, or rename it", name)
	case name == "" || name == ".":
		return fmt.Errorf("the whole workspace cannot be a dataset; name a file or folder in it")
	case len(name) > maxDatasetName || path.Clean(name) != name || name[0] == '/' || strings.Contains(name, `\`):
		return fmt.Errorf("%q cannot name a dataset: it must be a clean relative path with forward slashes", name)
	}
	for i, part := range strings.Split(name, "/") {
		// Windows also knows a file by its short name, and ends its name at a colon.
		switch plain, _, _ := strings.Cut(folded(part), ":"); {
		case plain == "" && part[0] != ':', plain == ".git", plain == "git~1", plain == workspaceDir, plain == "lineal~1":
			return fmt.Errorf("%q cannot name a dataset: it has the part %q", name, part)
		case plain == lockName && i == 0:
			return fmt.Errorf("%s cannot be a dataset: lineal writes it", name)
		}
	}
	return nil
}

// folded returns one spelling for all the paths that some disk takes for this
// one: it may ignore case, how accents are composed, invisible characters, and
// dots and spaces at the end of a name.
func folded(name string) string {
	parts := strings.Split(strings.Map(func(r rune) rune {
		if r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return unicode.ToLower(unicode.ToUpper(r))
	}, norm.NFD.String(name)), "/")
	for i, part := range parts {
		parts[i] = strings.TrimRight(part, ". ")
	}
	return strings.Join(parts, "/")
}

// hasVersions reports whether a name is that of a dataset, or of a forgotten one.
func (c catalog) hasVersions(name string) bool { return c.Get(keyDataset+name) != nil }

func (c catalog) isDataset(name string) bool { return c.hasVersions(name) && !c.isForgotten(name) }

// isOutside reports whether a dataset's name is no path in the workspace.
func (c catalog) isOutside(dataset string) bool {
	v := c.newest(keyVersion+dataset+sep, "\xff")
	return v != nil && v.Outside
}

// allNames returns those of the datasets, forgotten or not, that begin with prefix.
func (c catalog) allNames(prefix string) (names []string) {
	for rest := range c.Scan(keyDataset + prefix) {
		names = append(names, prefix+string(rest))
	}
	return names
}

func (c catalog) datasetsUnder(prefix string) []string {
	return slices.DeleteFunc(c.allNames(prefix), c.isForgotten)
}

func (c catalog) datasets() []string { return c.datasetsUnder("") }

// enclosing returns the dataset that is at or above a path, if there is one.
func (c catalog) enclosing(path string) (string, bool) {
	for name := path; name != ""; name, _ = tree.Split(name) {
		if c.isDataset(name) {
			return name, true
		}
	}
	return "", false
}

// holders returns what a path may be a part of: the dataset above it, or else the
// forgotten ones, the nearest first.
func (c catalog) holders(path string) (names []string) {
	if outer, ok := c.enclosing(path); ok && outer != path {
		return []string{outer}
	} else if ok {
		return nil
	}
	for dir, _ := tree.Split(path); dir != ""; dir, _ = tree.Split(dir) {
		if c.hasVersions(dir) {
			names = append(names, dir)
		}
	}
	return names
}

// checkNesting refuses a new dataset that would lie in another, or hold one.
func (c catalog) checkNesting(name string) error {
	if outer, ok := c.enclosing(name); ok && outer != name {
		return fmt.Errorf("%w: %s is inside the dataset %s", ErrNested, name, outer)
	} else if ok {
		return nil
	}
	if inner := c.datasetsUnder(name + "/"); len(inner) > 0 {
		return fmt.Errorf("%w: %s holds the dataset %s", ErrNested, name, some(inner, 3))
	}
	return nil
}

// Datasets returns the names of all datasets but the forgotten ones, sorted.
func (r *Repository) Datasets(ctx context.Context) ([]string, error) {
	return query(ctx, r, func(c catalog) ([]string, error) { return c.datasets(), nil })
}

// Forgotten returns the names that Datasets leaves out, sorted.
func (r *Repository) Forgotten(ctx context.Context) ([]string, error) {
	return query(ctx, r, func(c catalog) ([]string, error) { return slices.DeleteFunc(c.allNames(""), c.isDataset), nil })
}

// DatasetAt returns the dataset that is at or above a workspace path, or else
// the path itself if it could become one.
func (r *Repository) DatasetAt(ctx context.Context, path string) (string, error) {
	return query(ctx, r, func(c catalog) (string, error) {
		if name, ok := c.enclosing(path); ok {
			return name, nil
		}
		if err := checkName(path); err != nil {
			return "", err
		}
		return path, c.checkNesting(path)
	})
}
