package main

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"iter"

	"lineal/snapshot"
)

// An object is a JSON object.
type object = map[string]any

// answer prints the result: doc under --json, and otherwise what text writes.
func (a *app) answer(doc any, text func()) error {
	if !a.json {
		text()
		return nil
	}
	a.answered = true
	encoder := newEncoder(a.out)
	encoder.SetIndent("", "  ")
	return encoder.Encode(doc)
}

func newEncoder(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	return encoder
}

// compact is json.Marshal that leaves <, > and & as they are.
func compact(v any) ([]byte, error) {
	var b bytes.Buffer
	err := newEncoder(&b).Encode(v)
	return bytes.TrimSuffix(b.Bytes(), []byte("\n")), err
}

// openAnswer begins a document with the fields of head, up to the value of key.
func (a *app) openAnswer(head object, key string) error {
	data, err := compact(head)
	if a.answered = true; len(head) > 0 && err == nil {
		fmt.Fprintf(a.out, "%s,%q:", data[:len(data)-1], key)
	} else {
		fmt.Fprintf(a.out, "{%q:", key)
	}
	return err
}

// answerList prints a list that may be too long for memory: under --json as the
// value of key, an item to a line, and otherwise through text.
func answerList[T any](a *app, head object, key string, items iter.Seq2[T, error], text func(T)) (err error) {
	separator := ""
	if a.json {
		err = a.openAnswer(head, key)
		fmt.Fprint(a.out, "[")
		defer func() {
			if err == nil {
				fmt.Fprintln(a.out, "\n]}")
			} else {
				reason, _ := compact(err.Error())
				fmt.Fprintf(a.out, "\n],\"error\":%s}\n", reason)
			}
		}()
	}
	for item, itemErr := range items {
		if err = cmp.Or(err, itemErr); err != nil {
			break
		}
		if !a.json {
			text(item)
			continue
		}
		var data []byte
		if data, err = compact(item); err == nil {
			_, err = fmt.Fprintf(a.out, "%s\n%s", separator, data)
		}
		separator = ","
	}
	return err
}

// answerBytes prints what write gives: as it is, or under --json in base64 as the
// value of key.
func (a *app) answerBytes(head object, key string, write func(io.Writer) error) error {
	if !a.json {
		return write(a.out)
	}
	if err := a.openAnswer(head, key); err != nil {
		return err
	}
	fmt.Fprint(a.out, `"`)
	encoder := base64.NewEncoder(base64.StdEncoding, a.out)
	err := write(encoder)
	if encoder.Close(); err != nil {
		reason, _ := compact(err.Error())
		fmt.Fprintf(a.out, "\",\"error\":%s}\n", reason)
	} else {
		fmt.Fprintln(a.out, `"}`)
	}
	return err
}

// list makes a slice that is [] in JSON, never null.
func list[T any](items []T) []T { return append([]T{}, items...) }

// orNull is an id that is null in JSON if it is zero.
func orNull(id snapshot.ID) *snapshot.ID {
	if id.IsZero() {
		return nil
	}
	return &id
}

// atMost ends a list after the limit, unless that is 0.
func atMost[T any](limit int, items iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		listed := 0
		for item, err := range items {
			if listed++; !yield(item, err) || listed == limit {
				return
			}
		}
	}
}
