package snapshot

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"lineal/snapshot/internal/blob"
)

// A RowFinder looks in one file for the rows whose key matches. Package table has the
// RowFinder for the formats it reads.
type RowFinder func(context.Context, *Repository, RowQuery) (FoundRows, error)

// A RowQuery says where a RowFinder looks, and for what.
type RowQuery struct {
	// File is stored, unless Path says where it is on disk.
	File *Target
	Path string
	// Reading is that of RowOptions.
	Reading json.RawMessage
	Columns []string
	// Match may be called on any goroutine.
	Match func(key [][]byte) Likeness
}

// FoundRows is what a RowFinder found.
type FoundRows struct {
	// Numbers count from 1, and rise. Lines are those of each, if the file is text.
	Numbers []int64
	Lines   []Lines
	// Near are some keys that are near one that was looked for.
	Near [][]string
	// Doubts are the places that have the key, and may be one row or several.
	Doubts []Doubt
	// Columns are all that the file has.
	Columns []string
	// WriteWithout writes the file again, less those rows.
	WriteWithout func(context.Context, io.Writer) error
	// Unsearched says why the file could not be searched, if it could not.
	Unsearched string
}

// Lines are some of a text file's, counting from 1.
type Lines struct{ First, Last int64 }

func (l Lines) String() string {
	if l.First == l.Last {
		return fmt.Sprint("line ", l.First)
	}
	return fmt.Sprintf("lines %d to %d", l.First, l.Last)
}

// A Doubt is lines that quotes make one row, and that would be rows if the quotes are stray.
type Doubt struct {
	Lines
	// Digest knows the same values in any file. It differs if the key is not the whole row's
	// own, so that sparing a row never counts as agreeing that it goes.
	Digest ID
}

// A rowRule knows a row by its key, and does not hold the key.
type rowRule struct {
	Columns []string `json:"columns"`
	Salt    string   `json:"salt"`
	Hash    ID       `json:"hash"`
	// Loose is the hash that near keys have too.
	Loose ID `json:"loose"`
	// Others are the other columns, in lower case, of the tables that had the row.
	Others  []string        `json:"others,omitempty"`
	Reading json.RawMessage `json:"reading,omitempty"`
	// Settled has a salted hash of each doubt that a user took for one row.
	Settled []ID `json:"settled,omitempty"`
}

const (
	maxRuleSize = 1 << 20
	// maxSettled keeps a rule within its limit.
	maxSettled = 4096
)

var rowKeyDomain = blob.NewDomain("lineal 1 erased row")

// newRule gives the rule the salt of the older ones for those columns, since rules with one
// salt cost one hash a row, however many there are. Known is set if one of them says as much.
func newRule(older []rowRule, columns, key []string, reading json.RawMessage) (rule rowRule, known bool) {
	rule = rowRule{Columns: columns, Salt: rand.Text(), Reading: reading}
	rule.Hash, rule.Loose = hashPlain(rule.Salt, key), hashLoose(rule.Salt, key)
	for _, old := range older {
		if slices.Equal(old.Columns, columns) {
			if rule.Salt, rule.Hash, rule.Loose = old.Salt, hashPlain(old.Salt, key), hashLoose(old.Salt, key); old.Hash == rule.Hash && old.alike(rule) {
				return rule, true
			}
		}
	}
	return rule, false
}

func hashPlain[T string | []byte](salt string, key []T) ID {
	plain := make([][]byte, len(key))
	for i, value := range key {
		plain[i] = PlainKey([]byte(value))
	}
	return hashKey(salt, plain...)
}

func hashLoose[T string | []byte](salt string, key []T) ID {
	text, loose := make([]byte, 0, 128), make([][]byte, 0, 4)
	for _, value := range key {
		start := len(text)
		text = AppendLooseKey(text, []byte(value))
		loose = append(loose, text[start:])
	}
	return hashKey(salt, loose...)
}

func hashKey(salt string, key ...[]byte) ID {
	text := blob.AppendText(make([]byte, 0, 128), salt)
	for _, value := range key {
		text = append(blob.AppendNumber(text, int64(len(value))), value...)
	}
	return rowKeyDomain.Sum(text)
}

// alike reports whether one pass over a file serves both rules.
func (rule rowRule) alike(other rowRule) bool {
	return rule.Salt == other.Salt && slices.Equal(rule.Columns, other.Columns) && bytes.Equal(rule.Reading, other.Reading)
}

func (rule rowRule) hashOf(d Doubt) ID { return hashKey(rule.Salt, d.Digest[:]) }

func (rule rowRule) besidesKey(columns []string) (others []string) {
	for _, name := range columns {
		if !slices.ContainsFunc(rule.Columns, func(key string) bool { return strings.EqualFold(key, name) }) {
			others = append(others, strings.ToLower(name))
		}
	}
	return others
}

// queries returns as few as find the rows of all the rules. They name no file.
func queries(rules []rowRule) (all []RowQuery) {
	for i, rule := range rules {
		if slices.ContainsFunc(rules[:i], rule.alike) {
			continue
		}
		plain, loose := map[ID]bool{}, map[ID]bool{}
		for _, other := range rules[i:] {
			if rule.alike(other) {
				plain[other.Hash], loose[other.Loose] = true, true
			}
		}
		all = append(all, RowQuery{Reading: rule.Reading, Columns: rule.Columns, Match: func(key [][]byte) Likeness {
			if !loose[hashLoose(rule.Salt, key)] {
				return OtherKey
			} else if !plain[hashPlain(rule.Salt, key)] {
				return NearKey
			}
			return SameKey
		}})
	}
	return all
}

func (r *Repository) rules(ctx context.Context, dataset string) (rules []rowRule, err error) {
	for _, id := range r.current().erased.rules[dataset] {
		var rule rowRule
		data, err := r.ReadFile(ctx, id, maxRuleSize)
		if err == nil {
			err = json.Unmarshal(data, &rule)
		}
		if err != nil {
			return nil, fmt.Errorf("read which rows were erased from %s: %w", dataset, err)
		}
		rules = append(rules, rule)
	}
	return rules, nil
}
