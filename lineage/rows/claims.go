package rows

import (
	"encoding/json"

	"lineal/lineage"
	"lineal/snapshot"
)

// claims returns, by version, the tables from which a link leads on that no run stands
// behind. The graph of versions has no edge for those.
func (w *walk) claims() (map[snapshot.ID][]place, error) {
	all := map[snapshot.ID][]place{}
	for r, err := range w.session.Repo.Records(w.session.ctx, Kind) {
		if err != nil {
			return nil, err
		}
		var body record
		if json.Unmarshal(r.Body, &body) != nil {
			continue
		}
		for _, in := range body.Sources {
			near := body.Table.place
			if w.downstream() {
				near = in.place
			}
			if in.Claimed {
				all[near.Version] = append(all[near.Version], near)
			}
		}
	}
	return all, nil
}

// bridge takes in whole the far end of each such link from a table whose version was reached whole.
func (w *walk) bridge(from place, depth int) error {
	s, err := w.stopAt(from)
	if err != nil {
		return err
	}
	links, err := w.linksAt(s)
	for _, l := range links {
		if !l.Claimed {
			continue
		}
		near := w.whole[from.Version]
		if w.depth = depth + 1; w.q.Depth > 0 && w.depth > w.q.Depth {
			if near != nil {
				near.More = true
			}
			continue
		}
		end, _ := w.far(l)
		far, err := w.stopAt(end.place)
		if err != nil {
			return err
		}
		if to := w.widenTo(nodeOf(far.target.Version)); near != nil && to != nil {
			w.connect(near, to, lineage.Edge{Evidence: lineage.Declared, Uncertain: true})
		}
	}
	return err
}
