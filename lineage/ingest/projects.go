package ingest

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"lineal/lineage"
	"lineal/lineage/dbt"
	"lineal/lineage/openlineage"
)

const manifestFile = "manifest.json"

func isArtifact(start []byte) bool {
	kind, _ := dbt.Identify(start)
	return isJSON(start) && kind != ""
}

// addProject takes the artifacts of a folder that is a dbt project or its target. The
// SQL files there are templates and their copies, which the manifest stands for.
func (in *ingestion) addProject(dir string) bool {
	_, absent := os.Stat(filepath.Join(dir, "dbt_project.yml"))
	if absent == nil {
		dir = filepath.Join(dir, "target")
	}
	if cmp.Or(in.Format, DBT) != DBT || absent != nil && !isArtifact(startOf(filepath.Join(dir, manifestFile), startSize)) {
		return false
	}
	in.add(DBT, filepath.Join(dir, manifestFile))
	for _, name := range []string{"catalog.json", "run_results.json"} {
		if _, err := os.Stat(filepath.Join(dir, name)); err == nil {
			in.add(DBT, filepath.Join(dir, name))
		}
	}
	return true
}

// A project has the paths of its artifacts.
type project map[dbt.Artifact]string

// projects puts each catalog and each file of results with the manifest in its folder,
// or with the only one.
func (in *ingestion) projects(paths []string) error {
	var all []project
	var others []string
	kinds := map[string]dbt.Artifact{}
	for _, path := range paths {
		data, err := in.whole(path)
		switch kinds[path], _ = dbt.Identify(data); {
		case errors.Is(err, fs.ErrNotExist):
			in.reject(path, 1, "dbt has not written it; run dbt docs generate, or name the folder that its target-path gives")
		case err != nil:
			in.reject(path, 1, "%v", err)
		case kinds[path] == dbt.Manifest:
			all = append(all, project{dbt.Manifest: path})
		case kinds[path] == dbt.Catalog || kinds[path] == dbt.Results:
			others = append(others, path)
		default:
			in.reject(path, 1, "it is not dbt's manifest, catalog or run results; ingest the folder target")
		}
	}
	for _, path := range others {
		i := slices.IndexFunc(all, func(p project) bool { return len(all) == 1 || filepath.Dir(p[dbt.Manifest]) == filepath.Dir(path) })
		if i < 0 || all[i][kinds[path]] != "" {
			in.reject(path, 1, "it has no manifest of its own; ingest it with the %s that dbt wrote beside it", manifestFile)
		} else {
			all[i][kinds[path]] = path
		}
	}
	for _, p := range all {
		if err := in.project(p); err != nil {
			return err
		}
	}
	return nil
}

func (in *ingestion) project(paths project) (err error) {
	files := map[dbt.Artifact][]byte{}
	for kind, path := range paths {
		if files[kind], err = in.whole(path); err != nil {
			return err
		}
	}
	tell := func(to func(openlineage.Fault)) func(dbt.Fault) {
		return func(f dbt.Fault) { to(openlineage.Fault{File: paths[f.In], Line: f.Line, Reason: f.Reason}) }
	}
	p := dbt.Read(files, dbt.Options{
		Namespace: in.namespace(""), Dialect: in.Dialect, Schema: in.schemaOf, Reject: tell(in.Reject), Warn: tell(in.Warn),
	})
	if p == nil {
		return nil
	}
	facts := in.changes(source{name: p.Name, file: paths[dbt.Manifest], facts: p.Definitions, at: p.Time, partial: p.Partial})
	outcomes := slices.DeleteFunc(p.Outcomes, func(f *lineage.Fact) bool { return !in.ready(f, p.Time, paths[dbt.Results], 1) })
	return in.store(slices.Values(append(facts, outcomes...)))
}
