package snapshot

import "lineal/objstore/journal"

// ID returns what all the stores of one repository share.
func (r *Repository) ID() string { return r.format.Repository }

// Position returns the last entry that the repository has taken in.
func (r *Repository) Position() journal.Position {
	if st := r.current(); st != nil {
		return st.at
	}
	return journal.Position{}
}
