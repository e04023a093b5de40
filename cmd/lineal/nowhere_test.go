package main

import (
	"bytes"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/testscript"
)

// nowhere TEXT DIR... checks that no file under the folders holds the text, plainly or
// in a compressed blob. Negated, it checks that one does.
func nowhere(ts *testscript.TestScript, negated bool, args []string) {
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
	ts.Check(err)
	defer decoder.Close()
	holds := func(data []byte) bool {
		found := bytes.Contains(data, []byte(args[0]))
		for !found {
			at := bytes.Index(data, []byte("\x28\xb5\x2f\xfd"))
			if at < 0 {
				break
			}
			if decoder.Reset(bytes.NewReader(data[at:])) == nil {
				plain, _ := io.ReadAll(decoder) // what follows a frame is no frame
				found = bytes.Contains(plain, []byte(args[0]))
			}
			data = data[at+1:]
		}
		return found
	}
	var holders []string
	for _, dir := range args[1:] {
		_ = filepath.WalkDir(ts.MkAbs(dir), func(name string, _ fs.DirEntry, _ error) error {
			if data, err := os.ReadFile(name); err == nil && holds(data) {
				holders = append(holders, name)
			}
			return nil
		})
	}
	if (len(holders) > 0) != negated {
		ts.Fatalf("%q is in %v", args[0], holders)
	}
}
