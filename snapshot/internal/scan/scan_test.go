package scan

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"lineal/objstore"
	"lineal/objstore/storetest"
	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/chunk"
	"lineal/snapshot/internal/content"
	"lineal/snapshot/internal/pack"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newWriter(t *testing.T, objects objstore.Store) *content.Writer {
	w := (&content.Store{Objects: objects, Cache: t.TempDir()}).NewWriter(t.Context())
	t.Cleanup(w.Close)
	return w
}

// expectID sends a file down each path that gives an id.
func expectID(t *testing.T, path, want string) {
	t.Helper()
	data, err := os.ReadFile(path)
	check(t, err)
	for i, opts := range []Options{
		{}, {Writer: newWriter(t, objstore.NewMemory())},
		{Writer: newWriter(t, objstore.NewMemory()), Sizes: chunk.Sizes{Min: 512, Max: 1024, Bits: 8}, Workers: 1},
	} {
		n, err := Tree(t.Context(), path, opts, func(*Item) error { return nil })
		id, size, streamErr := Stream(t.Context(), iotest.HalfReader(bytes.NewReader(data)), pack.Data, opts)
		if check(t, errors.Join(err, streamErr)); n.ID.String() != want || id != n.ID || n.Size != int64(len(data)) || size != n.Size {
			t.Errorf("%d bytes, options %d: scanned as %v, streamed as %v; want %s", len(data), i, n.ID, id, want)
		}
	}
}

func TestOfficialVectors(t *testing.T) {
	text, err := os.ReadFile(storetest.Shared(t, "data/blake3/test_vectors.json"))
	var vectors struct {
		Context string `json:"context_string"`
		Cases   []struct {
			Length  int    `json:"input_len"`
			Hash    string `json:"hash"`
			Derived string `json:"derive_key"`
		}
	}
	if check(t, errors.Join(err, json.Unmarshal(text, &vectors))); len(vectors.Cases) == 0 {
		t.Fatal("no vectors")
	}
	path, domain := filepath.Join(t.TempDir(), "input"), blob.NewDomain(vectors.Context)
	for _, c := range vectors.Cases {
		data := make([]byte, c.Length)
		for i := range data {
			data[i] = byte(i % 251)
		}
		check(t, os.WriteFile(path, data, 0o666))
		expectID(t, path, c.Hash[:64])
		if got := domain.Sum(data[:c.Length/2], data[c.Length/2:]); got.String() != c.Derived[:64] {
			t.Errorf("%d bytes: derived %v", c.Length, got)
		}
	}
}

func TestIDEqualsB3sum(t *testing.T) {
	b3sum, path := storetest.Program(t, "b3sum"), filepath.Join(t.TempDir(), "input")
	data := make([]byte, 3*segmentSize+7)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for _, size := range []int{0, chunk.Default.Max, chunk.Default.Max + 1, segmentSize, segmentSize + 1, len(data)} {
		check(t, os.WriteFile(path, data[:size], 0o666))
		out, err := exec.CommandContext(t.Context(), b3sum, "--no-names", path).Output()
		check(t, err)
		expectID(t, path, strings.TrimSpace(string(out)))
	}
}

func TestCutStreamIsNoShortFile(t *testing.T) {
	cut := fmt.Errorf("connection closed: %w", io.EOF)
	r := io.MultiReader(strings.NewReader("half"), iotest.ErrReader(cut))
	if _, size, err := Stream(t.Context(), r, pack.Data, Options{}); !errors.Is(err, cut) {
		t.Errorf("got a file of %d bytes, %v", size, err)
	}
}

func TestFailedUploadEndsTheScan(t *testing.T) {
	w := newWriter(t, storetest.FailAfter(objstore.NewMemory(), 0))
	if _, _, err := Stream(t.Context(), rand.NewChaCha8([32]byte{}), pack.Data, Options{Writer: w}); !errors.Is(err, storetest.ErrCrashed) {
		t.Errorf("got %v", err)
	}
}

func TestStatCacheSparesOnlySettledFiles(t *testing.T) {
	dir, began := t.TempDir(), time.Now()
	opts := Options{Cache: filepath.Join(t.TempDir(), "cache"), Now: func() time.Time { return began }}
	write := func(name, text string) { check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666)) }
	expectReads := func(when string, want ...string) {
		var got []string
		check(t, Walk(t.Context(), dir, opts, func(item *Item) error {
			if item.Read {
				got = append(got, item.Path)
			}
			return nil
		}))
		if !slices.Equal(got, want) {
			t.Errorf("%s: read %q, want %q", when, got, want)
		}
	}
	write("a", "1")
	write("b", "2")
	expectReads("at first", "a", "b")
	began = began.Add(time.Hour)
	expectReads("after a scan too soon to trust", "a", "b")
	expectReads("once settled")
	write("b", "22")
	expectReads("after an edit", "b")
	opts.Writer = newWriter(t, objstore.NewMemory())
	expectReads("for a store that lacks them", "a", "b")
}

func TestFileThatKeepsChangingIsReported(t *testing.T) {
	f, err := os.Create(filepath.Join(t.TempDir(), "log"))
	check(t, err)
	defer f.Close()
	grow := func(int64) { _, _ = f.WriteString("more") }
	err = Walk(t.Context(), f.Name(), Options{Progress: grow}, func(*Item) error { return nil })
	if _, ok := errors.AsType[*ChangingError](err); !ok {
		t.Errorf("got %v", err)
	}
}
