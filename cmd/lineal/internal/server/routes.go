package server

import (
	_ "embed"
	"net/http"
	"strings"
)

//go:embed openapi.yaml
var openAPI string

// A Route is a request that the server answers.
type Route struct {
	Method, Path string
	// Parameters are the names that its query may have.
	Parameters []string

	needs  right
	reads  source
	answer answerer
}

// An answerer returns a document, a download, or a value to send as JSON.
type answerer func(*Server, *request) (any, error)

// A source is what a route's answer comes from.
type source int

const (
	// nothing is for a route that is no question. It ignores parameters that it does not know.
	nothing source = iota
	// The graph looks at the journal by itself.
	graph
	// The repository's records are refreshed first.
	records
)

// Routes lists all that a server answers, but for the files of the page.
func Routes() []Route {
	const get, post = http.MethodGet, http.MethodPost
	const scope = "namespace column assets at since env depth"
	const walk = "node " + scope + " limit kind count row key"
	takes := strings.Fields
	return []Route{
		{post, "/api/v1/lineage", takes("env"), writer, nothing, (*Server).takeEvent},
		{post, "/api/v1/lineage/batch", takes("env"), writer, nothing, (*Server).takeBatch},
		{post, "/api/v1/predictions", nil, writer, nothing, (*Server).takePredictions},
		{get, "/api/v1/trace", takes(walk), reader, graph, (*Server).trace},
		{get, "/api/v1/impact", takes(walk), reader, graph, (*Server).impact},
		{get, "/api/v1/path", takes("from to " + scope + " limit"), reader, graph, (*Server).path},
		{get, "/api/v1/audit", takes("node row key prediction profile require forbid-tag"), reader, records, (*Server).audit},
		{get, "/api/v1/show", takes("node namespace at"), reader, graph, (*Server).show},
		{get, "/api/v1/search", takes("text kind env limit"), reader, graph, (*Server).search},
		{get, "/api/v1/check", takes("rule stale limit"), reader, graph, (*Server).check},
		{get, "/api/v1/datasets", takes("name offset limit"), reader, records, (*Server).datasets},
		{get, "/api/v1/log", takes("node all offset limit"), reader, records, (*Server).history},
		{get, "/api/v1/version", takes("node"), reader, records, (*Server).version},
		{get, "/api/v1/origin", takes("node offset limit"), reader, records, (*Server).origin},
		{get, "/api/v1/ls", takes("node start cursor limit"), reader, records, (*Server).files},
		{get, "/api/v1/cat", takes("node"), writer, records, (*Server).cat},
		{get, "/api/v1/preview", takes("node offset limit"), writer, records, (*Server).preview},
		{get, "/api/v1/profile", takes("node"), writer, records, (*Server).profile},
		{get, "/api/v1/diff", takes("from to offset limit"), reader, records, (*Server).diff},
		{get, "/api/v1/diff/rows", takes("from to key no-key samples"), writer, records, (*Server).diffRows},
		{get, "/api/v1/runs", takes("job status where sort reverse offset limit"), reader, records, (*Server).runs},
		{get, "/api/v1/run", takes("node"), reader, records, (*Server).run},
		{get, "/api/v1/run/log", takes("node tail"), writer, records, (*Server).runLog},
		{get, "/api/v1/why", takes("from to"), writer, records, (*Server).why},
		{get, "/api/v1/access", nil, reader, graph, (*Server).access},
		{get, "/api/v1/openapi.yaml", nil, anyone, nothing, fixed(document{contentType: "application/yaml", text: openAPI})},
		{get, "/healthz", nil, anyone, nothing, (*Server).healthz},
		{get, "/metrics", nil, reader, nothing, (*Server).writeMetrics},
	}
}

func fixed(d document) answerer { return func(*Server, *request) (any, error) { return d, nil } }
