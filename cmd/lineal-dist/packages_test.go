package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"debug/macho"
	"encoding/base64"
	"encoding/binary"
	"encoding/csv"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"lineal/objstore/storetest"
)

// packagesFor packages a stand-in for the program: the header of one for macOS 13.
func packagesFor(t *testing.T, name string) []file {
	header := []uint32{macho.Magic64, uint32(macho.CpuArm64), 0, uint32(macho.TypeExec), 1, 24, 0, 0, 0x32, 24, 1, 13 << 16, 13 << 16, 0}
	targets := must(parseTargets(name))(t)
	r := must(readRelease(t.Context(), sourceCopy(t), options{version: "1.2.3-rc.4", maintainer: tester}, targets))(t)
	r.manPage, r.completions = []byte(".TH"), map[string][]byte{"bash": []byte("b"), "zsh": []byte("z"), "fish": []byte("f"), "powershell": []byte("p")}
	p := &port{r, targets[0], must(binary.Append(nil, binary.LittleEndian, header))(t), []component{{name: "other", licences: []string{"MIT"}}}}
	return must(p.packages())(t)
}

// sourceCopy returns a folder, outside git, with the files that are packaged as they are.
func sourceCopy(t *testing.T) string {
	files := fstest.MapFS{}
	for _, f := range must(readFiles("../..", "LICENSE", "README.md", "repro/python/*.toml", "repro/python/lineal/*.*"))(t) {
		files[f.name] = &fstest.MapFile{Data: f.data}
	}
	return writeTree(t, files)
}

func writeTree(t *testing.T, files fstest.MapFS) string {
	dir := t.TempDir()
	if err := os.CopyFS(dir, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestPackageNames(t *testing.T) {
	const wheel = " lineal-1.2.3rc4-py3-none-"
	for name, want := range map[string]string{
		"linux/amd64":   "lineal_1.2.3-rc.4_linux_amd64.tar.gz" + wheel + "manylinux2014_x86_64.manylinux_2_17_x86_64.musllinux_1_1_x86_64.whl lineal_1.2.3~rc.4_amd64.deb",
		"linux/arm64":   "lineal_1.2.3-rc.4_linux_arm64.tar.gz" + wheel + "manylinux2014_aarch64.manylinux_2_17_aarch64.musllinux_1_1_aarch64.whl lineal_1.2.3~rc.4_arm64.deb",
		"darwin/amd64":  "lineal_1.2.3-rc.4_darwin_amd64.tar.gz" + wheel + "macosx_13_0_x86_64.whl",
		"darwin/arm64":  "lineal_1.2.3-rc.4_darwin_arm64.tar.gz" + wheel + "macosx_13_0_arm64.whl",
		"windows/amd64": "lineal_1.2.3-rc.4_windows_amd64.zip" + wheel + "win_amd64.whl",
	} {
		var names []string
		for _, f := range packagesFor(t, name) {
			names = append(names, f.name)
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s has\n%s, want\n%s", name, got, want)
		}
	}
}

func TestArchives(t *testing.T) {
	list := func(program string) string {
		return "-rwxr-xr-x " + program + "\n-rw-r--r-- " + strings.Join([]string{
			"man/lineal.1", "completions/bash/lineal", "completions/zsh/_lineal", "completions/fish/lineal.fish",
			"completions/powershell/lineal.ps1", "LICENSE", noticesName, "README.md",
		}, "\n-rw-r--r-- ") + "\n"
	}
	got := ""
	for _, f := range unzip(t, packagesFor(t, "windows/amd64")[0]).File {
		got += fmt.Sprintln(f.Mode(), strings.TrimPrefix(f.Name, "lineal_1.2.3-rc.4_windows_amd64/"))
	}
	if got != list("lineal.exe") {
		t.Errorf("the zip has\n%s", got)
	}
	got = ""
	r := tar.NewReader(must(gzip.NewReader(bytes.NewReader(packagesFor(t, "darwin/arm64")[0].data)))(t))
	for h, err := r.Next(); err != io.EOF; h, err = r.Next() {
		if mode := must(h, err)(t).FileInfo().Mode(); !mode.IsDir() {
			got += fmt.Sprintln(mode, strings.TrimPrefix(h.Name, "lineal_1.2.3-rc.4_darwin_arm64/"))
		}
	}
	if got != list("lineal") {
		t.Errorf("the tar has\n%s", got)
	}
}

func unzip(t *testing.T, f file) *zip.Reader {
	return must(zip.NewReader(bytes.NewReader(f.data), int64(len(f.data))))(t)
}

func TestWheel(t *testing.T) {
	wheel := unzip(t, packagesFor(t, "windows/amd64")[1])
	read := func(name string) string { return string(must(fs.ReadFile(wheel, name))(t)) }
	const info = "lineal-1.2.3rc4.dist-info/"
	record := read(info + "RECORD")
	contains(t, record, "lineal-1.2.3rc4.data/scripts/lineal.exe,", "lineal/py.typed,", "lineal/fs.py,", info+"licenses/LICENSE,", info+"licenses/"+noticesName)
	rows := must(csv.NewReader(strings.NewReader(record)).ReadAll())(t)
	if len(rows) != len(wheel.File) {
		t.Errorf("RECORD has %d rows for %d files", len(rows), len(wheel.File))
	}
	for _, row := range rows[:len(rows)-1] {
		sum := sha256.Sum256([]byte(read(row[0])))
		if row[1] != "sha256="+base64.RawURLEncoding.EncodeToString(sum[:]) || row[2] != fmt.Sprint(len(read(row[0]))) {
			t.Errorf("RECORD is wrong in %q", row)
		}
	}
	contains(t, read(info+"WHEEL"), "Tag: py3-none-win_amd64\n")
	contains(t, read(info+"entry_points.txt"), "[fsspec.specs]\nlineal = lineal.fs:LinealFileSystem\n")
	contains(t, read(info+"METADATA"), "Version: 1.2.3rc4\n", "Requires-Python: >=3.", "License-Expression: Apache-2.0 AND MIT\n",
		"Provides-Extra: fsspec\nRequires-Dist: fsspec; extra == \"fsspec\"\n")
}

func TestDeb(t *testing.T) {
	dpkg, md5sum := storetest.Program(t, "dpkg-deb"), storetest.Program(t, "md5sum")
	dir := writeTree(t, fstest.MapFS{"a.deb": {Data: packagesFor(t, "linux/arm64")[2].data}})
	contains(t, execute(t, dir, nil, dpkg, "--field", "a.deb"), "Architecture: arm64\n", "Version: 1.2.3~rc.4\n")
	execute(t, dir, nil, dpkg, "--raw-extract", "a.deb", "root")
	contains(t, execute(t, filepath.Join(dir, "root"), nil, md5sum, "--strict", "-c", "DEBIAN/md5sums"),
		"usr/bin/lineal", "man1/lineal.1.gz", "doc/lineal/copyright", "doc/lineal/LICENSE", "doc/lineal/"+noticesName,
		"bash-completion/completions/lineal", "zsh/vendor-completions/_lineal", "fish/vendor_completions.d/lineal.fish")
}

func TestArPadsOddMembers(t *testing.T) {
	got := arOf([]file{{name: "odd", data: []byte("abc")}, {name: "even", data: []byte("ab")}}, someCommit.time)
	if at := bytes.Index(got, []byte("even")); at != 8+60+4 || len(got) != at+60+2 {
		t.Errorf("the archive is %q", got)
	}
}
