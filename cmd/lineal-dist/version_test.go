package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"lineal/objstore/storetest"
)

var someCommit = checkout{commit: "0123456789abcdef", time: time.Date(2026, 1, 2, 3, 4, 5, 0, time.UTC)}

func TestChooseVersion(t *testing.T) {
	at := func(tags ...string) checkout {
		c := someCommit
		c.tags = tags
		return c
	}
	dirty := at("v0.1.0")
	dirty.dirty = true
	for _, c := range []struct {
		given string
		in    checkout
		want  string // as lineal, Debian and Python spell it, or a part of the error
	}{
		{"v0.1.0", at(), "0.1.0 0.1.0 0.1.0"},
		{"v2.0.0-rc.1", dirty, "2.0.0-rc.1 2.0.0~rc.1 2.0.0rc1"},
		{"0.1.0", dirty, "the checkout has changes"},
		{"2.0.0", at(), "make them agree"},
		{"", at("v0.1.0", "v0.1.0-rc.2"), "0.1.0 0.1.0 0.1.0"},
		{"", at("v0.1.0-rc.2"), "0.1.0-rc.2 0.1.0~rc.2 0.1.0rc2"},
		{"", at(), "0.1.0-dev.20260102030405+g0123456789 0.1.0~dev.20260102030405+g0123456789 0.1.0.dev20260102030405+g0123456789"},
		{"", dirty, "0.1.0.dev20260102030405+g0123456789.dirty"},
		{"", checkout{}, "0.1.0-dev.0 0.1.0~dev.0 0.1.0.dev0"},
		{"", at("v0.2.0"), "make them agree"},
		{"", at("v1"), "is no version"},
		{"0.01.0", at(), "is no version"},
		{"0.1.0 -X a=b", at(), "is no version"},
	} {
		v, err := chooseVersion(c.given, "0.1.0", c.in)
		got := fmt.Sprint(v, " ", v.debian(), " ", v.python())
		if err != nil {
			got = err.Error()
		}
		contains(t, got, c.want)
	}
}

func TestReadCheckout(t *testing.T) {
	git := storetest.Program(t, "git")
	isolateGit(t)
	dir := writeTree(t, fstest.MapFS{"inner/a": {}})
	for _, args := range []string{"init -q", "add .", "-c user.name=t -c user.email=t@example.com commit -q -m m", "tag v0.1.0", "tag other"} {
		execute(t, dir, []string{"GIT_COMMITTER_DATE=2026-01-02T04:04:05+01:00"}, git, strings.Fields(args)...)
	}
	if c := must(readCheckout(t.Context(), dir))(t); c.dirty || fmt.Sprint(c.tags) != "[v0.1.0]" || c.time != someCommit.time {
		t.Errorf("a clean checkout is %+v", c)
	}
	if c := must(readCheckout(t.Context(), filepath.Join(dir, "inner")))(t); c.commit != "" {
		t.Errorf("a folder in another project's checkout is %+v", c)
	}
	if err := os.WriteFile(filepath.Join(dir, "new.go"), nil, 0o666); err != nil {
		t.Fatal(err)
	}
	if !must(readCheckout(t.Context(), dir))(t).dirty {
		t.Error("a new file leaves the checkout clean")
	}
}

func TestRefusals(t *testing.T) {
	isolateGit(t)
	dir := writeTree(t, fstest.MapFS{"a.toml": {Data: []byte("[project]\ndependencies = [\n]\n")}})
	refusal := func(_ any, err error) string { return fmt.Sprint(err) }
	contains(t, refusal(parseTargets("linux/amd64,plan9/386")), `"plan9/386" is no target`)
	contains(t, refusal(findToolchain(t.Context(), dir)), "not in lineal's source")
	contains(t, refusal(chooseMaintainer(t.Context(), dir, "")), "pass -maintainer")
	contains(t, refusal(chooseMaintainer(t.Context(), dir, "A\nDepends: b <a@example.com>")), "not a name and a mail address")
	contains(t, refusal(chooseTime("today", someCommit)), "SOURCE_DATE_EPOCH")
	contains(t, refusal(readPyproject(filepath.Join(dir, "a.toml"))), "a.toml:2: write it on one line")
}

func TestAnEarlierBuildIsRefused(t *testing.T) {
	names := []string{"lineal_0.1.0-rc.1_linux_amd64.tar.gz", "lineal_0.1.0~rc.1_amd64.deb", "lineal-0.1.0rc1-py3-none-any.whl"}
	for _, name := range names {
		out := writeTree(t, fstest.MapFS{name: {}, sumsName: {}})
		if err := refuseOtherVersions(out, must(parseVersion("0.1.0-rc.1"))(t)); err != nil {
			t.Error(err)
		}
		contains(t, fmt.Sprint(refuseOtherVersions(out, must(parseVersion("0.1.0"))(t))), name)
	}
}
