package snapshot

import (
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
}

func (n NearMatch) String() string {
	command := "lineal erase " + shellWord(n.Dataset)
	for _, column := range n.Columns {
		command += " --key " + shellWord(column)
	}
	for _, value := range n.Key {
		command += " --row " + shellWord(value)
	}
	return fmt.Sprintf("%s has the key %q, which is taken for another row; if it is the same, this erases it: %s", n.In, strings.Join(n.Key, ","), command)
}

func shellWord(text string) string {
	if regexp.MustCompile(`^[\w./:@+-]+$`).MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// NearMatches has each key of a dataset once, and no more than a person would read.
type NearMatches []NearMatch

const maxNearMatches = 20

// Add takes in the keys that a table has.
func (all *NearMatches) Add(t *Target, columns []string, keys ...[]string) {
	for _, key := range keys {
		if len(*all) < maxNearMatches && !slices.ContainsFunc(*all, func(n NearMatch) bool { return n.Dataset == t.Version.Dataset && slices.Equal(n.Key, key) }) {
			*all = append(*all, NearMatch{t.Version.Dataset, t.String(), columns, key})
		}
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
