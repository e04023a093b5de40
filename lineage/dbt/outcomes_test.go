package dbt_test

import (
	"testing"

	"lineal/lineage/dbt"
)

func TestResultsOfAnUnknownCommandGetAWarning(t *testing.T) {
	const manifest = `{"metadata": {"dbt_schema_version": "x/manifest/v12.json", "generated_at": "2026-03-01T12:00:00Z", "adapter_type": "postgres"}}`
	for command, want := range map[string]int{"build": 0, "generate": 0, "Build": 1, "": 1} {
		warned := 0
		files := map[dbt.Artifact][]byte{dbt.Manifest: []byte(manifest), dbt.Results: []byte(`{"args": {"which": "` + command + `"}}`)}
		if p := dbt.Read(files, dbt.Options{Warn: func(dbt.Fault) { warned++ }}); p == nil || warned != want {
			t.Errorf("%q gave %d warnings, want %d", command, warned, want)
		}
	}
}
