package statcache

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/disk"
)

func sample(count int) (entries []Entry) {
	for i := range count {
		stat := disk.Stat{Kind: disk.Regular, Executable: i%2 == 0, Size: int64(i), Mtime: int64(-i), Ctime: 1 << 60, Inode: uint64(i)}
		entries = append(entries, Entry{fmt.Sprintf("d/%05d", i), stat, blob.ID{1, byte(i)}})
	}
	return entries
}

func save(t testing.TB, path string, entries []Entry) []byte {
	c := Open(path)
	for _, e := range entries {
		c.Add(e)
	}
	c.Save()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// known counts the entries that the cache has, and fails on a wrong answer.
func known(t *testing.T, path string, entries []Entry) (count int) {
	c := Open(path)
	defer c.Close()
	for _, e := range entries {
		if stat, id := c.Find(e.Path); stat == e.Stat && id == e.ID {
			count++
		} else if !id.IsZero() {
			t.Fatalf("%s: got %+v", e.Path, stat)
		}
	}
	return count
}

func TestCacheFollowsItsEntries(t *testing.T) {
	path, all := filepath.Join(t.TempDir(), "new", "cache"), sample(2000)
	changed := slices.Clone(all)
	changed[1500].Stat.Mtime++
	for i, entries := range [][]Entry{all[:1000], all, changed, changed[700:], all} {
		if save(t, path, entries); known(t, path, entries) != len(entries) {
			t.Errorf("state %d lost entries", i)
		}
	}
	before, _ := os.Stat(path)
	save(t, path, all)
	if after, _ := os.Stat(path); !os.SameFile(before, after) {
		t.Error("an unchanged cache was written again")
	}
}

func TestDamageOnlyEndsTheCacheEarly(t *testing.T) {
	path, entries := filepath.Join(t.TempDir(), "cache"), sample(2000)
	sound := save(t, path, entries)
	for at := 0; at < len(sound); at += 9973 {
		flipped := slices.Clone(sound)
		flipped[at] ^= 1
		for _, data := range [][]byte{flipped, sound[:at]} {
			if err := os.WriteFile(path, data, 0o666); err != nil {
				t.Fatal(err)
			}
			if known(t, path, entries) == len(entries) || !bytes.Equal(save(t, path, entries), sound) {
				t.Errorf("damage at byte %d went unseen, or was not mended", at)
			}
		}
	}
}

func FuzzReader(f *testing.F) {
	file := save(f, filepath.Join(f.TempDir(), "cache"), sample(3))
	f.Add(file)
	f.Add(file[8:])
	f.Fuzz(func(t *testing.T, data []byte) {
		// The second try has a right checksum, which a fuzzer could not make.
		header := binary.LittleEndian.AppendUint32(nil, uint32(len(data)))
		header = binary.LittleEndian.AppendUint32(header, crc32.Update(seed, crc32.IEEETable, data))
		for _, data := range [][]byte{data, append(header, data...)} {
			r := reader{in: bufio.NewReader(bytes.NewReader(data))}
			for r.advance(); r.ok; r.advance() {
				if r.stat.Size < 0 || !bytes.Contains(data, r.path) || !bytes.Contains(data, r.id[:]) {
					t.Fatalf("made up an entry for %q", r.path)
				}
			}
		}
	})
}
