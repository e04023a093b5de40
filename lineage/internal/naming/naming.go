// Package naming gives each outside asset one spelling. Start at [Canonical].
package naming

import (
	"net"
	"path"
	"slices"
	"strings"
)

// A style says how a kind of store names what is in it.
type style int

const (
	tables style = iota // names are left as they are
	keys                // no slash at either end
	paths               // a clean path from the root
)

type store struct {
	scheme string
	style  style
	// port is the default. It is spelled out for tables and left out otherwise, as
	// OpenLineage's integrations do.
	port string
}

func storeOf(scheme string) store {
	switch scheme {
	case "s3", "s3a", "s3n":
		return store{"s3", keys, ""}
	case "gs", "gcs":
		return store{"gs", keys, ""}
	case "abfs", "abfss":
		return store{"abfss", keys, ""}
	case "wasb", "wasbs":
		return store{"wasbs", keys, ""}
	case "http":
		return store{scheme, keys, "80"}
	case "https":
		return store{scheme, keys, "443"}
	case "hf", "oss":
		return store{scheme, keys, ""}
	case "hdfs":
		return store{scheme, paths, "8020"}
	case "file", "dbfs":
		return store{scheme, paths, ""}
	case "postgres", "postgresql":
		return store{"postgres", tables, "5432"}
	case "mysql":
		return store{scheme, tables, "3306"}
	case "mssql", "sqlserver":
		return store{"mssql", tables, "1433"}
	case "oracle":
		return store{scheme, tables, "1521"}
	case "redshift":
		return store{scheme, tables, "5439"}
	case "cassandra":
		return store{scheme, tables, "9042"}
	case "mongodb":
		return store{scheme, tables, "27017"}
	case "kafka":
		return store{scheme, tables, "9092"}
	}
	return store{scheme: scheme}
}

// bare reports whether a namespace is one of the standard's that have no host.
func bare(namespace string) bool {
	return namespace == "file" || namespace == "bigquery" || namespace == "dbfs" || namespace == "pubsub"
}

// Canonical returns the one spelling of an asset's name. It changes only what cannot
// tell two assets apart, so the case of a table or a path stays.
func Canonical(namespace, name string) (string, string) {
	namespace, s := canonicalNamespace(namespace)
	if s.style != tables {
		if inner, rest, ok := Split(name); ok && (inner == namespace || s.scheme == namespace) {
			return inner, rest // the name was a whole URL
		}
	}
	if s.style == keys && hasFolder(namespace) { // the namespace has the start of the key
		if inner, rest, ok := Split(namespace + "/" + strings.Trim(name, "/")); ok {
			return inner, rest
		}
	}
	return namespace, s.style.clean(namespace, name)
}

func (s style) clean(namespace, name string) string {
	switch {
	case s == tables:
		return name
	case s == paths && namespace == "file":
		return path.Clean(name)
	case s == paths && !hasFolder(namespace):
		return path.Clean("/" + name)
	}
	if name = strings.Trim(name, "/"); name == "" {
		return "/"
	}
	return name
}

// hasFolder is true of a warehouse's namespace, whose names are tables.
func hasFolder(namespace string) bool {
	_, rest, _ := strings.Cut(namespace, ":")
	_, folder := authority(rest)
	return folder != ""
}

func canonicalNamespace(namespace string) (string, store) {
	scheme, rest, found := strings.Cut(strings.TrimPrefix(Scrub(strings.TrimSpace(namespace)), "jdbc:"), ":")
	s := storeOf(strings.ToLower(scheme))
	if (bare(s.scheme) || s.style != tables) && strings.Trim(rest, "/") == "" {
		return s.scheme, s
	}
	if !found || !strings.HasPrefix(rest, "/") {
		return namespace, store{}
	}
	host, folder := authority(rest)
	if folder = strings.TrimRight(folder, "/"); host == "" {
		return s.scheme + ":" + folder, s
	}
	return s.scheme + "://" + s.hosts(host) + folder, s
}

// authority cuts what follows a scheme's colon before the path.
func authority(rest string) (host, folder string) {
	rest, ok := strings.CutPrefix(rest, "//")
	if !ok {
		return "", rest
	}
	if i := strings.IndexAny(rest, "/?;"); i >= 0 {
		return rest[:i], rest[i:]
	}
	return rest, ""
}

func (s store) hosts(authority string) string {
	if s.scheme != "abfss" && s.scheme != "wasbs" { // there the user is the container
		authority = authority[strings.LastIndexByte(authority, '@')+1:]
	}
	hosts := strings.Split(strings.ToLower(authority), ",")
	for i, host := range hosts {
		port := s.port
		if _, given, err := net.SplitHostPort(host); err == nil && given != "" {
			host, port = strings.TrimSuffix(host, ":"+given), given
		}
		if hosts[i] = strings.TrimSuffix(host, "."); port != "" && (port != s.port || s.style == tables) {
			hosts[i] += ":" + port
		}
	}
	slices.Sort(hosts)
	return strings.Join(hosts, ",")
}

// Split returns the canonical name of the asset at a URL.
func Split(url string) (namespace, name string, ok bool) {
	scheme, rest, _ := strings.Cut(url, ":")
	if !strings.HasPrefix(rest, "/") || scheme == "" || strings.Contains(scheme, "/") {
		return "", "", false
	}
	host, name := authority(rest)
	if host == "" && !bare(strings.ToLower(scheme)) {
		return "", "", false
	}
	namespace, s := canonicalNamespace(scheme + "://" + host)
	if s.style == tables {
		name = strings.Trim(name, "/")
	}
	return namespace, s.style.clean(namespace, name), true
}

// Join writes a namespace and a name as one text.
func Join(namespace, name string) string {
	switch {
	case namespace == "":
		return name
	case !strings.HasPrefix(name, "/"):
		return namespace + "/" + name
	case bare(namespace):
		return namespace + "://" + name
	}
	return namespace + name
}

// Standard reports whether a canonical namespace says where its assets are.
func Standard(namespace string) bool {
	return bare(namespace) || strings.Contains(namespace, ":/") || strings.HasPrefix(namespace, "arn:")
}

// Likeness returns a key that two spellings of one asset are likely to share, and the
// name in a form in which one would end with the other.
func Likeness(namespace, name string) (key, folded string) {
	scheme, rest, _ := strings.Cut(strings.ToLower(namespace), ":")
	host, folder := authority(rest)
	style := storeOf(scheme).style
	if style == keys {
		return strings.ToLower(Join(namespace, name)), ""
	}
	if short, _, err := net.SplitHostPort(host); err == nil {
		host = short
	}
	if net.ParseIP(host) == nil {
		host, _, _ = strings.Cut(host, ".")
	}
	if folded = strings.ToLower(name); style == paths {
		return scheme + ":" + host + path.Join("/", folder, folded), ""
	}
	unquoted := func(r rune) rune {
		if strings.ContainsRune("\"`[]", r) {
			return -1
		}
		return r
	}
	folded = "." + strings.Map(unquoted, folded)
	return scheme + ":" + host + folder + folded[strings.LastIndexByte(folded, '.'):], folded
}

// OwnNamespace stands in a declaration for the repository's own, whose id a join can change.
const OwnNamespace = "lineal:"

// NamedSubtype is that of a source that a job cannot run without, though no value of it is used.
const NamedSubtype = "NAMED"
