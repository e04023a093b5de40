package table

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go"
	meta "github.com/parquet-go/parquet-go/format"
)

// A node is a field of a Parquet schema. It puts a nested value together as JSON.
type node struct {
	name string
	// label is the name as it begins a member of an object.
	label              []byte
	repeated, optional bool
	// The levels at which it is present, and at which it repeats.
	definition, repetition int
	shape                  shape
	children               []*node
	leaves                 []*leaf
}

type shape uint8

const (
	group shape = iota
	primitive
	// A wrapper stands for its one child, as a list does for its elements.
	wrapper
	// An entry is a key and a value of a map.
	entry
)

func newNode(c *parquet.Column, depth int) (*node, error) {
	n := &node{
		name: c.Name(), label: append(appendString(nil, []byte(c.Name())), ':'), repeated: c.Repeated(), optional: c.Optional(),
		definition: c.MaxDefinitionLevel(), repetition: c.MaxRepetitionLevel(),
	}
	if c.Leaf() {
		n.shape, n.leaves = primitive, []*leaf{{index: c.Index(), repeated: n.repetition > 0, write: writerOf(c.Type())}}
		return n, nil
	}
	if depth > maxNesting || len(c.Columns()) == 0 {
		return nil, fmt.Errorf("%s has no fields, or nests more than %d deep", c.Name(), maxNesting)
	}
	for _, column := range c.Columns() {
		child, err := newNode(column, depth+1)
		if err != nil {
			return nil, err
		}
		n.children, n.leaves = append(n.children, child), append(n.leaves, child.leaves...)
	}
	inner := n.children[0]
	if len(n.children) > 1 || !inner.repeated {
		return n, nil
	}
	switch logicalType(c.Type()).(type) {
	case *meta.ListType:
		// Older writers repeat the element itself, which the format tells by these signs.
		if n.shape = wrapper; len(inner.children) == 1 && !inner.children[0].repeated && inner.name != "array" && inner.name != n.name+"_tuple" {
			inner.shape = wrapper
		}
	case *meta.MapType:
		if n.shape = wrapper; len(inner.children) == 2 {
			inner.shape = entry
		}
	}
	return n, nil
}

// absent takes the nulls that stand for the node, if it is not in the present row.
func (n *node) absent() bool {
	if !n.optional && !n.repeated || n.leaves[0].peek().DefinitionLevel() >= n.definition {
		return false
	}
	for _, l := range n.leaves {
		l.take()
	}
	return true
}

// appendCell appends the next row's value of a column.
func (n *node) appendCell(dst []byte) ([]byte, kind) {
	if n.shape == primitive && !n.repeated {
		if v := n.leaves[0].take(); !v.IsNull() {
			return n.leaves[0].write(dst, v)
		}
		return dst, null
	}
	start := len(dst)
	switch dst = n.appendJSON(dst); dst[start] {
	case '[':
		return dst, list
	case '{':
		return dst, structure
	}
	return dst[:start], null
}

func (n *node) appendJSON(dst []byte) []byte {
	if !n.repeated {
		if n.absent() {
			return append(dst, "null"...)
		}
		return n.appendOne(dst)
	}
	brackets := "[]"
	if n.shape == entry {
		brackets = "{}"
	}
	if dst = append(dst, brackets[0]); !n.absent() {
		for dst = n.appendOne(dst); n.leaves[0].repeats(n.repetition) && len(dst) <= blockSize+maxRowSize; {
			dst = n.appendOne(append(dst, ','))
		}
	}
	return append(dst, brackets[1])
}

func (n *node) appendOne(dst []byte) []byte {
	start := len(dst)
	switch n.shape {
	case wrapper:
		return n.children[0].appendJSON(dst)
	case entry:
		if dst = n.children[0].appendJSON(dst); dst[start] != '"' {
			dst = quoteFrom(dst, start)
		}
		return n.children[1].appendJSON(append(dst, ':'))
	case primitive:
		v := n.leaves[0].take()
		if v.IsNull() {
			return append(dst, "null"...)
		}
		dst, k := n.leaves[0].write(dst, v)
		// JSON has no NaN or infinity.
		if !k.bare() || k == number && dst[len(dst)-1] > '9' {
			return quoteFrom(dst, start)
		}
		return dst
	}
	separator := byte('{')
	for _, child := range n.children {
		dst, separator = child.appendJSON(append(append(dst, separator), child.label...)), ','
	}
	return append(dst, '}')
}

// quoteFrom makes a JSON string of the end of dst.
func quoteFrom(dst []byte, start int) []byte {
	return appendString(dst[:start], slices.Clone(dst[start:]))
}

func appendString(dst, text []byte) []byte {
	if !slices.ContainsFunc(text, func(c byte) bool { return c < ' ' || c == '"' || c == '\\' }) {
		return append(append(append(dst, '"'), text...), '"')
	}
	quoted, _ := json.Marshal(string(text))
	return append(dst, quoted...)
}
