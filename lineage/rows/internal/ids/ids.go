// Package ids reads the ids of parent rows in the forms that pipelines write them. Start
// at [Parser].
package ids

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// A Scope is the index of the input that an id is in, or Anywhere.
type Scope byte

// Anywhere is the scope of an id that names no input.
const Anywhere Scope = 255

// A Parser reads cells of parent ids.
type Parser struct {
	// Names leads from each name of an input to that input.
	Names map[string]Scope
	// ID and Range are given what is found, which is valid until they return.
	ID    func(in Scope, id []byte) error
	Range func(in Scope, r Range) error
}

// Cell reads one id, several with commas between, a list or an object.
func (p *Parser) Cell(in Scope, text []byte) error {
	text = bytes.TrimSpace(text)
	if len(text) < 2 || !slices.Contains([]string{"[]", "{}", "()"}, string([]byte{text[0], text[len(text)-1]})) {
		return p.list(in, text, false)
	}
	inner := text[1 : len(text)-1]
	isObject := text[0] == '{' && bytes.IndexByte(inner, ':') >= 0 && bytes.IndexAny(bytes.TrimSpace(inner), `"'`) == 0
	if !isObject && !bytes.ContainsAny(inner, `[{\`) {
		return p.list(in, inner, true)
	}
	if bytes.IndexByte(text, '"') < 0 { // as Python prints it
		text = bytes.ReplaceAll(bytes.ReplaceAll(text, []byte("'"), []byte(`"`)), []byte(": None"), []byte(": null"))
	}
	var value any
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		return fmt.Errorf("the parents are neither JSON nor a plain list: %v", err)
	} else if decoder.InputOffset() < int64(len(text)) {
		return errors.New("the parents go on after their list")
	}
	return p.value(in, value)
}

// list reads ids with commas between. In brackets they may be quoted or null.
func (p *Parser) list(in Scope, text []byte, bracketed bool) (err error) {
	for text = bytes.TrimSpace(text); len(text) > 0 && err == nil; text = bytes.TrimSpace(text) {
		var id []byte
		if bracketed && (text[0] == '"' || text[0] == '\'') {
			var closed bool
			if id, text, closed = bytes.Cut(text[1:], text[:1]); !closed {
				return errors.New("a quote in the list of parents is never closed")
			}
		} else {
			id, text, _ = bytes.Cut(text, []byte(","))
			if id = bytes.TrimSpace(id); bracketed && (string(id) == "null" || string(id) == "None" || string(id) == "NULL") {
				continue
			}
		}
		err = p.one(in, id)
	}
	return err
}

// Unqualified takes the name of an input off an id, if it has one.
func (p *Parser) Unqualified(in Scope, id []byte) (Scope, []byte) {
	if i := bytes.IndexByte(id, ':'); i > 0 {
		if named, ok := p.Names[string(id[:i])]; ok {
			return named, id[i+1:]
		}
	}
	return in, id
}

func (p *Parser) one(in Scope, id []byte) error {
	if in, id = p.Unqualified(in, id); len(id) == 0 {
		return nil
	}
	if first, last, ok := bytes.Cut(id, []byte("..")); ok {
		if r, ok := rangeOf(string(first), string(last)); ok {
			return p.span(in, r)
		}
	}
	return p.ID(in, id)
}

func (p *Parser) value(in Scope, value any) error {
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		return p.object(in, value)
	case []any:
		for _, item := range value {
			if err := p.value(in, item); err != nil {
				return err
			}
		}
		return nil
	}
	return p.one(in, fmt.Append(nil, value))
}

func (p *Parser) object(in Scope, members map[string]any) (err error) {
	for _, member := range []string{"dataset", "table", "topic", "source"} {
		name, isText := members[member].(string)
		if _, isInput := p.Names[member]; isText && !isInput {
			if in, err = p.Named(name); err != nil {
				return err
			}
			delete(members, member)
		}
	}
	if members["from"] != nil {
		return p.bounds(in, members)
	}
	for _, name := range slices.Sorted(maps.Keys(members)) {
		scope := in
		if name != "id" && name != "ids" && members[name] != nil {
			if scope, err = p.Named(name); err != nil {
				return err
			}
		}
		if err := p.value(scope, members[name]); err != nil {
			return err
		}
	}
	return nil
}

// Named returns the input that has a name.
func (p *Parser) Named(name string) (Scope, error) {
	in, ok := p.Names[name]
	if !ok {
		known := strings.Join(slices.Sorted(maps.Keys(p.Names)), ", ")
		return 0, fmt.Errorf("no input is named %.80q, only %s; name one with --from NAME=DATASET", name, known)
	}
	return in, nil
}
