package snapshot_test

import (
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"lineal/snapshot"
)

func TestReaderAtGivesAnyRange(t *testing.T) {
	data, dir := make([]byte, 9<<20), t.TempDir()
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	w, err := snapshot.Init(t.Context(), dir, snapshot.Options{Cache: t.TempDir()})
	if err != nil || os.WriteFile(filepath.Join(dir, "a"), data, 0o666) != nil {
		t.Fatal(err)
	}
	defer w.Close()
	commit, err := w.Commit(t.Context(), "a", snapshot.CommitOptions{})
	if err != nil {
		t.Fatal(err)
	}
	at, err := w.ReaderAt(t.Context(), commit.Version.Root, "a")
	if err != nil {
		t.Fatal(err)
	}
	rng := rand.New(rand.NewPCG(1, 1))
	for range 100 {
		offset, got := rng.IntN(len(data)), make([]byte, 1<<rng.IntN(23))
		want := data[offset:min(len(data), offset+len(got))]
		if n, err := at.ReadAt(got, int64(offset)); !slices.Equal(got[:n], want) || (err == io.EOF) != (len(want) < len(got)) {
			t.Fatalf("%d bytes at %d: %d, %v", len(got), offset, n, err)
		}
	}
}
