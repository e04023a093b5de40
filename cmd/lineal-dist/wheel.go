package main

import (
	"bytes"
	"crypto/sha256"
	"debug/macho"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// wheel returns the Python client with the program as its script, which an installer puts
// on PATH as it is: no Python starts before it.
func (p *port) wheel() (file, error) {
	platforms, err := p.wheelPlatforms()
	if err != nil {
		return file{}, err
	}
	about := []byte("Wheel-Version: 1.0\nGenerator: lineal-dist\nRoot-Is-Purelib: false\n")
	for _, platform := range platforms {
		about = fmt.Appendf(about, "Tag: py3-none-%s\n", platform)
	}
	name := "lineal-" + p.version.python()
	info := name + ".dist-info"
	files := slices.Concat(
		p.client,
		[]file{{name: name + ".data/scripts/" + p.programName(), data: p.program, executable: true}},
		under(info+"/licenses", p.legal()),
		under(info, []file{{name: "METADATA", data: p.metadata()}, {name: "WHEEL", data: about}, {name: "entry_points.txt", data: p.entryPoints()}}),
	)
	var record []byte
	for _, f := range files {
		sum := sha256.Sum256(f.data)
		record = fmt.Appendf(record, "%s,sha256=%s,%d\n", f.name, base64.RawURLEncoding.EncodeToString(sum[:]), len(f.data))
	}
	files = append(files, file{name: info + "/RECORD", data: fmt.Appendf(record, "%s/RECORD,,\n", info)})
	data, err := zipOf(files, p.time)
	return file{name: name + "-py3-none-" + strings.Join(platforms, ".") + ".whl", data: data}, err
}

// wheelPlatforms returns tags in sorted order, as a wheel's name must have them.
func (p *port) wheelPlatforms() ([]string, error) {
	switch p.os {
	case "linux": // a static program suits any C library
		machine := map[string]string{"amd64": "x86_64", "arm64": "aarch64"}[p.arch]
		return []string{"manylinux2014_" + machine, "manylinux_2_17_" + machine, "musllinux_1_1_" + machine}, nil
	case "darwin":
		oldest, err := oldestMacOS(p.program)
		machine := map[string]string{"amd64": "x86_64", "arm64": "arm64"}[p.arch]
		return []string{fmt.Sprintf("macosx_%d_0_%s", oldest, machine)}, err
	}
	return []string{"win_" + p.arch}, nil
}

// oldestMacOS asks the program, since the answer changes with the version of Go.
func oldestMacOS(program []byte) (uint32, error) {
	const buildVersion = 0x32 // LC_BUILD_VERSION: command, size, platform, then the version as xxxx.yy.zz
	f, err := macho.NewFile(bytes.NewReader(program))
	if err != nil {
		return 0, fmt.Errorf("read the program: %w", err)
	}
	for _, load := range f.Loads {
		if raw := load.Raw(); len(raw) >= 16 && f.ByteOrder.Uint32(raw) == buildVersion {
			return f.ByteOrder.Uint32(raw[12:]) >> 16, nil
		}
	}
	return 0, errors.New("the program does not say which macOS it needs, so its wheel has no tag")
}

func (p *port) metadata() []byte {
	var out []byte
	field := func(name string, values ...string) {
		for _, value := range values {
			out = fmt.Appendf(out, "%s: %s\n", name, value)
		}
	}
	field("Metadata-Version", "2.4")
	field("Name", "lineal")
	field("Version", p.version.python())
	field("Summary", p.project.text("project", "description"))
	field("License-Expression", licenceExpression(p.components))
	field("License-File", "LICENSE", noticesName)
	field("Requires-Python", p.project.text("project", "requires-python"))
	field("Requires-Dist", p.project["project"]["dependencies"]...)
	extras := p.project["project.optional-dependencies"]
	for _, extra := range slices.Sorted(maps.Keys(extras)) {
		field("Provides-Extra", extra)
		for _, needed := range extras[extra] {
			field("Requires-Dist", fmt.Sprintf("%s; extra == %q", needed, extra))
		}
	}
	field("Description-Content-Type", "text/plain")
	return fmt.Appendf(out, "\n%s\n", description)
}

func (p *port) entryPoints() []byte {
	var out []byte
	for _, table := range slices.Sorted(maps.Keys(p.project)) {
		if group, ok := strings.CutPrefix(table, "project.entry-points."); ok {
			out = fmt.Appendf(out, "[%s]\n", group)
			for _, name := range slices.Sorted(maps.Keys(p.project[table])) {
				out = fmt.Appendf(out, "%s = %s\n", name, p.project.text(table, name))
			}
		}
	}
	return out
}
