package repro

import (
	"context"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"lineal/repro/internal/observe"
	"lineal/repro/internal/slash"
	"lineal/repro/internal/trace"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// The runs of a sweep write side by side, or over each other. This file tells what is
// whose, so that each run's outputs can be tagged, expired and updated alone.

// A commandLine is what a run was told in its arguments and parameters.
type commandLine struct {
	// words are as they were typed, and keys are the same taken as paths.
	words, keys map[string]bool
}

func (m *Manifest) commandLine() commandLine {
	line, root := commandLine{map[string]bool{}, map[string]bool{}}, filepath.ToSlash(m.Root)
	for _, arg := range slices.AppendSeq(slices.Clone(m.Command), maps.Values(m.Params)) {
		arg = filepath.ToSlash(arg)
		for _, word := range append(strings.FieldsFunc(arg, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`;&|<>()'"`, r) }), arg) {
			_, value, _ := strings.Cut(word, "=")
			for _, text := range []string{word, value} {
				key := path.Clean(text)
				if !observe.IsOutside(key) {
					key = path.Join(m.Dir, key)
				} else if slash.Under(key, root) {
					key = slash.Inside(key, root)
				}
				line.words[text], line.keys[key] = true, true
			}
		}
	}
	return line
}

func hasDigit(name string) bool { return strings.ContainsFunc(name, unicode.IsDigit) }

// holdsRuns reports whether a folder that the command made is one for many runs, as runs is
// in runs/lr1. Were it the dataset, each later run would add to it, and keep this one's files alive.
func (p *planner) holdsRuns(dir string, keys []string) bool {
	for key := range p.line.keys {
		_, isFile := p.Seen.Written[key]
		if !p.line.keys[dir] && slash.Under(key, dir) && (p.Seen.Made[key] || isFile && hasDigit(path.Base(key))) {
			return true
		}
	}
	// Otherwise it holds nothing but a folder that is named for this run, and links such as "latest".
	keys = slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !p.Seen.Written[key].Stamp.Mode.IsRegular() })
	isPartition := !slices.ContainsFunc(keys, func(key string) bool { return !isTable(key) })
	for !isPartition && !observe.IsOutside(dir) {
		names, children := byChild(dir, keys, func(key string) string { return key })
		if len(names) != 1 || children[names[0]][0] == names[0] {
			break
		}
		dir = names[0]
		if base := path.Base(dir); hasDigit(base) && !strings.HasPrefix(base, "checkpoint") || p.line.words[base] {
			return true
		}
	}
	return false
}

// isTable reports whether a file is a part of a table of data, by its name.
func isTable(key string) bool {
	return table.IsNamed(key) && !observe.IsMetrics(key) && !observe.IsModel(key) && path.Ext(key) != ".json" || strings.HasSuffix(key, "/_SUCCESS") || path.Ext(key) == ".crc"
}

// maxSiblings bounds the numbered folders that are noted beside a new one.
const maxSiblings = 1000

// countedFolders returns those that the command may have counted to name its own: one that
// finds exp and exp2 makes exp3.
func (c *closer) countedFolders() (folders []string) {
	split := func(name string) (stem string, number int) {
		stem = strings.TrimRight(name, "0123456789")
		number, _ = strconv.Atoi(name[len(stem):])
		return stem, number
	}
	line, highest := c.commandLine(), map[string]int{}
	for made := range c.Seen.Made {
		stem, number := split(made)
		if !observe.IsOutside(made) && !c.Seen.Made[path.Dir(made)] && stem != made && !hasTime(made) && !line.keys[made] && !line.words[path.Base(made)] {
			highest[stem] = max(highest[stem], number)
		}
	}
	for stem, own := range highest {
		entries, _ := os.ReadDir(slash.At(c.Root, path.Dir(stem)))
		for _, e := range entries[:min(len(entries), maxSiblings)] {
			name := path.Join(path.Dir(stem), e.Name())
			if other, number := split(name); e.IsDir() && other == stem && number < own && !c.Seen.Made[name] {
				folders = append(folders, name)
			}
		}
	}
	return folders
}

// replacesModel reports whether an output overwrites the model of the run that made its dataset's
// newest version, on no branch. It then takes that run's place, whichever version its other files
// came from, as when the best of a sweep is restored and trained again.
func (c *closer) replacesModel(ctx context.Context, p *product) bool {
	head, err := c.repo.Head(ctx, p.Dataset)
	if err != nil || head.Branch != "" || head.Version.Run.IsZero() {
		return false
	}
	rival, err := Load(ctx, c.repo, head.Version.Run)
	return err == nil && rival.Job == c.Job && slices.ContainsFunc(p.keys, func(key string) bool {
		out, inner := rival.output(p.Dataset), slash.Inside(key, p.Dataset)
		return out != nil && observe.IsModel(inner) && out.wrote(inner) && c.repo.Lookup(ctx, &snapshot.Target{Version: head.Version, Path: inner}) == nil
	})
}

// findLeftovers warns of a model that was written over an earlier one, and lies among the
// rest of that one's checkpoints. A run that read the dataset may have resumed from those.
func (c *closer) findLeftovers(ctx context.Context, plan *outputPlan) {
	for _, p := range plan.products {
		if in := c.fileInput(p.Dataset); p.Covers("") || in != nil && in.Read > 0 && !in.Appended {
			continue
		}
		head, err := c.repo.Head(ctx, p.Dataset)
		if err != nil || head.Version.Run.IsZero() || !slices.ContainsFunc(slices.Concat(p.keys, p.Paths), observe.IsModel) && len(p.keys) > 0 {
			continue
		}
		var left []string
		overwrote := false
		observe.EachFile(onDisk(c.Root, p.key("")), func(inner string, _ trace.Stamp) {
			if observe.IsModel(inner) && !p.wrote(inner) {
				left = append(left, inner)
			} else if observe.IsModel(inner) && !overwrote {
				overwrote = c.repo.Lookup(ctx, &snapshot.Target{Version: head.Version, Path: inner}) == nil
			}
		})
		if overwrote && len(left) > 0 {
			p.Leftovers = left[:min(len(left), fewFiles)]
			c.repo.Options().Warn(p.key("") + " also holds what an earlier run left: " + slash.Some(left) + "; give each run a folder of its own, or empty this one first")
		}
	}
}

// Leftovers returns the [Output.Leftovers] of a version, which are none unless a run made it.
func Leftovers(ctx context.Context, repo *snapshot.Repository, v *snapshot.Version) ([]string, error) {
	if v.Run.IsZero() || v.Root.Type != snapshot.Folder {
		return nil, nil
	}
	r, err := Load(ctx, repo, v.Run)
	if err != nil || r.output(v.Dataset) == nil {
		return nil, err
	}
	return r.output(v.Dataset).Leftovers, nil
}
