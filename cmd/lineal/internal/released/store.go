package released

import (
	"archive/tar"
	"bytes"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/blake3"
)

// This file reads a store by docs/format.md, with none of the product's code.

type record struct {
	id   string
	Kind string
	Body struct{ Dataset string }
}

func (f fixture) records() (all []record) {
	f.walk(f.path("bucket/journal"), func(_ string, _ fs.FileMode, entry []byte) {
		lines := bytes.Split(entry, []byte("\n"))
		for i := 2; i < len(lines)-1; i++ {
			var id [32]byte
			blake3.DeriveKey("lineal 1 record", lines[i], id[:])
			r := record{id: hex.EncodeToString(id[:])}
			f.must(json.Unmarshal(lines[i], &r))
			all = append(all, r)
		}
	})
	return all
}

type blob struct {
	kind       byte
	compressed bool
	data       []byte
}

// eachPack visits the blobs of a file that is a pack, or a bundle with packs in it.
func (f fixture) eachPack(name string, file []byte, visit func(blob)) {
	if strings.HasSuffix(name, ".tar") {
		for r := tar.NewReader(bytes.NewReader(file)); ; {
			h, err := r.Next()
			if errors.Is(err, io.EOF) {
				return
			}
			f.must(err)
			member, err := io.ReadAll(r)
			f.must(err)
			f.eachPack(h.Name, member, visit)
		}
	}
	if !strings.Contains(name, "packs/") {
		return
	}
	const keySize, itemSize, hashSize, magic = 37, 45, 32, "LNLPACK1"
	if !bytes.HasSuffix(file, []byte(magic)) {
		f.Fatalf("%s is no pack of format 1", name)
	}
	end := len(file) - len(magic) - hashSize - 4
	for footer := file[end-itemSize*int(binary.LittleEndian.Uint32(file[end:])) : end]; len(footer) > 0; footer = footer[itemSize:] {
		stored, size := binary.LittleEndian.Uint32(footer[keySize:]), binary.LittleEndian.Uint32(footer[keySize+4:])
		b := blob{kind: footer[hashSize], compressed: stored < size, data: file[:stored]}
		if file = file[stored:]; b.compressed {
			var err error
			b.data, err = zstd.DecodeTo(nil, b.data)
			f.must(err)
		}
		visit(b)
	}
}

// CheckComplete fails unless a fixture has each of these kinds of record, and each sort
// of object and blob.
func CheckComplete(t *testing.T, packed []byte, kinds []string) {
	f, has := unpack(t, packed), map[string]bool{}
	for _, r := range f.records() {
		has["record of kind "+r.Kind] = true
	}
	blobs := []string{"chunk", "head of a chunk list", "page of a chunk list", "tree page"}
	f.walk(f.path("bucket"), func(name string, _ fs.FileMode, data []byte) {
		has[strings.TrimRight(name, "0123456789-")] = true
		has[name[:min(len(name), len("packs/d"))]], has[name[:min(len(name), len("index/"))]] = true, true
		f.eachPack(name, data, func(b blob) {
			has[blobs[b.kind]], has[fmt.Sprint("blob with compressed ", b.compressed)] = true, true
			if blobs[b.kind] == "tree page" && b.data[0] > 0 {
				has["tree of several pages"] = true
			}
		})
	})
	wanted := append(blobs, "format", "packs/d", "packs/m", "index/", "journal/", "checkpoints/",
		"blob with compressed true", "blob with compressed false", "tree of several pages")
	for _, kind := range kinds {
		wanted = append(wanted, "record of kind "+kind)
	}
	for _, want := range wanted {
		if !has[want] {
			t.Errorf("the fixture has no %s; add one to testdata/released/recipe.txtar, and write the next release's fixture", want)
		}
	}
}
