package declared

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// The limits of one file. Values and their bytes count as often as aliases repeat them.
const (
	maxSize     = 8 << 20
	maxDepth    = 32
	maxValues   = 2_000_000
	maxExpanded = 8 * maxSize
)

// read fails only if the file cannot be opened or read. Mistakes are the file's faults.
func read(path string, o Options) (*file, error) {
	in := o.Stdin
	if path != "-" {
		opened, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		defer opened.Close()
		in = opened
	} else if in == nil {
		return nil, errors.New("there is no standard input")
	}
	data, err := io.ReadAll(io.LimitReader(in, maxSize+1))
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", path, err)
	}
	return parse(path, data, o), nil
}

func parse(path string, data []byte, o Options) *file {
	f := &file{path: path}
	if len(data) > maxSize {
		f.fault(1, "it is larger than %d MiB; split it into several files", maxSize>>20)
		return f
	}
	left := budget{maxValues, maxExpanded}
	for decoder := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return f
		} else if err != nil {
			f.syntaxFault(err)
			return f
		}
		if !f.within(&left, document.Content[0], 1) {
			return f
		}
		f.document(document.Content[0], o)
	}
}

func (f *file) syntaxFault(err error) {
	cause, line := strings.TrimPrefix(err.Error(), "yaml: "), 1
	if where, rest, ok := strings.Cut(cause, ": "); ok && strings.HasPrefix(where, "line ") {
		line, _ = strconv.Atoi(where[len("line "):])
		cause = rest
	}
	f.fault(line, "it is not YAML here or just below: %.200s; indent with spaces, and quote a value that has a colon or begins with a sign such as @ or *", cause)
}

type budget struct{ values, bytes int }

// within reports whether a node keeps to the limits. An alias of itself passes that on depth.
func (f *file) within(left *budget, n *yaml.Node, depth int) bool {
	value := target(n)
	left.values, left.bytes = left.values-1, left.bytes-len(value.Value)
	switch {
	case depth > maxDepth:
		f.fault(n.Line, "it is nested more than %d levels deep, or an alias holds itself; no declaration needs that", maxDepth)
		return false
	case left.values < 0 || left.bytes < 0:
		f.fault(n.Line, "with its aliases written out it has more than %d values or %d MiB; split it, or use fewer aliases", maxValues, maxExpanded>>20)
		return false
	}
	return !slices.ContainsFunc(value.Content, func(inner *yaml.Node) bool { return !f.within(left, inner, depth+1) })
}

func target(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

func isNull(n *yaml.Node) bool {
	return n == nil || target(n).Kind == yaml.ScalarNode && target(n).ShortTag() == "!!null"
}

func isMapping(n *yaml.Node) bool { return n != nil && target(n).Kind == yaml.MappingNode }

// A word is a text, and the line that it is on.
type word struct {
	text string
	line int
}

// text reads one value as it is written, so that 1.10 stays 1.10.
func (f *file) text(n *yaml.Node, what string) word {
	switch {
	case isNull(n):
		return word{}
	case target(n).Kind != yaml.ScalarNode:
		f.fault(n.Line, "%s takes one value, not a list or keys; put it in quotes if it is text", what)
		return word{}
	}
	return word{strings.TrimSpace(target(n).Value), n.Line}
}

func (f *file) flag(n *yaml.Node, what string, usual bool) bool {
	switch w := f.text(n, what); strings.ToLower(w.text) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	case "":
	default:
		f.fault(w.line, "%s takes true or false, not %.80q", what, w.text)
	}
	return usual
}

// items takes one value as a list of one.
func items(n *yaml.Node) []*yaml.Node {
	if isNull(n) {
		return nil
	} else if target(n).Kind == yaml.SequenceNode {
		return target(n).Content
	}
	return []*yaml.Node{n}
}

func (f *file) texts(n *yaml.Node, what string) (words []word) {
	for _, item := range items(n) {
		if w := f.text(item, "each of "+what); w.text != "" {
			words = append(words, w)
		}
	}
	return words
}

type pair struct {
	key   word
	value *yaml.Node
}

// pairs returns those of a mapping, and then those that it merges in and does not have.
func (f *file) pairs(n *yaml.Node) (all []pair) {
	content, lines := target(n).Content, map[string]int{}
	var merged []pair
	for i := 0; i+1 < len(content); i += 2 {
		if content[i].ShortTag() == "!!merge" {
			for _, other := range items(content[i+1]) {
				if !isMapping(other) {
					f.fault(other.Line, "<< takes keys, or the alias of some")
					continue
				}
				merged = append(merged, f.pairs(other)...)
			}
			continue
		}
		key := word{strings.TrimSpace(target(content[i]).Value), content[i].Line}
		if key.text == "" {
			f.fault(key.line, "a key is empty, or is not text")
		} else if first := lines[key.text]; first != 0 {
			f.fault(key.line, "%.80s is on line %d too; put the two together", key.text, first)
		} else {
			lines[key.text], all = key.line, append(all, pair{key, content[i+1]})
		}
	}
	for _, p := range merged {
		if lines[p.key.text] == 0 {
			lines[p.key.text], all = p.key.line, append(all, p)
		}
	}
	return all
}

// keys reads a mapping that may have only some keys. Those that begin with x- are the user's own.
func (f *file) keys(n *yaml.Node, what string, known ...string) map[string]*yaml.Node {
	values := map[string]*yaml.Node{}
	if isNull(n) {
		return values
	} else if !isMapping(n) {
		f.fault(n.Line, "%s takes keys, such as %s: …", what, strings.Join(known[:min(len(known), 3)], ": …, "))
		return values
	}
	for _, p := range f.pairs(n) {
		key := p.key.text
		if key == "license" {
			key = "licence"
		}
		if slices.Contains(known, key) {
			values[key] = p.value
		} else if !strings.HasPrefix(key, "x-") {
			f.fault(p.key.line, "%s has no key %.80s; %s", what, key, suggest(key, known))
		}
	}
	return values
}

// An entry is a thing with a name.
type entry struct {
	name word
	keys map[string]*yaml.Node
}

// entries reads a mapping by name, or a list of names and of mappings that have one.
func (f *file) entries(n *yaml.Node, what string, known ...string) (all []entry) {
	if isMapping(n) {
		for _, p := range f.pairs(n) {
			all = append(all, entry{p.key, f.keys(p.value, what, known...)})
		}
		return all
	}
	for _, item := range items(n) {
		e, faults := entry{}, len(f.faults)
		if isMapping(item) {
			e.keys = f.keys(item, what, append([]string{"name"}, known...)...)
			e.name = f.text(e.keys["name"], "name")
		} else {
			e.name = f.text(item, what)
		}
		if e.name.text != "" {
			all = append(all, e)
		} else if len(f.faults) == faults {
			f.fault(item.Line, "%s in a list needs a name, as in - name: orders", what)
		}
	}
	return all
}
