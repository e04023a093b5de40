package snapshot_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"testing"

	"lineal/snapshot"
)

func TestOneFileAddedToMany(t *testing.T) { oneFileAdded(t, 3000) }

func TestOneRowPutOnTopOfATable(t *testing.T) {
	if testing.Short() {
		t.Skip("a smaller table has too few chunks for one to be under 1%")
	}
	oneRowOnTop(t, 24<<20)
}

func oneFileAdded(t *testing.T, files int) {
	t.Parallel()
	d := newDesk(t)
	d.write(layout{"data/": ""})
	for i := range files {
		noError(t, os.WriteFile(d.path(fmt.Sprintf("data/%07d", i)), fmt.Append(nil, i), 0o666))
	}
	d.commit("data")
	d.settle("data")
	d.write(layout{"data/0001500b": "fresh"})
	if changes := d.is("data", snapshot.Modified).Changes; changes.Count() != 1 {
		t.Fatalf("status shows %+v", changes)
	}
	d.bytesRead.Store(0)
	c := d.commitWith("data", snapshot.CommitOptions{})
	if read := d.bytesRead.Load(); read > int64(len("fresh")) || c.Stored > 32<<10 || c.Version.Root.Files != int64(files+1) {
		t.Fatalf("read %d bytes and stored %d, for %d files", read, c.Stored, c.Version.Root.Files)
	}
}

func oneRowOnTop(t *testing.T, size int) {
	t.Parallel()
	d, random := newDesk(t), rand.New(rand.NewPCG(1, 2))
	rows := make([]byte, 0, size+100)
	for i := 0; len(rows) < size; i++ {
		rows = fmt.Appendf(rows, "%d,%d,%x\n", i, random.IntN(100_000), random.Uint64())
	}
	d.write(layout{"table.csv": "id,income,key\n" + string(rows)})
	whole := d.commitWith("table.csv", snapshot.CommitOptions{}).Stored
	d.share(t)
	d.write(layout{"table.csv": "id,income,key\n-1,0,new\n" + string(rows)})
	stored := d.commitWith("table.csv", snapshot.CommitOptions{}).Stored
	sent, err := d.Push(d.ctx, snapshot.SyncOptions{})
	noError(t, err)
	if stored == 0 || sent.Bytes == 0 || max(stored, sent.Bytes) > whole/100 {
		t.Fatalf("stored %d bytes and sent %d, where the whole took %d", stored, sent.Bytes, whole)
	}
}
