package main

import (
	"context"
	"net/http"
	"strings"
	"time"
)

// page times what the web page asks of a server, for searches and for the hub. A view's
// requests are sent one after another, though a browser sends some of them at once.
func (t *graphTrial) page(ctx context.Context, s *served) error {
	const hub = "node=t0&namespace=" + graphNamespace
	for _, view := range [][2]string{
		{"search, for few", "search?limit=100&text=t1234"},
		{"search, for none", "search?limit=100&text=orders"},
		{"search, for all", "search?limit=100&text=bench+t"},
		{"search, by kind", "search?limit=100&text=t&kind=model"},
		{"the hub's facts", "show?" + hub},
		{"the hub's graph", "trace?depth=1&limit=1&" + hub + " trace?assets=true&depth=3&limit=150&" + hub +
			" impact?assets=true&depth=3&limit=150&" + hub + " impact?assets=true&depth=1&count=true&" + hub},
	} {
		var times []float64
		for range t.opts.repeats + 2 {
			began := time.Now()
			for route := range strings.FieldsSeq(view[1]) {
				if err := s.call(ctx, http.MethodGet, "/api/v1/"+route, nil); err != nil {
					return err
				}
			}
			times = append(times, since(began))
		}
		t.bound("graph", "page: "+view[0], "within a second", quantile(times, 0.5), 1000, 1, "ms")
	}
	return nil
}
