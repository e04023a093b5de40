package snapshot_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"lineal/snapshot"
)

func FuzzRecord(f *testing.F) {
	d, _ := history(f, f.TempDir())
	for record, err := range d.Records(d.ctx, "") {
		noError(f, err)
		raw, err := json.Marshal(record)
		noError(f, err)
		f.Add(raw)
	}
	staysInside := func(t *testing.T, dataset string) {
		top, _, _ := strings.Cut(dataset, "/")
		if !filepath.IsLocal(dataset) || slices.Contains([]string{".", ".git", ".lineal"}, top) || strings.Contains(dataset, "\x00") {
			t.Fatalf("%q names a dataset", dataset)
		}
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		record, err := snapshot.DecodeRecord(raw)
		if err != nil {
			return
		}
		if v, ok := record.Version(); ok {
			if staysInside(t, v.Dataset); v.Root.Type == snapshot.Link || !slices.Contains(record.Keeps, snapshot.KeepOf(v.Root)) {
				t.Fatalf("%s has the root %+v", record, v.Root)
			}
		}
		if ref, ok := record.Move(); ok {
			if staysInside(t, ref.Dataset); ref.Name == "" || strings.ContainsAny(ref.Name, "@:~\x00") {
				t.Fatalf("%q names a ref", ref.Name)
			}
		}
	})
}

func FuzzRef(f *testing.F) {
	d, v := history(f, f.TempDir())
	d = d.again("data/raw/images")
	for _, ref := range []string{
		"data/raw@main~1:x@v1:y", "../icon@2x.png@v1", "..@2026-11-02T13:00:00+02:00:images", "data/raw@latest",
		v[1].ID.Short() + ":images//a.png", "data/raw@main\x00", "@", ":",
	} {
		f.Add(ref)
	}
	f.Fuzz(func(t *testing.T, ref string) {
		target, err := d.Resolve(t.Context(), ref)
		if errors.Is(err, snapshot.ErrUnknown) || errors.Is(err, snapshot.ErrAmbiguous) {
			return
		}
		noError(t, err)
		again, err := d.Resolve(t.Context(), target.String())
		if err != nil || again.String() != target.String() || again.Node != target.Node || target.Path != "" && !filepath.IsLocal(target.Path) {
			t.Fatalf("%q means %s, and that means %v, %v", ref, target, again, err)
		}
	})
}

func FuzzLock(f *testing.F) {
	id := strings.Repeat("ab", 32)
	f.Add(fmt.Sprintf("# note\nremote s3://bucket/x\n\ndataset \"a b\"\nversion %s\n\ndataset c/d\nversion %[1]s\n", id))
	f.Add("\uFEFFdataset \"\"a\" \"\r\nversion\t" + id)
	f.Add("dataset a\n<<<<<<< HEAD\n")
	f.Fuzz(func(t *testing.T, text string) {
		remote, pins, written, err := snapshot.RewriteLock(text)
		if err != nil {
			return
		}
		remoteAgain, pinsAgain, _, err := snapshot.RewriteLock(written)
		if err != nil || remoteAgain != remote || fmt.Sprint(pinsAgain) != fmt.Sprint(pins) {
			t.Fatalf("%q was written as %q, which means something else: %v", text, written, err)
		}
		for dataset := range pins {
			if !filepath.IsLocal(dataset) {
				t.Fatalf("the lock pins %q", dataset)
			}
		}
	})
}
