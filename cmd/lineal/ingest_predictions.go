package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lineal/cmd/lineal/internal/question"
	"lineal/cmd/lineal/internal/term"
	"lineal/lineage/openlineage"
	"lineal/lineage/predictions"
)

// startsAsPredictions reports whether a file's first line has an id and a model.
func startsAsPredictions(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	line, _ := bufio.NewReader(io.LimitReader(openlineage.Unpack(f), 1<<20)).ReadBytes('\n')
	var first struct{ ID, Model, EventTime json.RawMessage }
	return json.Unmarshal(bytes.TrimPrefix(line, []byte("\ufeff")), &first) == nil && first.ID != nil && first.Model != nil && first.EventTime == nil
}

func (a *app) ingestPredictions(asker question.Asker, paths []string) error {
	doc := struct {
		predictions.Tally
		Rejected []openlineage.Fault `json:"rejected"`
		Refused  int                 `json:"rejected_count"`
	}{Rejected: []openlineage.Fault{}}
	intake := predictions.Intake{Log: predictions.Log{Repo: asker.Repo, Graph: asker.Graph}}
	err := eachLog(paths, func(name string, log io.Reader) error {
		intake.Reject = func(line int, reason string) {
			f := openlineage.Fault{File: name, Line: line, Reason: reason}
			if doc.Refused++; doc.Refused <= printedFaults {
				a.notices.Line("%s %s", a.notices.Paint(term.Red, "rejected:"), f)
			}
			if doc.Refused <= listedFaults {
				doc.Rejected = append(doc.Rejected, f)
			}
		}
		if err := intake.Read(a.ctx, openlineage.Unpack(log)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		return nil
	})
	if doc.Tally = intake.Tally; err != nil {
		if doc.Accepted > 0 {
			a.notices.Line("%s went in first, and would count as duplicates next time", count(doc.Accepted, "prediction"))
		}
		return err
	}
	if doc.Assumed > 0 {
		a.warn("the model of " + count(doc.Assumed, "prediction") + " is assumed, since its ref could mean another version; log a version's id to be sure")
	}
	if doc.Unbound > 0 {
		a.warn(count(doc.Unbound, "prediction") + " gave a parent that names no version; write each as DATASET@VERSION:KEY")
	}
	if doc.Accepted+doc.Duplicates+doc.Refused == 0 {
		a.warn("the input is empty, so nothing was ingested")
	}
	return noUnless(doc.Refused == 0, a.answer(doc, func() {
		if a.out.Line("%s accepted, %s, %d rejected", count(doc.Accepted, "prediction"), count(doc.Duplicates, "duplicate"), doc.Refused); doc.Refused > 0 {
			a.hint("mend those lines and ingest the file again; the rest will count as duplicates")
		}
	}))
}

// eachLog opens each file, standard input for "-", and the files in a folder that are named as logs.
func eachLog(paths []string, read func(name string, log io.Reader) error) (err error) {
	for i := 0; i < len(paths) && err == nil; i++ {
		if paths[i] == "-" {
			err = read("standard input", os.Stdin)
			continue
		}
		top := paths[i]
		if info, err := os.Stat(top); err == nil && info.IsDir() {
			top += string(filepath.Separator) // so that a link to it is followed
		}
		err = filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
			named := slices.Contains([]string{".json", ".jsonl", ".ndjson", ".log", ""}, filepath.Ext(strings.TrimSuffix(path, ".gz")))
			if err != nil || entry.IsDir() || path != top && !named {
				return err
			}
			f, err := os.Open(path)
			if err != nil {
				return err
			}
			defer f.Close()
			return read(path, f)
		})
	}
	return err
}
