package lineage

import (
	"cmp"
	"encoding/json"
	"slices"
	"time"

	"lineal/lineage/internal/nodes"
)

// A Definition says how a feature or a metric is worked out.
type Definition struct {
	// ID is the [Definition.Digest], so that it is the same in every clone.
	ID string `json:"id"`
	// Version is what its authors call it, if anything.
	Version string `json:"version,omitempty"`
	Formula
	// Columns are by name.
	Columns map[string]Formula `json:"columns,omitempty"`
}

// A Formula defines an asset or a column. From is sorted, and has no namespaces.
type Formula struct {
	Text string   `json:"text,omitempty"`
	Type string   `json:"type,omitempty"`
	From []string `json:"from,omitempty"`
}

// Digest returns a hash of all but the ID and the Version.
func (d Definition) Digest() string {
	d.ID, d.Version = "", ""
	data, _ := json.Marshal(d) // it is plain data
	return digestOf(string(data))
}

// String names the definition as a user would.
func (d *Definition) String() string {
	short := d.ID[:min(len(d.ID), 10)]
	if d.Version == "" {
		return short
	}
	return d.Version + " (" + short + ")"
}

// A Period is a time during which one definition held.
type Period struct {
	*Definition
	Source string    `json:"source"`
	Since  time.Time `json:"since"`
	// Until is zero if it still holds.
	Until time.Time `json:"until,omitzero"`
}

// definitionsOf returns the history of an asset's definition, the latest first. Of several
// sources that define it, the one that changed its definition last holds.
func (s *scope) definitionsOf(asset nodes.Number) (periods []Period) {
	type change struct {
		stating
		holder string
	}
	var changes []change
	for _, holder := range s.declarationHolders(asset) {
		for stated := range s.statings(holder, facetDeclaration) {
			if stated.time() <= s.horizon {
				changes = append(changes, change{stated, holder})
			}
		}
	}
	slices.SortFunc(changes, func(a, b change) int { return cmp.Compare(a.stating, b.stating) })
	held := map[string]Period{}
	for i, c := range changes {
		d, at := valueOf[*Facets](s, c.stating).Declaration, timeAt(c.time())
		if before := held[c.holder]; d.Definition == nil {
			delete(held, c.holder)
		} else if before.Definition != nil && before.ID == d.Definition.ID {
			held[c.holder] = Period{Definition: d.Definition, Source: d.Source, Since: before.Since}
		} else {
			held[c.holder] = Period{Definition: d.Definition, Source: d.Source, Since: at}
		}
		if i+1 == len(changes) || changes[i+1].time() != c.time() {
			periods = continued(periods, latestOf(held), at)
		}
	}
	slices.Reverse(periods)
	return periods
}

func latestOf(held map[string]Period) (latest Period) {
	for _, p := range held {
		if latest.Definition == nil || cmp.Or(p.Since.Compare(latest.Since), cmp.Compare(p.Source, latest.Source), cmp.Compare(p.ID, latest.ID)) > 0 {
			latest = p
		}
	}
	return latest
}

// continued adds to a history, the oldest first, that a definition or none holds from a time.
func continued(periods []Period, p Period, at time.Time) []Period {
	if n := len(periods); n > 0 && periods[n-1].Until.IsZero() {
		last := &periods[n-1]
		if p.Definition != nil && p.ID == last.ID {
			last.Definition, last.Source = p.Definition, p.Source
			return periods
		}
		last.Until = at
	}
	if p.Since = at; p.Definition != nil {
		periods = append(periods, p)
	}
	return periods
}

// periodAt returns the one of a history that held at a time, or nil.
func periodAt(periods []Period, at int64) *Period {
	for i, p := range periods {
		if nanoseconds(p.Since) <= at && (p.Until.IsZero() || at < nanoseconds(p.Until)) {
			return &periods[i]
		}
	}
	return nil
}
