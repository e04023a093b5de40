package main

import (
	"bytes"
	"compress/gzip"
	"crypto/md5"
	"fmt"
	"slices"
	"strings"
	"time"
)

const debianCopyright = `lineal is under the Apache License, Version 2.0, whose text is in
/usr/share/common-licenses/Apache-2.0.

The program is linked with the work of others. Their copyrights and licences
are in /usr/share/doc/lineal/` + noticesName + ".\n"

// deb returns a package in the format of deb(5): an ar archive of three members.
func (p *port) deb() (file, error) {
	files := p.debianFiles()
	var sums bytes.Buffer
	kibibytes := 0
	for _, f := range files {
		fmt.Fprintf(&sums, "%x  %s\n", md5.Sum(f.data), f.name)
		kibibytes += (len(f.data) + 1023) / 1024
	}
	fields := fmt.Appendf(nil, `Package: lineal
Version: %s
Architecture: %s
Maintainer: %s
Installed-Size: %d
Recommends: ca-certificates
Suggests: git, python3
Section: science
Priority: optional
Description: %s
 %s
`, p.version.debian(), p.arch, p.maintainer, kibibytes, summary, strings.ReplaceAll(description, "\n", "\n "))
	control, err := tarGzipOf(under(".", []file{{name: "control", data: fields}, {name: "md5sums", data: sums.Bytes()}}), p.time)
	if err != nil {
		return file{}, err
	}
	data, err := tarGzipOf(under(".", files), p.time)
	if err != nil {
		return file{}, err
	}
	members := []file{{name: "debian-binary", data: []byte("2.0\n")}, {name: "control.tar.gz", data: control}, {name: "data.tar.gz", data: data}}
	return file{name: fmt.Sprintf("lineal_%s_%s.deb", p.version.debian(), p.arch), data: arOf(members, p.time)}, nil
}

func (p *port) debianFiles() []file {
	changelog := fmt.Appendf(nil, "lineal (%s) unstable; urgency=medium\n\n  * Package lineal %s.\n\n -- %s  %s\n",
		p.version.debian(), p.version, p.maintainer, p.time.Format(time.RFC1123Z))
	documents := []file{
		{name: "copyright", data: []byte(debianCopyright)},
		{name: "changelog.gz", data: gzipOf(changelog, gzip.BestCompression)},
	}
	files := append(under("usr/share/doc/lineal", slices.Concat(documents, p.legal(), p.manual)),
		file{name: "usr/bin/lineal", data: p.program, executable: true},
		file{name: "usr/share/man/man1/lineal.1.gz", data: gzipOf(p.manPage, gzip.BestCompression)},
		file{name: "usr/share/lintian/overrides/lineal", data: []byte("# It is a Go program with no C.\nlineal: statically-linked-binary [usr/bin/lineal]\n")},
	)
	for _, s := range shells {
		files = append(files, file{name: s.debianFolder + "/" + s.script, data: p.completions[s.name]})
	}
	slices.SortFunc(files, func(a, b file) int { return strings.Compare(a.name, b.name) })
	return files
}

func arOf(members []file, at time.Time) []byte {
	out := []byte("!<arch>\n")
	for _, m := range members {
		out = fmt.Appendf(out, "%-16s%-12d%-6d%-6d%-8s%-10d`\n", m.name, at.Unix(), 0, 0, "100644", len(m.data))
		if out = append(out, m.data...); len(m.data)%2 == 1 {
			out = append(out, '\n')
		}
	}
	return out
}
