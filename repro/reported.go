package repro

import (
	"fmt"
	"strings"

	"lineal/snapshot"
)

// A Report is what another tool says of a run that lineal did not see.
//
// The start of such a run has only what cannot change. The rest is in its end, which a
// later import replaces if the tool has more to say, or more could be read.
type Report struct {
	Tool string `json:"tool"`
	// Name is what the tool calls the run.
	Name string            `json:"name"`
	Tags map[string]string `json:"tags,omitempty"`
	// Obstacles say why it cannot be replayed.
	Obstacles []string `json:"obstacles,omitempty"`
	// Partial is set if a later import may bring more of it.
	Partial bool `json:"partial,omitempty"`
	// Revision changes with what the tool says, whichever secrets the importer knew.
	Revision snapshot.ID `json:"revision,omitzero"`
}

// checkReported refuses a run of which another tool kept too little for a replay.
func (r *Run) checkReported() error {
	if r.Reported == nil || len(r.Reported.Obstacles) == 0 {
		return nil
	}
	return fmt.Errorf("%s was imported from %s, and cannot be replayed: %s", r, r.Reported.Tool, strings.Join(r.Reported.Obstacles, "; "))
}
