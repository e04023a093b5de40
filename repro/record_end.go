package repro

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"lineal/lineage"
	"lineal/repro/internal/observe"
	"lineal/repro/internal/slash"
	"lineal/snapshot"
)

// An ending is all that is known, besides the run itself, when a command has ended and
// nothing of that is stored yet. It survives encoding/gob.
type ending struct {
	Seen *observe.Observation
	// Settled are the declared outputs that were written.
	Settled  []product
	Software []byte
	// Globs are as in observe.Mentions.
	Globs []string
}

// A closer stores an ending.
type closer struct {
	*execution
	ending
	w      *snapshot.Workspace
	layout *observe.Layout
	// code has the nodes of the run's code, by path. Amended is set once they are not
	// those that it began with.
	code    map[string]snapshot.Node
	amended bool
	// files are for the run's own listing, and reads for that of each input.
	files []File
	reads map[string][]File
	// observed has the inputs that the command was seen to use.
	observed map[string]bool
	// sources has the places of the outside datasets that it used.
	sources map[string]string
}

func newCloser(e *execution, w *snapshot.Workspace, end ending) *closer {
	c := &closer{execution: e, ending: end, w: w, layout: observe.NewLayout(e.Root), reads: map[string][]File{}, observed: map[string]bool{}, sources: map[string]string{}}
	for _, v := range end.Seen.Visits {
		if v.Source != "" {
			c.sources[v.Dataset] = v.Source
		}
	}
	return c
}

// end looks at what the command left, before anything else can change it.
func (r *recorder) end(ctx context.Context) *closer {
	end := ending{Seen: r.observed(ctx), Software: r.first.Encode()}
	for _, gap := range r.first.Gaps {
		r.warn("%s", gap)
	}
	r.addLateOutputs(ctx)
	r.addMatches(ctx, end.Seen)
	r.Unstored = append(r.Unstored, r.unmatched...)
	for i := range r.outputs {
		out := &r.outputs[i]
		if r.Folders = append(r.Folders, out.folders...); out.settle(r.Root, r.warn) {
			end.Settled = append(end.Settled, out.product)
		} else if !out.matched {
			r.Unstored = append(r.Unstored, out.Dataset)
		}
	}
	if len(end.Settled) == 0 && len(r.unmatched) == 0 {
		for _, p := range r.patterns {
			r.warn("the command wrote nothing that matches %s", p.text)
			r.Unstored = append(r.Unstored, p.text)
		}
	}
	mentions := r.mentions(ctx, end.Seen)
	r.setVariables(r.vars, mentions.Variables, r.secrets)
	end.Globs = mentions.Globs
	return newCloser(r.execution, r.w, end)
}

// maxSearchedFiles bounds the source that is searched for an untraced run's variables.
const maxSearchedFiles = 5000

// mentions gathers what the command line and the code name.
func (r *recorder) mentions(ctx context.Context, seen *observe.Observation) (m observe.Mentions) {
	m.Add([]byte(strings.Join(r.spec.Command, "\n") + "\n" + r.sources))
	for _, f := range seen.Files {
		m.Merge(f.Mentions)
	}
	if r.sawAll() {
		return m
	}
	searched := 0
	for item, err := range r.repo.Walk(ctx, r.Code) {
		if err != nil || searched == maxSearchedFiles {
			break
		}
		if item.Type.IsFile() && item.Size <= observe.MaxSearched && (observe.IsSource(item.Path) || item.Type == snapshot.Executable) {
			text, _ := os.ReadFile(slash.At(r.Root, item.Path)) // one that has gone names nothing
			m.Add(text)
			searched++
		}
	}
	return m
}

// conclude stores the ending. Until that is done, a copy on disk lets [Finish] do it.
func (c *closer) conclude(ctx context.Context) error {
	pending, saveErr := c.save()
	recorded, err := c.store(ctx)
	if recorded {
		pending.remove()
		return err
	}
	c.Status, c.Outputs = lineage.Unfinished, []Output{}
	if saveErr != nil {
		return fmt.Errorf("the command ended and its outputs are in place, but they were not recorded: %w", errors.Join(err, saveErr))
	}
	return &UnfinishedError{Run: c.ID, Err: err}
}
