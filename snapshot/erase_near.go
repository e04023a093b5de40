package snapshot

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A NearMatch is a key that is not the one asked for, and may be that one written otherwise.
type NearMatch struct {
	Dataset string `json:"dataset"`
	// In is a place that has it.
	In      string   `json:"in"`
	Columns []string `json:"columns"`
	Key     []string `json:"key"`

	// Command, if set, is what String gives as the command that erases it.
	Command string `json:"-"`

	// erasing is set if an erasure found it, and not a question.
	erasing bool
}

// String tells of the match, and how to ask for that key instead.
func (n NearMatch) String() string {
	text := fmt.Sprintf("%s has the key %q, which is taken for another row; ", n.In, strings.Join(n.Key, ","))
	if !n.erasing {
		return text + "did you mean" + repeated("--row", n.Key) + "?"
	}
	return text + "if it is the same, this erases it: " + cmp.Or(n.Command, "lineal erase "+shellWord(n.Dataset)+repeated("--key", n.Columns)+repeated("--row", n.Key))
}

func repeated(flag string, values []string) (words string) {
	for _, value := range values {
		words += " " + flag + " " + shellWord(value)
	}
	return words
}

// shellWord leaves backslashes outside the quotes, since fish takes them for escapes inside.
func shellWord(text string) string {
	if regexp.MustCompile(`^[\w./:@+-]+$`).MatchString(text) {
		return text
	}
	return "'" + strings.NewReplacer("'", `'\''`, `\`, `'\\'`).Replace(text) + "'"
}

// NearMatches has each key of a dataset once, and no more than a person would read.
type NearMatches []NearMatch

const maxNearMatches = 20

// Add takes in the keys that a table has.
func (all *NearMatches) Add(t *Target, columns []string, keys ...[]string) {
	for _, key := range keys {
		all.add(t, NearMatch{Columns: columns, Key: key})
	}
}

func (all *NearMatches) add(t *Target, n NearMatch) {
	n.Dataset, n.In = t.Version.Dataset, t.String()
	if len(*all) < maxNearMatches && !slices.ContainsFunc(*all, func(old NearMatch) bool { return old.Dataset == n.Dataset && slices.Equal(old.Key, n.Key) }) {
		*all = append(*all, n)
	}
}

// A NearError is a search that found only near matches.
type NearError struct {
	Err  error
	Near NearMatches
}

func (e *NearError) Error() string {
	text := e.Err.Error()
	for _, n := range e.Near {
		text += "\n" + n.String()
	}
	return text
}

func (e *NearError) Unwrap() error { return e.Err }

// Explain adds the matches, if there are any, to the error of a search.
func (all NearMatches) Explain(err error) error {
	if len(all) == 0 {
		return err
	}
	return &NearError{err, all}
}

// AddNearKey adds a row's key to a few distinct ones.
func AddNearKey(keys [][]string, columns int, value func(column int) []byte) [][]string {
	key := make([]string, columns)
	for i := range key {
		key[i] = string(value(i))
	}
	at, known := slices.BinarySearchFunc(keys, key, slices.Compare)
	if !known {
		keys = slices.Insert(keys, at, key)
	}
	return keys[:min(len(keys), maxNearMatches)]
}
