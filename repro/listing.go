package repro

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/blake3"

	"lineal/lineage"
	"lineal/repro/internal/observe"
	"lineal/snapshot"
)

// A File is a path that a traced run used.
type File struct {
	// Path is from the top of the workspace, or in a dataset, or else absolute.
	Path string `json:"path"`
	Use  Use    `json:"use"`
	// Size and ID are set for Code, HashedInput and HashedOutput.
	Size int64       `json:"size,omitempty"`
	ID   snapshot.ID `json:"id,omitzero"`
}

// A Use is what a run did with a path.
type Use string

// The uses of a file.
const (
	// Read is a file of one of the run's inputs, and Appended one that it only added to.
	Read     Use = "read"
	Appended Use = "appended"
	Code     Use = "code"
	// HashedInput and HashedOutput were not stored.
	HashedInput  Use = "hashed-input"
	HashedOutput Use = "hashed-output"
	// Secret was read, and neither stored nor hashed.
	Secret Use = "secret"

	// listed is a folder of an input, and missed a path at which there was nothing.
	listed Use = "listed"
	missed Use = "missed"
	// globbed is a pattern such as raw/*.csv, with the hash of the names that matched.
	globbed Use = "globbed"
	// followed is a link, with the id of its node.
	followed Use = "followed"
	// present is a file, or with a slash a folder, of which only the name mattered.
	present Use = "present"
)

// maxListing allows for some ten million paths.
const maxListing = 512 << 20

func sortFiles(files []File) {
	slices.SortFunc(files, func(a, b File) int { return cmp.Or(strings.Compare(a.Path, b.Path), cmp.Compare(a.Use, b.Use)) })
}

// encodeListing sorts the files, and writes each as "USE SIZE ID PATH" and a NUL.
func encodeListing(files []File) (data []byte) {
	sortFiles(files)
	for _, f := range files {
		if data = append(append(data, f.Use...), ' '); f.ID.IsZero() {
			data = append(data, "  "...)
		} else {
			data = fmt.Appendf(data, "%d %s ", f.Size, f.ID)
		}
		data = append(append(data, f.Path...), 0)
	}
	return data
}

func readListing(ctx context.Context, repo *snapshot.Repository, id snapshot.ID) (files []File, err error) {
	if id.IsZero() {
		return nil, nil
	}
	data, err := repo.ReadFile(ctx, id, maxListing)
	if err != nil {
		return nil, fmt.Errorf("read the list of a run's files: %w", err)
	}
	return parseListing(data)
}

func parseListing(data []byte) (files []File, err error) {
	for rest := string(data); rest != ""; {
		var line string
		line, rest, _ = strings.Cut(rest, "\x00")
		fields := strings.SplitN(line, " ", 4)
		if len(fields) < 4 {
			return nil, fmt.Errorf("%w: the list of a run's files is malformed", snapshot.ErrDamaged)
		}
		f := File{Use: Use(fields[0]), Path: fields[3]}
		if fields[2] != "" {
			f.Size, _ = strconv.ParseInt(fields[1], 10, 64)
			if f.ID, err = snapshot.ParseID(fields[2]); err != nil {
				return nil, fmt.Errorf("%w: the list of a run's files: %v", snapshot.ErrDamaged, err)
			}
		}
		files = append(files, f)
	}
	return files, nil
}

func withUse(files []File, uses ...Use) []File {
	return slices.DeleteFunc(slices.Clone(files), func(f File) bool { return !slices.Contains(uses, f.Use) })
}

func pathsOf(files []File) (paths []string) {
	for _, f := range files {
		paths = append(paths, f.Path)
	}
	return paths
}

// Files returns each file that a traced run was seen to read, and those that it wrote
// and that are known only by their hash.
func (r *Run) Files(ctx context.Context, repo *snapshot.Repository) (all []File, err error) {
	for _, id := range r.Members {
		member, err := Load(ctx, repo, id)
		if err != nil {
			return nil, err
		}
		files, err := member.Files(ctx, repo)
		if all = append(all, files...); err != nil {
			return nil, err
		}
	}
	if len(r.Members) > 0 {
		sortFiles(all)
		return slices.Compact(all), nil
	}
	if r.Watch != Traced || r.Status == lineage.Unfinished {
		return nil, fmt.Errorf("the files that %s read are not known: it was not traced, or has not finished", r)
	}
	for _, in := range r.Inputs {
		files, err := readListing(ctx, repo, in.Listing)
		if err != nil {
			return nil, err
		}
		if in.Listing.IsZero() && in.Read > 0 {
			if files = []File{{Use: Read}}; in.Appended {
				files[0].Use = Appended
			}
		}
		for _, f := range withUse(files, Read, Appended) {
			all = append(all, File{Path: path.Join(in.Dataset, f.Path), Use: f.Use})
		}
	}
	files, err := readListing(ctx, repo, r.Listing)
	return append(all, withUse(files, Code, HashedInput, HashedOutput, Secret)...), err
}

// matchingNames returns the entries of a folder on disk that end in a suffix, less
// those of tools and those to skip.
func matchingNames(dir, suffix string, skip func(name string) bool) (entries []os.DirEntry, id snapshot.ID) {
	entries, _ = os.ReadDir(dir) // one that cannot be read has none
	entries = slices.DeleteFunc(entries, func(e os.DirEntry) bool {
		name := e.Name()
		return !strings.HasSuffix(name, suffix) || name[0] == '.' || observe.IsLitter(name, nil) || skip(name)
	})
	hash := blake3.New()
	for _, e := range entries {
		_, _ = hash.WriteString(e.Name() + "\x00")
	}
	return entries, snapshot.ID(hash.Sum(nil))
}
