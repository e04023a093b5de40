package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"
)

// A file is a package, or a member of one. Nothing of the machine that it was read on,
// such as an owner or a umask, goes with it.
type file struct {
	name       string // with slashes
	data       []byte
	executable bool
}

func (f file) mode() fs.FileMode {
	if f.executable {
		return 0o755
	}
	return 0o644
}

func under(folder string, files []file) []file {
	files = slices.Clone(files)
	for i := range files {
		files[i].name = folder + "/" + files[i].name
	}
	return files
}

// legal returns the files that go wherever the program goes.
func (p *port) legal() []file {
	return []file{{name: "LICENSE", data: p.licence}, {name: noticesName, data: notices(p.target, p.components)}}
}

// archive returns a .tar.gz, or for Windows a .zip, that holds one folder.
func (p *port) archive() (file, error) {
	files := []file{{name: p.programName(), data: p.program, executable: true}, {name: "man/lineal.1", data: p.manPage}}
	for _, s := range shells {
		files = append(files, file{name: "completions/" + s.name + "/" + s.script, data: p.completions[s.name]})
	}
	name := fmt.Sprintf("lineal_%s_%s_%s", p.version, p.os, p.arch)
	files = under(name, slices.Concat(files, p.legal(), p.manual))
	if p.os == "windows" {
		data, err := zipOf(files, p.time)
		return file{name: name + ".zip", data: data}, err
	}
	data, err := tarGzipOf(files, p.time)
	return file{name: name + ".tar.gz", data: data}, err
}

// tarGzipOf puts each folder before its files, since dpkg makes none by itself.
func tarGzipOf(files []file, at time.Time) ([]byte, error) {
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	header := func(kind byte, name string, mode fs.FileMode, size int) error {
		return w.WriteHeader(&tar.Header{
			Typeflag: kind, Name: name, Mode: int64(mode), Size: int64(size),
			ModTime: at, Uname: "root", Gname: "root", Format: tar.FormatGNU,
		})
	}
	made := map[string]bool{}
	for _, f := range files {
		folders, _ := path.Split(f.name)
		folder := ""
		for part := range strings.SplitAfterSeq(folders, "/") {
			if folder += part; folder != "" && !made[folder] {
				made[folder] = true
				if err := header(tar.TypeDir, folder, 0o755, 0); err != nil {
					return nil, err
				}
			}
		}
		if err := header(tar.TypeReg, f.name, f.mode(), len(f.data)); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return gzipOf(out.Bytes(), gzip.DefaultCompression), err
}

// gzipOf cannot fail with one of gzip's own levels, since it writes to memory.
func gzipOf(data []byte, level int) []byte {
	var out bytes.Buffer
	w, _ := gzip.NewWriterLevel(&out, level)
	_, _ = w.Write(data)
	_ = w.Close()
	return out.Bytes()
}

func zipOf(files []file, at time.Time) ([]byte, error) {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, f := range files {
		header := &zip.FileHeader{Name: f.name, Method: zip.Deflate, Modified: at}
		header.SetMode(f.mode())
		member, err := w.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := member.Write(f.data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}
