package lake

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const logFolder = "_delta_log/"

// A logFile is a commit, or one part of a checkpoint.
type logFile struct {
	path    string
	version int64
	// parts is how many files the checkpoint has, or 0 for a commit.
	parts int64
}

func digits(text string, width int) (int64, bool) {
	n, err := strconv.ParseUint(text, 10, 63)
	return int64(n), err == nil && (width == 0 || len(text) == width)
}

// parseLogName passes over checksums and compacted commits, which no reader needs.
func parseLogName(path string) (logFile, bool) {
	name, ok := strings.CutPrefix(path, logFolder)
	if !ok || strings.Contains(name, "/") {
		return logFile{}, false
	}
	words := strings.Split(name, ".")
	version, ok := digits(words[0], 20)
	file, last := logFile{path, version, 1}, words[len(words)-1]
	switch {
	case !ok:
	case len(words) == 2:
		file.parts, ok = 0, last == "json"
	case len(words) < 3 || words[1] != "checkpoint":
		ok = false
	case len(words) == 3:
		ok = last == "parquet"
	case len(words) == 4:
		ok = len(words[2]) == 36 && (last == "parquet" || last == "json")
	default:
		part, isPart := digits(words[2], 10)
		file.parts, ok = digits(words[3], 10)
		ok = ok && isPart && len(words) == 5 && last == "parquet" && 1 <= part && part <= file.parts
	}
	return file, ok
}

func commitPath(version int64) string { return fmt.Sprintf("%s%020d.json", logFolder, version) }

// wholeCheckpoints returns those that have all their parts, the oldest first.
func wholeCheckpoints(log []logFile) (whole [][]logFile) {
	log = slices.DeleteFunc(slices.Clone(log), func(f logFile) bool { return f.parts == 0 })
	slices.SortFunc(log, func(a, b logFile) int {
		return cmp.Or(cmp.Compare(a.version, b.version), cmp.Compare(b.parts, a.parts), strings.Compare(a.path, b.path))
	})
	for i, first := range log {
		if first.parts > int64(len(log)-i) {
			continue
		}
		if parts := log[i : i+int(first.parts)]; parts[len(parts)-1].version == first.version && parts[len(parts)-1].parts == first.parts {
			whole = append(whole, parts)
		}
	}
	return whole
}

// segment returns the version to read, and the newest checkpoint that is not after it.
func (r *reader) segment(log []logFile) (version int64, checkpoint []logFile, err error) {
	version = slices.MaxFunc(log, func(a, b logFile) int { return cmp.Compare(a.version, b.version) }).version
	if want := r.DeltaVersion; want != nil && (*want < 0 || *want > version) {
		return 0, nil, fmt.Errorf("it has no version %d; the newest is %d", *want, version)
	} else if want != nil {
		version = *want
	}
	for _, parts := range wholeCheckpoints(log) {
		if parts[0].version <= version {
			checkpoint = parts
		}
	}
	return version, checkpoint, nil
}
