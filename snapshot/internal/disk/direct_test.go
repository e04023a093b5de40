package disk_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"lineal/snapshot/internal/disk"
)

func TestBytesAroundThePageCacheAreTheSameBytes(t *testing.T) {
	dir, err := disk.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	for name, size := range map[string]int{"empty": 0, "short": 5000, "even": 8 << 20, "odd": 13<<20 + 77} {
		want := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(want)
		f, err := dir.Create(name, false)
		if err != nil {
			t.Fatal(err)
		}
		bulk := disk.NewBulk(f)
		for piece := range slices.Chunk(want, 1<<20+13) {
			if _, err := bulk.Write(piece); err != nil {
				t.Fatal(err)
			}
		}
		if err := bulk.Close(); err != nil {
			t.Fatal(err)
		}
		if got, err := os.ReadFile(dir.Path(name)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("%s: wrote %d of %d bytes, %v", name, len(got), size, err)
		}
		// An offset that is not aligned stands for a file system that refuses.
		for _, offset := range []int{0, disk.Block, 1} {
			buf := disk.Buffer(16 << 20)
			n, err := disk.ReadDirect(dir.Path(name), int64(offset), buf)
			if err != nil || !bytes.Equal(buf[:n], want[min(offset, size):]) {
				t.Errorf("%s: read %d bytes from %d, %v", name, n, offset, err)
			}
		}
	}
}
