// Package env describes what a command ran on, and how two such descriptions
// differ, and builds one again. Start with [Capture], then [Drift] and [Build].
//
// An [Environment] is the software, and has the same bytes on any host that
// has the same software. A [Machine] is the hardware and kernel under it.
package env

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// MaxSize is the size in bytes of the largest encoding that Decode accepts.
const MaxSize = 16 << 20

// An Environment is the software around a command. It names no machine and no
// absolute path. An empty field is one that is unknown or does not apply.
//
// Its encoding decides its id, so fields keep their order, and a new field
// must be left out when empty.
type Environment struct {
	System       string `json:"system"`                 // as GOOS
	Architecture string `json:"architecture"`           // as GOARCH
	Distribution string `json:"distribution,omitempty"` // "debian 12"
	Libc         string `json:"libc,omitempty"`         // "glibc 2.36"

	// Program is what the command starts, unless that is Python. For a script
	// it is the interpreter on the #! line.
	Program Program `json:"program,omitzero"`
	// Python is the command's own interpreter, or else the python3 on PATH.
	Python Interpreter `json:"python,omitzero"`

	// Packages are those that Python can import, less those that conda put there.
	Packages []Package      `json:"packages,omitempty"`
	Conda    []CondaPackage `json:"conda,omitempty"`
	Locks    []LockFile     `json:"locks,omitempty"`

	// Image is the container image: a reference, or else a description with spaces.
	Image string `json:"image,omitempty"`
	// Isolated is set when Python runs in a virtual environment on top of the
	// conda one, and cannot import what conda installed.
	Isolated bool `json:"isolated,omitempty"`
}

// A Program is an executable. Only well-known interpreters have a version.
type Program struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
}

// An Interpreter is a build of Python.
type Interpreter struct {
	Implementation string `json:"implementation"`      // "CPython"
	Version        string `json:"version"`             // "3.11.7"
	ABIFlags       string `json:"abi_flags,omitempty"` // "t" for free threading, "d" for debug
}

// A Package is an installed Python distribution.
type Package struct {
	Name    string `json:"name"` // normalised: lower case, with hyphens
	Version string `json:"version"`

	// The rest is set only for a package that did not come from an index.
	URL          string `json:"url,omitempty"` // with no credentials
	VCS          string `json:"vcs,omitempty"` // "git"
	Commit       string `json:"commit,omitempty"`
	Subdirectory string `json:"subdirectory,omitempty"`
	SHA256       string `json:"sha256,omitempty"` // of the archive
	Local        bool   `json:"local,omitempty"`  // from a file or folder, whose path is not kept
	Editable     bool   `json:"editable,omitempty"`
	System       bool   `json:"system,omitempty"` // from the operating system's packages
}

// A CondaPackage is one record of a conda environment.
type CondaPackage struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Build   string `json:"build,omitempty"`
	URL     string `json:"url,omitempty"` // with no credentials; empty for a local channel
	SHA256  string `json:"sha256,omitempty"`
}

// A LockFile is a file in the workspace that lists dependencies.
type LockFile struct {
	Path   string `json:"path"`   // a slash path from the workspace's root
	BLAKE3 string `json:"blake3"` // in hex
}

// Encode returns e as canonical JSON: the order of its lists does not matter.
func (e Environment) Encode() []byte {
	data, err := json.Marshal(e.sorted())
	if err != nil {
		panic(err) // strings, booleans and slices always encode
	}
	return data
}

func (e Environment) sorted() Environment {
	e.Packages = sortedBy(e.Packages, func(p Package) string { return p.Name })
	e.Conda = sortedBy(e.Conda, func(p CondaPackage) string { return p.Name })
	e.Locks = sortedBy(e.Locks, func(l LockFile) string { return l.Path })
	return e
}

func sortedBy[T any](list []T, key func(T) string) []T {
	return slices.SortedFunc(slices.Values(list), func(a, b T) int {
		if order := cmp.Compare(key(a), key(b)); order != 0 {
			return order
		}
		return cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))
	})
}

// Decode reads what Encode wrote. It skips fields that it does not know.
func Decode(data []byte) (Environment, error) {
	if len(data) > MaxSize {
		return Environment{}, fmt.Errorf("decode environment: %d bytes is over the limit of %d", len(data), MaxSize)
	}
	var e Environment
	if err := json.Unmarshal(data, &e); err != nil {
		return Environment{}, fmt.Errorf("decode environment: %w", err)
	}
	if e.System == "" || e.Architecture == "" {
		return Environment{}, errors.New("decode environment: it names no system or no architecture")
	}
	return e, nil
}

// Summary is one line, such as "linux/amd64, CPython 3.11.7, 42 packages".
func (e Environment) Summary() string {
	parts := []string{e.System + "/" + e.Architecture, e.Program.describe(), e.Python.describe()}
	if n := len(e.Packages) + len(e.Conda); n > 0 {
		parts = append(parts, count(n, "package"))
	}
	return join(", ", append(parts, labelled("image ", e.Image))...)
}

func (p Program) describe() string { return join(" ", p.Name, p.Version) }

func (i Interpreter) describe() string { return join(" ", i.Implementation, i.Version+i.ABIFlags) }

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// join leaves out empty parts.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(s string) bool { return s == "" }), separator)
}
