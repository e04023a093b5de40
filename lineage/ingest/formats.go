package ingest

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lineal/lineage/ingest/internal/declared"
	"lineal/snapshot/table"
)

// The formats of files.
const (
	// OpenLineage is events, as JSON Lines, an array, or one after another.
	OpenLineage = "openlineage"
	// SQL is a script.
	SQL = "sql"
	// DBT is dbt's manifest, catalog or run results, or the folder of a project.
	DBT = "dbt"
	// QueryLog is PostgreSQL's csvlog or jsonlog, or a query history in CSV or JSON.
	QueryLog = "querylog"
	// Predictions is a serving log.
	Predictions = "predictions"
	// Declarations is YAML that says what nothing reports.
	Declarations = "declarations"
)

// formats are ingested in this order, so that later ones find the assets and schemas of earlier ones.
var formats = []struct {
	name   string
	ingest func(*ingestion, []string) error
}{
	{OpenLineage, (*ingestion).events},
	{SQL, (*ingestion).scripts},
	{DBT, (*ingestion).projects},
	{QueryLog, (*ingestion).logs},
	{Predictions, (*ingestion).predictions},
	{Declarations, (*ingestion).declarations},
}

// Formats returns their names, in the order in which they are ingested.
func Formats() (names []string) {
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

func hasSQL(files map[string][]string) bool {
	return len(files[SQL])+len(files[DBT])+len(files[QueryLog]) > 0
}

// detect returns the format that a regular file's name or text shows, or nothing.
func detect(path string) string {
	if declared.IsYAML(path) {
		if declared.HasAssets(path) {
			return Declarations
		}
		return ""
	}
	switch start := startOf(path, startSize); {
	case isPredictions(path, start):
		return Predictions
	case isEvents(start):
		return OpenLineage
	case isScript(filepath.Ext(unzipped(path))):
		return SQL
	case isArtifact(start):
		return DBT
	case isLog(start):
		return QueryLog
	}
	return ""
}

func unzipped(path string) string { return strings.TrimSuffix(strings.ToLower(path), ".gz") }

// isNamedAsLog takes in one that was rotated, which ends in a number or a date.
func isNamedAsLog(path string) bool {
	name := strings.TrimRight(unzipped(filepath.Base(path)), "0123456789.-_")
	return slices.Contains([]string{"", ".json", ".jsonl", ".ndjson", ".log"}, filepath.Ext(name))
}

// A file is told by startSize bytes of its text, or by a first line of up to lineSize.
const startSize, lineSize = 64 << 10, 1 << 20

// startOf leaves errors to whoever reads the file.
func startOf(path string, size int64) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(asText(file), size))
	return bytes.TrimSpace(start)
}

func isJSON(start []byte) bool { return len(start) > 0 && (start[0] == '{' || start[0] == '[') }

func isEvents(start []byte) bool {
	return isJSON(start) && (bytes.Contains(start, []byte(`"eventTime"`)) || bytes.Contains(start, []byte(`"_producer"`)))
}

// isPredictions reports whether a file's first line has an id and a model.
func isPredictions(path string, start []byte) bool {
	if !isJSON(start) {
		return false
	}
	line, _, whole := bytes.Cut(start, []byte("\n"))
	if !whole && len(start) > startSize/2 {
		line, _, _ = bytes.Cut(startOf(path, lineSize), []byte("\n"))
	}
	var first struct{ ID, Model, EventTime json.RawMessage }
	return bytes.Contains(line, []byte(`"model"`)) && json.Unmarshal(table.StrictJSON(line), &first) == nil && first.ID != nil && first.Model != nil && first.EventTime == nil
}
