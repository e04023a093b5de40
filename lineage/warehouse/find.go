package warehouse

import (
	"bytes"
	"cmp"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A format is a kind of file.
type format struct {
	name string
	// is tells by a file's extension and the start of its text.
	is     func(extension string, start []byte) bool
	ingest func(*ingestion, []string) error
}

// formats are ingested in this order, so that later ones find the schemas of earlier ones.
var formats = []format{
	{"sql", isScript, (*ingestion).scripts},
	{"dbt", isArtifact, (*ingestion).projects},
	{"querylog", isLog, (*ingestion).logs},
}

// Formats returns the names of the formats that this package reads.
func Formats() (names []string) {
	for _, f := range formats {
		names = append(names, f.name)
	}
	return names
}

// Files are those that [Find] found.
type Files struct {
	options Options
	paths   map[string][]string
	met     map[string]bool
}

// Empty reports whether there are none.
func (f *Files) Empty() bool { return len(f.paths) == 0 }

// Find sorts out of some files and folders those that this package reads, and returns
// the rest. A pipe is not looked into: it needs a Format, or a Dialect to be taken as SQL.
func Find(paths []string, o Options) (f *Files, rest []string, err error) {
	f = &Files{options: o, paths: map[string][]string{}, met: map[string]bool{}}
	if o.Format != "" && !slices.Contains(Formats(), o.Format) {
		return f, paths, nil
	}
	for _, path := range paths {
		info, err := os.Stat(path)
		format := o.Format
		switch {
		case isStream(path):
			if format == "" && o.Dialect != "" {
				format = "sql"
			}
		case err != nil:
			return nil, nil, err
		case info.IsDir():
			others, err := f.walk(path)
			if rest = append(rest, others...); err != nil {
				return nil, nil, err
			}
			continue
		case format == "":
			format = detect(path, startOf(path))
		}
		if format == "" {
			rest = append(rest, path)
		} else {
			f.add(format, path)
		}
	}
	return f, rest, nil
}

func (f *Files) add(format, path string) {
	if clean := filepath.Clean(path); !f.met[clean] {
		f.met[clean], f.paths[format] = true, append(f.paths[format], path)
	}
}

// walk returns the files of events in a folder, or the folder if it has nothing of ours.
func (f *Files) walk(root string) (events []string, err error) {
	var skipped []string
	found, top := false, root+string(filepath.Separator)
	err = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		hidden := path != top && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "__MACOSX")
		if entry.IsDir() && hidden {
			return fs.SkipDir
		} else if entry.IsDir() && f.addProject(path) {
			found = true
			return fs.SkipDir
		} else if entry.IsDir() || hidden || isStream(path) {
			return nil
		}
		start := startOf(path)
		switch format := detect(path, start); {
		case format != "" && format == cmp.Or(f.options.Format, format):
			f.add(format, path)
			found = true
		case f.options.Format == "" && isEvents(start):
			events = append(events, path)
		default:
			skipped = append(skipped, path)
		}
		return nil
	})
	if !found && f.options.Format == "" {
		return []string{root}, err
	}
	for _, path := range skipped {
		if f.options.Skip != nil {
			f.options.Skip(path)
		}
	}
	return events, err
}

// startOf leaves errors to whoever reads the file.
func startOf(path string) []byte {
	file, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(asText(file), 64<<10))
	return bytes.TrimSpace(start)
}

func isJSON(start []byte) bool { return len(start) > 0 && (start[0] == '{' || start[0] == '[') }

func isEvents(start []byte) bool {
	return isJSON(start) && (bytes.Contains(start, []byte(`"eventTime"`)) || bytes.Contains(start, []byte(`"_producer"`)))
}

func detect(path string, start []byte) string {
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(path), ".gz"))
	for _, f := range formats {
		if !isEvents(start) && f.is(extension, start) {
			return f.name
		}
	}
	return ""
}
