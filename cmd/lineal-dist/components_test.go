package main

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"
)

const (
	mitText    = "Permission is hereby granted, free of charge, to any person obtaining\r\na copy of this software, to deal in it without restriction"
	apacheText = "Apache License\n   Version 2.0, January 2004"
	gplText    = "GNU GENERAL PUBLIC LICENSE\n   Version 3, 29 June 2007"
)

// componentsOf lists those of a program that links example.com/lib/used, and on Windows
// example.com/lib/win too. An empty text among changes removes that file.
func componentsOf(t *testing.T, system string, changes map[string]string) ([]component, error) {
	files := fstest.MapFS{}
	for _, set := range []map[string]string{{
		"go.mod":                                  "module lineal\ngo 1.26\nrequire example.com/lib v1.0.0\nreplace example.com/lib => ./lib\n",
		"cmd/lineal/main.go":                      "package main\nimport (_ \"embed\"; _ \"example.com/lib/used\")\n//go:embed third_party/page.js\nvar page string\n",
		"cmd/lineal/main_windows.go":              "package main\nimport _ \"example.com/lib/win\"\n",
		"cmd/lineal/third_party/page.js":          ";",
		"cmd/lineal/third_party/page.LICENSE.txt": "Of the page. " + mitText,
		"lib/go.mod":                              "module example.com/lib\n",
		"lib/LICENSE":                             apacheText,
		"lib/NOTICE":                              "A notice.",
		"lib/license.go":                          "package lib\n",
		"lib/used/a.go":                           "package used\n",
		"lib/used/COPYING":                        "Of a package. " + mitText,
		"lib/win/a.go":                            "package win\n",
		"lib/win/LICENSE.md":                      "Mozilla Public License, version 2.0. The GNU General Public License, Version 2.0",
		"lib/unused/LICENSE":                      gplText,
	}, changes} {
		for name, text := range set {
			if files[name] = (&fstest.MapFile{Data: []byte(text)}); text == "" {
				delete(files, name)
			}
		}
	}
	t.Setenv("GOPROXY", "off")
	return linkedComponents(t.Context(), must(findToolchain(t.Context(), writeTree(t, files)))(t), target{system, "amd64"})
}

func TestNoticesFollowWhatIsLinked(t *testing.T) {
	linux := string(notices(target{}, must(componentsOf(t, "linux", nil))(t)))
	contains(t, linux, "example.com/lib v1.0.0 (Apache-2.0, MIT)", "A notice.", "Of a package.", "Of the page.", "The Go Authors")
	if strings.Contains(linux, "Mozilla") {
		t.Errorf("the notices for Linux have a package that only Windows links:\n%s", linux)
	}
	windows := string(notices(target{}, must(componentsOf(t, "windows", nil))(t)))
	contains(t, windows, "--- win/LICENSE.md", "go mod download example.com/lib@v1.0.0")
}

func TestLicencesAreRefused(t *testing.T) {
	for _, c := range []struct{ name, text, want string }{
		{"lib/LICENSE", "", "example.com/lib v1.0.0 has no licence file"},
		{"lib/LICENSE", "All rights reserved.", "LICENSE: it is none of the allowed licences"},
		{"lib/LICENSE", apacheText + "\nCommons Clause", "not allowed"},
		{"lib/LICENSE", mitText + "\n" + gplText, "not allowed"},
		{"lib/used/COPYING", gplText, "used/COPYING: its terms are not allowed"},
		{"cmd/lineal/third_party/page.LICENSE.txt", "", "page.js, embedded in lineal/cmd/lineal has no licence file"},
	} {
		_, err := componentsOf(t, "linux", map[string]string{c.name: c.text})
		contains(t, fmt.Sprint(err), c.want)
	}
}

func TestIdentify(t *testing.T) {
	const clause = " * 2. ... and/or other materials provided with the\n * distribution.\n"
	for text, want := range map[string]string{
		clause + "THIS SOFTWARE IS PROVIDED": "[BSD-2-Clause]",
		clause + "3. Neither the name of X may be used to endorse or promote products derived from this software": "[BSD-3-Clause]",
		clause + "3. Send a postcard. THIS SOFTWARE IS PROVIDED":                                                  "[]",
		mitText + "\n" + apacheText: "[Apache-2.0 MIT]",
	} {
		if names, _ := identify([]byte(text)); fmt.Sprint(names) != want {
			t.Errorf("%q is %v, want %s", text, names, want)
		}
	}
}
