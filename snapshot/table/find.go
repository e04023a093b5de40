package table

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"
)

// mostFound bounds the rows that Find returns.
const mostFound = 1 << 20

func (t *Table) tooAlike(limit int) *Error {
	return &Error{File: t.source.String(), Reason: fmt.Sprintf("over %d rows have that key", limit), Next: "name columns that tell rows apart, with --key"}
}

// Find returns the numbers of the rows that have the given values in the columns of a
// key, rising. Several values may be given as one, with commas between.
//
// Text is matched exactly, so 7 does not find 007. Only if no row matches so, a time or
// a whole number finds the same one written another way, as 7 finds 7.0.
func (t *Table) Find(ctx context.Context, key []int, values []string) ([]int64, error) {
	if len(values) == 1 && len(key) > 1 {
		values = strings.Split(values[0], ",")
	}
	if len(values) != len(key) {
		return nil, fmt.Errorf("the key of %s has %d columns, so a row needs as many values, not %d", t.source, len(key), len(values))
	}
	type finder struct {
		spellings    []spelling
		exact, equal []int64
	}
	finders, wanted := make([]finder, t.Workers()), make([][]byte, len(key))
	for i, value := range values {
		k, _, _ := new(classifier).classify(field, []byte(value))
		s := spelling{family: k.family()}
		if k == number && t.formats&parquetFile == 0 { // 1.1 and 1.10 may be two sections
			s.family = plainText
		}
		wanted[i], s.style = s.append(nil, field, []byte(value)), t.style(key[i])
		for worker := range finders {
			finders[worker].spellings = append(finders[worker].spellings, s)
		}
	}
	err := t.Scan(ctx, key, func(b *Batch) error {
		f := &finders[b.Worker]
		var spelled []byte
		for row := range b.Len {
			exact, equal := true, true
			for i := 0; i < len(key) && equal; i++ {
				if k, text := b.cell(row, i); string(text) != values[i] {
					spelled = f.spellings[i].append(spelled[:0], k, text)
					exact, equal = false, values[i] != "" && bytes.Equal(spelled, wanted[i])
				}
			}
			if exact && len(f.exact) <= mostFound {
				f.exact = append(f.exact, b.First+int64(row))
			} else if equal && len(f.equal) <= mostFound {
				f.equal = append(f.equal, b.First+int64(row))
			}
		}
		return nil
	})
	var exact, equal []int64
	for _, f := range finders {
		exact, equal = append(exact, f.exact...), append(equal, f.equal...)
	}
	if exact == nil {
		exact = equal
	}
	if len(exact) > mostFound {
		return nil, t.tooAlike(mostFound)
	}
	slices.Sort(exact)
	return exact, err
}
