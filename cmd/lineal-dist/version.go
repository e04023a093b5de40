package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A version is one of the semantic versions that Debian and Python can spell too.
type version struct {
	number       string // 0.1.0
	stage, count string // rc and 1, before the release
	build        string
}

var versionForm = regexp.MustCompile(strings.ReplaceAll(
	`^v?(N\.N\.N)(?:-(dev|rc)\.(N))?(?:\+([a-z][a-z0-9]*(?:\.[a-z][a-z0-9]*)*))?$`, "N", `(?:0|[1-9][0-9]*)`))

func parseVersion(text string) (version, error) {
	m := versionForm.FindStringSubmatch(text)
	if m == nil {
		return version{}, fmt.Errorf("%q is no version; write it like 0.1.0, 0.1.0-rc.1 or 0.1.0-dev.1+local", text)
	}
	return version{m[1], m[2], m[3], m[4]}, nil
}

func (v version) String() string { return v.spell("-" + v.stage + "." + v.count) }

// debian sorts before the release by its tilde.
func (v version) debian() string { return v.spell("~" + v.stage + "." + v.count) }

// python is the normal form of PEP 440.
func (v version) python() string {
	if v.stage == "dev" {
		return v.spell(".dev" + v.count)
	}
	return v.spell(v.stage + v.count)
}

func (v version) spell(stage string) string {
	text := v.number
	if v.stage != "" {
		text += stage
	}
	if v.build != "" {
		text += "+" + v.build
	}
	return text
}

// chooseVersion returns the version that was given, or that of a clean checkout's tag, or
// else a development version of declared, which is the number in pyproject.toml.
func chooseVersion(given, declared string, c checkout) (version, error) {
	if given != "" {
		v, err := parseVersion(given)
		switch {
		case err != nil || v.stage+v.build != "":
		case c.dirty:
			err = fmt.Errorf("%s is a release, but the checkout has changes; commit them, or build %s-rc.1", v, v)
		case v.number != declared:
			err = fmt.Errorf("the version is %s, but repro/python/pyproject.toml has %s; make them agree", v, declared)
		}
		return v, err
	}
	if len(c.tags) > 0 && !c.dirty {
		tag := c.tags[len(c.tags)-1]
		if slices.Contains(c.tags, "v"+declared) { // a candidate that became the release has both tags
			tag = "v" + declared
		}
		v, err := parseVersion(tag)
		if err == nil && v.number != declared {
			err = fmt.Errorf("the tag is %s, but repro/python/pyproject.toml has the version %s; make them agree", tag, declared)
		}
		return v, err
	}
	if c.commit == "" {
		return parseVersion(declared + "-dev.0")
	}
	text := fmt.Sprintf("%s-dev.%s+g%.10s", declared, c.time.Format("20060102150405"), c.commit)
	if c.dirty {
		text += ".dirty"
	}
	return parseVersion(text)
}
