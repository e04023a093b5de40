package page

import (
	"slices"

	"lineal/lineage"
	"lineal/snapshot"
)

// The bounds of a drawing, which keep it legible on a sheet of paper.
const maxDrawn, maxLayers, maxAcross = 200, 15, 5

// A place is a box of the drawing, or a point that a long edge passes through.
type place struct {
	// nodes has one, or the several that a crowded layer folds, or none for a point.
	nodes []*lineage.Node
	// layer counts up from the subjects, and below has the places that it leads to.
	layer int
	below []*place
	x     float64
}

// A route is an edge, from its source down through its points.
type route struct {
	lineage.Edge
	places []*place
}

// layersOf puts each node one layer above the highest that it leads to. An edge that would
// close a cycle does not count.
func layersOf(nodes []*lineage.Node, edges []lineage.Edge) map[snapshot.ID]int {
	onward, layers, begun := map[snapshot.ID][]snapshot.ID{}, map[snapshot.ID]int{}, map[snapshot.ID]bool{}
	for _, e := range edges {
		onward[e.From] = append(onward[e.From], e.To)
	}
	var visit func(snapshot.ID)
	visit = func(id snapshot.ID) {
		layer := 0
		begun[id] = true
		for _, to := range onward[id] {
			if !begun[to] {
				visit(to)
			}
			if below, done := layers[to]; done {
				layer = max(layer, below+1)
			}
		}
		layers[id] = layer
	}
	for _, n := range slices.Backward(nodes) {
		if !begun[n.ID] {
			visit(n.ID)
		}
	}
	return layers
}

// arrange returns the layers of the nearest part of a graph, the routes between them, and how
// many nodes it leaves out.
func arrange(graph *lineage.Result) (layers [][]*place, routes []route, omitted int) {
	nodes, near := graph.Nodes[:min(len(graph.Nodes), maxDrawn)], map[snapshot.ID]bool{}
	for _, n := range nodes {
		near[n.ID] = true
	}
	edges := slices.DeleteFunc(slices.Clone(graph.Edges), func(e lineage.Edge) bool { return !near[e.From] || !near[e.To] })
	layerOf, places := layersOf(nodes, edges), map[snapshot.ID]*place{}
	for _, n := range nodes {
		at := layerOf[n.ID]
		if at >= maxLayers {
			continue
		}
		for len(layers) <= at {
			layers = append(layers, nil)
		}
		if len(layers[at]) < maxAcross {
			layers[at] = append(layers[at], &place{layer: at})
		}
		p := layers[at][len(layers[at])-1]
		p.nodes, places[n.ID] = append(p.nodes, n), p
	}
	// The edges that leave one place share their points.
	type passage struct {
		from  *place
		layer int
	}
	points := map[passage]*place{}
	for _, e := range edges {
		from, to := places[e.From], places[e.To]
		if from == nil || to == nil || from == to || slices.ContainsFunc(routes, func(r route) bool {
			return r.places[0] == from && r.places[len(r.places)-1] == to && r.Evidence == e.Evidence
		}) {
			continue
		}
		way := []*place{from}
		for at := from.layer - 1; at > to.layer; at-- {
			if points[passage{from, at}] == nil {
				points[passage{from, at}] = &place{layer: at}
				layers[at] = append(layers[at], points[passage{from, at}])
			}
			way = append(way, points[passage{from, at}])
		}
		way = append(way, to)
		for i := 0; i < len(way)-1 && from.layer > to.layer; i++ {
			way[i].below = append(way[i].below, way[i+1])
		}
		routes = append(routes, route{e, way})
	}
	return layers, routes, len(graph.Nodes) - len(places)
}

func (p *place) width() float64 {
	if p.nodes == nil {
		return 0
	}
	return boxWidth
}

// spread puts each place as near as there is room to the middle of those that it leads to.
func spread(layer []*place) {
	for _, p := range layer {
		for _, to := range p.below {
			p.x += to.x / float64(len(p.below))
		}
	}
	slices.SortStableFunc(layer, func(a, b *place) int { return int(a.x - b.x) })
	pushed := 0.0
	for i := 1; i < len(layer); i++ {
		least := layer[i-1].x + (layer[i-1].width()+layer[i].width())/2 + boxGap
		pushed, layer[i].x = pushed+max(0, least-layer[i].x), max(least, layer[i].x)
	}
	for _, p := range layer {
		p.x -= pushed / float64(len(layer))
	}
}
