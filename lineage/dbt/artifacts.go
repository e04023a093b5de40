package dbt

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"time"
)

// An Artifact is a kind of file that dbt writes, as its schema's URL names it.
type Artifact string

// The artifacts that have lineage.
const (
	Manifest Artifact = "manifest"
	Catalog  Artifact = "catalog"
	Results  Artifact = "run-results"
)

var schemaURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`"dbt_schema_version"\s*:\s*"[^"]*/([a-z-]+)\\?/v(\d+)\.json"`)
})

// Identify tells from the start of a file which artifact it is. It returns "" for a file
// that is not dbt's.
func Identify(start []byte) (kind Artifact, version int) {
	if m := schemaURL().FindSubmatch(start); m != nil {
		version, _ = strconv.Atoi(string(m[2]))
		kind = Artifact(m[1])
	}
	return kind, version
}

// A Fault is what is wrong with an artifact or with one of its nodes.
type Fault struct {
	In     Artifact
	Line   int
	Reason string
}

type metadata struct {
	Time       time.Time `json:"generated_at"`
	Invocation string    `json:"invocation_id"`
	Adapter    string    `json:"adapter_type"`
	// Project is missing before v10, and ProjectID is a hash of it.
	ProjectID string `json:"project_id"`
	Project   string `json:"project_name"`
}

// The nodes are decoded one by one, so that a bad one spoils no other.
type manifest struct {
	Metadata                           metadata
	Nodes, Sources, Exposures, Metrics map[string]json.RawMessage
	Groups                             map[string]json.RawMessage
	SemanticModels                     map[string]json.RawMessage `json:"semantic_models"`
}

type node struct {
	Type                                string `json:"resource_type"`
	Package                             string `json:"package_name"`
	Name, Description, Language, Group  string
	Database, Schema, Alias, Identifier string
	Relation                            string                   `json:"relation_name"`
	Code                                string                   `json:"compiled_code"`
	DependsOn                           struct{ Nodes []string } `json:"depends_on"`
	Columns                             map[string]column
	labels
	Config struct {
		Materialized string
		labels
	}

	// These are an exposure's, and Owner a group's too.
	Form  string `json:"type"`
	Owner struct{ Name, Email any }

	// These are a test's.
	Test     struct{ Name string } `json:"test_metadata"`
	Column   string                `json:"column_name"`
	Attached string                `json:"attached_node"`
	FileKey  string                `json:"file_key_name"`
}

type column struct {
	Description string
	labels
	Config labels
}

type labels struct {
	// Tags is a text or a list of them.
	Tags any
	Meta map[string]any
}

type catalog struct {
	Metadata       metadata
	Nodes, Sources map[string]struct {
		Columns map[string]struct {
			Type, Comment string
			Index         int
		}
	}
}

type results struct {
	Metadata metadata
	Args     struct{ Which string }
	Results  []struct {
		ID     string `json:"unique_id"`
		Status string
		Timing []struct {
			Name  string
			Start time.Time `json:"started_at"`
			End   time.Time `json:"completed_at"`
		}
	}
}

// decode leaves into as it is for no data.
func decode[T any](kind Artifact, data []byte, into *T, reject func(Fault)) bool {
	if data == nil {
		return false
	}
	var value T
	line, err := 1, json.Unmarshal(data, &value)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		line += bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n"))
	}
	if err != nil {
		reject(Fault{kind, line, fmt.Sprintf("it is not a %s as dbt writes one (%v); have dbt write it again", kind, err)})
		return false
	}
	*into = value
	return true
}

// texts returns those of a value that is a text or a list.
func texts(value any) (all []string) {
	list, ok := value.([]any)
	if !ok {
		list = []any{value}
	}
	for _, item := range list {
		if text, _ := item.(string); text != "" {
			all = append(all, text)
		}
	}
	return all
}
