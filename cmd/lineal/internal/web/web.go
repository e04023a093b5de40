// Package web holds the page of lineal serve: static files that use only the public API.
// They need no build. Start at page/main.js; package.json has the checks.
package web

import (
	"cmp"
	"embed"
	"path"
	"strings"
)

//go:embed page/*.* page/graph page/views page/third_party/*.js page/third_party/*.txt
var page embed.FS

// A File is a part of the page, and the content security policy to send with it.
type File struct{ Type, Text, Policy string }

const (
	// pagePolicy allows the page's own files and API, and no way to make markup from text.
	// Pictures are fetched with the token, and so are shown from memory.
	pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob: data:; connect-src 'self'; worker-src 'self'; " +
		"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types hasher"
	// hasherPolicy leaves the worker that reads a dropped file no way to send it anywhere.
	hasherPolicy = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'"
)

// Open returns the file at the path of a URL, if there is one.
func Open(urlPath string) (f File, ok bool) {
	name := cmp.Or(strings.TrimPrefix(urlPath, "/"), "index.html")
	data, err := page.ReadFile("page/" + name)
	if err != nil {
		return f, false
	}
	types := map[string]string{".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml", ".txt": "text/plain"}
	policies := map[string]string{"index.html": pagePolicy, "hasher.js": hasherPolicy}
	return File{types[path.Ext(name)] + "; charset=utf-8", string(data), policies[name]}, true
}
