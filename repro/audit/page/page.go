// Package page writes an audit as one HTML page, which has no script and loads nothing.
// Start at [WriteFile] or [Write].
package page

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"lineal/lineage"
	"lineal/repro/audit"
	"lineal/repro/audit/internal/whole"
	"lineal/snapshot"
)

var kind = whole.Kind{Name: "audit page", Magic: `<!DOCTYPE html>
<html lang="en" data-generator="lineal">`}

var (
	//go:embed page.html
	markup string
	//go:embed page.css
	style string
)

var parsed = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("page").Funcs(functions()).Parse(kind.Magic + "\n" + markup))
})

// A view is a report as the template reads it.
type view struct {
	*audit.Report
	Now     time.Time
	Style   template.CSS
	Policy  string
	Drawing drawing
	// Outside are the graph's assets, and versions of them, that the repository does not hold.
	Outside []*lineage.Node
	assets  map[snapshot.ID]*audit.Asset
}

// WriteFile is [Write] to a file. It replaces only another page, and only once all is written.
func WriteFile(path string, r *audit.Report, now time.Time) error {
	return kind.Write(path, func(file *os.File) error { return Write(file, r, now) })
}

// CheckPath fails if [WriteFile] would refuse a path, since another kind of file is there.
func CheckPath(path string) error { return kind.CheckPath(path) }

// Write writes the page of a report, and dates it.
func Write(w io.Writer, r *audit.Report, now time.Time) error {
	css := strings.ReplaceAll(style, "\r", "") // a browser hashes it with plain line ends
	sum := sha256.Sum256([]byte(css))
	v := &view{
		Report: r, Now: now, Style: template.CSS(css), Drawing: draw(r), assets: r.AssetsByNode(),
		Policy: "default-src 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'; base-uri 'none'; form-action 'none'",
	}
	for _, n := range r.Nodes {
		if r.Version(n.ID) == nil && slices.Contains(lineage.AssetKinds(), n.Kind) {
			v.Outside = append(v.Outside, n)
		}
	}
	var page bytes.Buffer
	if err := parsed().Execute(&page, v); err != nil {
		return err
	}
	_, err := w.Write(showHidden(page.Bytes()))
	return err
}

// showHidden spells out the characters that would not be seen, or would reorder the text
// around them. The template has none of its own.
func showHidden(page []byte) []byte {
	shown := make([]byte, 0, len(page))
	for _, r := range string(page) {
		if r != '\n' && r != '\r' && r != '\t' && (unicode.IsControl(r) || r >= 0x600 && unicode.Is(unicode.Bidi_Control, r)) {
			shown = fmt.Appendf(shown, `\u%04x`, r)
		} else {
			shown = append(shown, string(r)...)
		}
	}
	return shown
}

// Asset returns what is stated of a node's asset, which may be nothing.
func (v *view) Asset(id snapshot.ID) *audit.Asset {
	if a := v.assets[id]; a != nil {
		return a
	}
	return &audit.Asset{}
}

// Kinds returns the kinds of gap to list. The rare ones are there only if they are found.
func (v *view) Kinds() []audit.GapKind {
	return slices.DeleteFunc(audit.GapKinds(), func(kind audit.GapKind) bool {
		return (kind == audit.Cut || kind == audit.Inconsistent) && len(v.FindingsOf(kind)) == 0
	})
}

// Overlapping counts the pairs of training and evaluation data that have something in common.
func (v *view) Overlapping() (n int) {
	for _, o := range v.Evaluation.Overlaps {
		if o.Found() {
			n++
		}
	}
	return n
}

// SameSoftware returns an earlier run of the page that had the same environment, or nil.
func (v *view) SameSoftware(run *audit.Run) *audit.Run {
	if first := v.Runs[slices.IndexFunc(v.Runs, func(other *audit.Run) bool { return other.Env == run.Env })]; first != run {
		return first
	}
	return nil
}
