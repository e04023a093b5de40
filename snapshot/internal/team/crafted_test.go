package team

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"runtime"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/zeebo/blake3"

	"lineal/objstore"
	"lineal/objstore/journal"
	"lineal/snapshot"
	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/pack"
)

// A forger writes objects to a store that pass every checksum.
type forger struct {
	*testing.T
	store objstore.Store
	entry journal.Entry
}

func (f *forger) add(key string, data []byte, size int64) {
	put(f, f.store, key, data)
	f.entry.Adds = append(f.entry.Adds, journal.Object{Key: key, Size: size})
}

const forgedTable = tables + "00000000000000000000000000000000"

// blob adds a pack and a table that hold one blob, as edit leaves their entry.
func (f *forger) blob(key blob.Key, stored []byte, size int, edit func(*pack.Info, *pack.Entry)) {
	b := pack.NewBuilder(pack.Data, nil)
	b.Add(key, stored, size)
	info, data, listed := b.Finish()
	edit(&info, &listed[0])
	var table bytes.Buffer
	check(f, pack.WriteTable(&table, []pack.Info{info}, pack.Sorted(listed)))
	f.add(info.Name.Key(), data, info.Size)
	f.add(forgedTable, table.Bytes(), int64(table.Len()))
}

// version makes a file of one byte the newest version of the dataset "forged".
func (f *forger) version(id snapshot.ID) {
	f.record(`{"kind":"version","time":"2026-01-01T00:00:00Z","keeps":[{"id":"%s"}],`+
		`"body":{"dataset":"forged","kind":"dataset","root":{"type":"file","id":"%[1]s","size":1,"files":1}}}`, id)
}

func (f *forger) record(format string, args ...any) {
	f.entry.Records = append(f.entry.Records, fmt.Appendf(nil, format, args...))
}

func (f *forger) append() {
	log, at := journal.New(f.store), journal.Position{}
	for e, err := range log.Read(f.Context(), at) {
		check(f, err)
		at = e.Position()
	}
	check(f, log.Append(f.Context(), at, &f.entry))
}

func forgeries(t *testing.T) map[string]func(*forger) {
	one := blob.Key{ID: blake3.Sum256([]byte("1"))}
	file := func(stored []byte, size int, edit func(*pack.Info, *pack.Entry)) func(*forger) {
		return func(f *forger) { f.blob(one, stored, size, edit); f.version(one.ID) }
	}
	asIs := func(*pack.Info, *pack.Entry) {}
	bomb := must(zstd.NewWriter(nil))(t).EncodeAll(make([]byte, 200<<20), nil)
	return map[string]func(*forger){
		"an entry that retires the format":   func(f *forger) { f.entry.Retires = []string{"format"} },
		"an entry that adds an outside path": func(f *forger) { f.entry.Adds = []journal.Object{{Key: "index/../../../x", Size: 1}} },
		"an entry from the future":           func(f *forger) { f.entry.NeedsToRead = []string{"future"} },
		"a record that is no JSON":           func(f *forger) { f.record("%s", strings.Repeat("[", 900_000)) },
		"a version of a path outside": func(f *forger) {
			f.record(`{"kind":"version","time":"2026-01-01T00:00:00Z","body":{"dataset":"../x"}}`)
		},
		"a version of nothing":            func(f *forger) { f.version(one.ID) },
		"a table that claims a huge size": func(f *forger) { f.add(forgedTable, []byte("table"), math.MaxInt64); f.version(one.ID) },
		"a table that claims many entries": func(f *forger) {
			tail := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(nil, 1<<40), 1<<22)
			f.add(forgedTable, append(tail, "0000LNLINDX1"...), 24)
			f.version(one.ID)
		},
		"a pack that claims the largest size": file([]byte("2"), 1, func(p *pack.Info, _ *pack.Entry) { p.Size = pack.MaxSize }),
		"a blob that claims 4 GiB":            file([]byte("1"), 1, func(_ *pack.Info, e *pack.Entry) { e.Size = math.MaxUint32 }),
		"a blob past the end of its pack":     file([]byte("1"), 1, func(_ *pack.Info, e *pack.Entry) { e.Offset = pack.MaxSize }),
		"a blob that expands without end":     file(bomb, 1<<20, asIs),
		"a blob with other bytes":             file([]byte("2"), 1, asIs),
	}
}

// It is not parallel, since it counts what the whole process allocates.
func TestCraftedRemoteGivesErrorsAndNoHugeAllocation(t *testing.T) {
	for name, forge := range forgeries(t) {
		t.Run(name, func(t *testing.T) {
			tm := newTeam(t)
			a := tm.founder()
			a.share(files{"f": "real"})
			f := &forger{T: t, store: tm.remotes[origin]}
			forge(f)
			f.append()

			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, err := a.tryPull(snapshot.SyncOptions{})
			if err == nil {
				if _, err := a.tryCat("forged"); err == nil {
					t.Error("the forged version was read")
				}
				_, _ = a.tryFetch()
			}
			report, err := commandOn(a, origin, func(r *snapshot.Repository) (*snapshot.Report, error) { return r.Verify(t.Context()) })
			if err == nil && report.Sound() {
				t.Errorf("verify gave %+v, %v", report, err)
			}
			_, _ = a.tryGC(origin, snapshot.GCOptions{})
			runtime.ReadMemStats(&after)
			if spent := after.TotalAlloc - before.TotalAlloc; spent > 64<<20 {
				t.Errorf("allocated %d MiB", spent>>20)
			}
			if sizeOf(t, f.store, "format") == 0 {
				t.Error("gc deleted the format")
			}
		})
	}
}
