// Package heldout tells a test set by its name, since no record states what an input was for.
package heldout

import (
	"path"
	"slices"
	"strings"
)

// Has reports whether a path has a word that names a test set.
func Has(name string) bool {
	return slices.ContainsFunc(strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return r < 'a' || r > 'z' }), func(word string) bool {
		return slices.Contains([]string{"test", "testset", "testing", "eval", "evaluation", "val", "valid", "validation", "holdout", "heldout", "dev"}, word)
	})
}

// Ends goes by a name and its folder's, since those further up a disk say nothing of it.
func Ends(name string) bool { return Has(path.Base(name)) || Has(path.Base(path.Dir(name))) }
