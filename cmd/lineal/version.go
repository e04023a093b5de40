package main

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"strings"
)

// release is set by -ldflags "-X main.release=1.2.3".
var release string

// storedFormat is the newest format of a store that this program reads.
const storedFormat = 1

// A build says which program this is.
type build struct {
	Version string `json:"version"`
	// Commit is empty if it is not known, and ends in "-modified" if the files differed from it.
	Commit   string `json:"commit"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
	Format   int    `json:"format"`
}

func thisBuild() build {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	return buildOf(release, info)
}

func buildOf(release string, info *debug.BuildInfo) build {
	var commit, modified string
	for _, s := range info.Settings {
		if s.Key == "vcs.revision" {
			commit = s.Value
		} else if s.Key == "vcs.modified" && s.Value == "true" {
			modified = "-modified"
		}
	}
	version := cmp.Or(release, strings.TrimPrefix(info.Main.Version, "(devel)"), commit[:min(len(commit), 12)], "unknown")
	return build{strings.TrimPrefix(version, "v"), commit + modified, runtime.Version(), runtime.GOOS + "/" + runtime.GOARCH, storedFormat}
}

func (a *app) version() error {
	b := thisBuild()
	return a.answer(b, func() {
		a.out.Line("lineal %s", b.Version)
		a.out.Line("commit %s, %s, %s, stored format %d", cmp.Or(b.Commit, "unknown"), b.Go, b.Platform, b.Format)
	})
}
