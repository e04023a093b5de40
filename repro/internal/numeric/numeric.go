// Package numeric tells whether two files differ only by small changes in their
// numbers. Start at [Compare].
//
// What a reader of the format would not notice is no difference: a byte order mark,
// UTF-16, line endings, a table's separator and quoting, and JSON's spacing and key
// order. All else that is not a number must be the same, titles included.
package numeric

import (
	"cmp"
	"errors"
	"io"
	"path"
	"strings"
)

// Files may be of any size, but are not compared past these limits.
const (
	maxPiece = 16 << 20 // bytes in a line, a row, or a JSON string
	maxDepth = 200      // levels of JSON
	maxHeld  = 64 << 20 // memory, for each file, to reorder the keys of one object
)

// A Result says how two files differ. A comparison stops at Other, so the fields
// about numbers then cover only what came before it.
type Result struct {
	Within  bool
	Numbers int     // how many differ in value
	Largest float64 // the least tolerance that accepts them all; always finite
	Where   string  // of the largest: "line 12, column loss: was 0.31, now 0.33"
	// Other is a difference that no tolerance accepts, or the reason why the files
	// cannot be compared. Places and first values are those of the recorded file.
	Other string
}

// An other ends a comparison, and becomes [Result.Other].
type other string

func (o other) Error() string { return string(o) }

// A comparison gathers a Result.
type comparison struct{ Result }

type format func(c *comparison, recorded, replayed io.Reader) error

var formats = map[string]format{
	".json":   asText((*comparison).json),
	".jsonl":  asText((*comparison).json),
	".ndjson": asText((*comparison).json),
	".csv":    asText((*comparison).table),
	".tsv":    asText((*comparison).table),
	".npy":    (*comparison).array,
}

func formatOf(name string) (f format, gzipped bool) {
	name, gzipped = strings.CutSuffix(strings.ToLower(name), ".gz")
	return formats[path.Ext(name)], gzipped
}

// Comparable reports whether name is that of JSON, JSON Lines, CSV, TSV or a NumPy
// array, gzipped or not.
func Comparable(name string) bool {
	f, _ := formatOf(name)
	return f != nil
}

// Compare reads two versions of the file called name, as lines of text if it is not
// [Comparable]. Numbers may differ as [Close] allows, but two that are both written
// as integers must be the same text, since they may be ids, counts or labels.
//
// An error is a reader's own. Content that is malformed, binary or past a limit
// (16 MiB in a line, row or string; 200 levels; 64 MiB of memory for an object whose
// keys are in another order) is reported in Other.
func Compare(name string, recorded, replayed io.Reader, tolerance float64) (Result, error) {
	compare, gzipped := formatOf(name)
	if compare == nil {
		compare = asText((*comparison).lines)
	}
	if gzipped {
		compare = unzipped(compare)
	}
	var c comparison
	a, b := &watched{Reader: recorded}, &watched{Reader: replayed}
	err := compare(&c, a, b)
	if err := cmp.Or(a.err, b.err); err != nil {
		return Result{}, err
	}
	if found, ok := errors.AsType[other](err); ok {
		c.Other = string(found)
	} else if err != nil {
		c.Other = "cannot be compared: " + err.Error()
	}
	c.Within = err == nil && c.Largest <= tolerance
	return c.Result, nil
}
