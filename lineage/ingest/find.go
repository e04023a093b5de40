package ingest

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"lineal/lineage/ingest/internal/declared"
)

// find gives each file its format. One that is named, and shows none, is read as events.
func (in *ingestion) find(paths []string) error {
	for _, path := range paths {
		switch info, err := os.Stat(path); {
		case path != "-" && err != nil:
			return err
		case path != "-" && info.IsDir():
			if err := in.findUnder(path); err != nil {
				return err
			}
		case in.Format != "":
			in.add(in.Format, path)
		case declared.IsYAML(path):
			in.add(Declarations, path)
		case !isStream(path):
			in.add(cmp.Or(detect(path), OpenLineage), path)
		case in.Dialect != "":
			in.add(SQL, path)
		default:
			in.add(OpenLineage, path)
		}
	}
	return nil
}

// add takes a file once, however often it is named.
func (in *ingestion) add(format, path string) {
	if whole, _ := filepath.Abs(path); !in.met[whole] {
		in.met[whole], in.Files[format] = true, append(in.Files[format], path)
	}
}

// findUnder leaves out what is hidden. A file that shows no format, but is named as a log, is
// read as events if the folder has no other format, so that its faults are reported.
func (in *ingestion) findUnder(root string) error {
	var unknown []string
	found := map[string]bool{}
	// With the separator, a link to a folder is followed.
	top, project := root+string(filepath.Separator), ""
	byName := in.Format == OpenLineage || in.Format == Predictions
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := path != top && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX")
		inProject := project != "" && (project == top || strings.HasPrefix(path, project+string(filepath.Separator)))
		switch {
		case hidden && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir():
			if !inProject && in.addProject(path) {
				project, found[DBT] = path, true
			}
		case hidden || inProject && !declared.IsYAML(path) || isStream(path):
		case byName:
			unknown = append(unknown, path)
		default:
			if format := detect(path); format != "" && format == cmp.Or(in.Format, format) {
				found[format] = true
				in.add(format, path)
			} else if !inProject {
				unknown = append(unknown, path)
			}
		}
		return nil
	})
	format := cmp.Or(in.Format, OpenLineage)
	byName = byName || in.Format == "" && (len(found) == 0 || len(found) == 1 && found[OpenLineage])
	for _, path := range unknown {
		if byName && isNamedAsLog(path) {
			found[format] = true
			in.add(format, path)
		} else {
			in.PassedOver = append(in.PassedOver, path)
		}
	}
	if err == nil && byName && len(found) == 0 {
		return fmt.Errorf("%s has no .json, .jsonl, .ndjson or .log file; name the files themselves", root)
	} else if err == nil && in.Format != "" && len(found) == 0 {
		return fmt.Errorf("%s has no file in the format %s; name the files themselves, or let the format be detected", root, in.Format)
	}
	return err
}
