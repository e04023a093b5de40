// Package tree stores a folder as a tree of sorted pages, so that one edit
// rewrites a few pages however large the folder is. The encoding and the rule
// that ends a page decide the ids of folders, and never change.
//
// Start at [Builder] to make a tree and at [Loader] to read one.
package tree

import (
	"errors"
	"strings"

	"lineal/snapshot/internal/blob"
)

// A Type says what an entry is. The values are part of the stored format.
type Type uint8

// The types of entry.
const (
	File Type = iota
	Executable
	Folder
	Link
)

// IsFile reports whether t is a file, executable or not.
func (t Type) IsFile() bool { return t <= Executable }

var typeNames = [...]string{"file", "executable", "folder", "link"}

func (t Type) String() string { return typeNames[t] }

// MarshalText returns the type's name.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads a type's name.
func (t *Type) UnmarshalText(text []byte) error {
	for i, name := range typeNames {
		if name == string(text) {
			*t = Type(i)
			return nil
		}
	}
	return errors.New("unknown type of entry")
}

// A Node is a file, folder or symbolic link, apart from its name. Equal nodes
// have equal content.
type Node struct {
	Type Type `json:"type"`
	// ID is a file's plain BLAKE3, a folder's top page, or a hash of Target.
	ID blob.ID `json:"id"`
	// Size counts the bytes of all files at or under the node.
	Size int64 `json:"size"`
	// Files counts the files and links at or under the node.
	Files  int64  `json:"files"`
	Target string `json:"-"`
}

var linkDomain = blob.NewDomain("lineal 1 link")

// NewLink returns the node of a symbolic link.
func NewLink(target string) Node {
	return Node{Type: Link, ID: linkDomain.Sum([]byte(target)), Files: 1, Target: target}
}

// An Entry is a node and its name, which is raw bytes.
type Entry struct {
	Name string
	Node
}

// A Page is a run of entries in name order. Above level 0, an entry is a Folder
// that stands for a page one level down, and has the last name found there.
type Page struct {
	Level   int
	Entries []Entry
}

// Limits of a tree.
const (
	MaxName   = 1024
	MaxTarget = 4096
	// MaxDepth bounds the nesting of folders.
	MaxDepth = 256
	maxLevel = 12
)

// ValidName reports whether name can stand in a tree.
func ValidName(name string) bool {
	return name != "" && name != "." && name != ".." && len(name) <= MaxName && !strings.ContainsAny(name, "/\x00")
}

func (p Page) encode() []byte {
	b := blob.AppendNumber(make([]byte, 0, 64*len(p.Entries)+1), int64(p.Level))
	for _, e := range p.Entries {
		b = e.Append(blob.AppendText(b, e.Name))
	}
	return b
}

// Append appends the node's encoding to b.
func (n Node) Append(b []byte) []byte {
	b = append(b, byte(n.Type))
	switch n.Type {
	case Link:
		return blob.AppendText(b, n.Target)
	case Folder:
		b = blob.AppendNumber(b, n.Files)
	}
	return append(blob.AppendNumber(b, n.Size), n.ID[:]...)
}

// DecodeNode takes what Append wrote.
func DecodeNode(d *blob.Decoder) Node {
	n := Node{Type: Type(d.Number(int64(Link))), Files: 1}
	switch n.Type {
	case Link:
		if n = NewLink(string(d.Text(MaxTarget))); n.Target == "" || strings.Contains(n.Target, "\x00") {
			d.Fail()
		}
		return n
	case Folder:
		n.Files = d.Size()
	}
	n.Size, n.ID = d.Size(), d.ID()
	return n
}

// ErrMalformed reports a page that no correct writer makes.
var ErrMalformed = errors.New("malformed tree page")

// DecodePage reads a page. It refuses names that could lead out of a folder,
// and names that repeat or are out of order.
func DecodePage(data []byte) (Page, error) {
	d := blob.NewDecoder(data)
	p := Page{Level: int(d.Number(maxLevel)), Entries: make([]Entry, 0, min(len(data)/40+1, maxEntries))}
	for last := ""; d.More(); {
		e := Entry{Name: string(d.Text(MaxName)), Node: DecodeNode(&d)}
		if !ValidName(e.Name) || e.Name <= last || p.Level > 0 && e.Type != Folder || len(p.Entries) == maxEntries {
			d.Fail()
		}
		p.Entries, last = append(p.Entries, e), e.Name
	}
	if !d.Done() || p.Level > 0 && len(p.Entries) == 0 {
		return Page{}, ErrMalformed
	}
	return p, nil
}

// node returns the Folder node of a page with the given id.
func (p Page) node(id blob.ID) Node {
	n := Node{Type: Folder, ID: id}
	for _, e := range p.Entries {
		n.Size += e.Size
		n.Files += e.Files
	}
	return n
}
