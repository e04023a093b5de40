package journal

import (
	"encoding/binary"
	"io"

	"go.etcd.io/bbolt"
)

// maxSwept is the largest file whose pages are checked. The check touches every
// page, which beyond this would cost more than most queries do.
const maxSwept = 64 << 20

// soundPages reports whether the pages tile the file, and each that is in use has
// exactly one parent. bbolt trusts both: a wrong length makes it exhaust memory
// and a cycle overflows its stack, and no recover catches either. A pointer to a
// freed page would give old pairs, whose checksums are right.
func soundPages(btx *bbolt.Tx, file io.ReaderAt) bool {
	size := btx.DB().Info().PageSize
	count, free := int(btx.Size())/size, btx.DB().Stats().FreePageN
	// parents counts, for each page, how many it lacks.
	parents := map[uint64]int{uint64(btx.Cursor().Bucket().Root()): -1}
	for id := 2; id < count; id++ {
		page, err := btx.Page(id)
		switch {
		case err != nil:
			return false
		case page.Type == "free":
			free--
			continue
		case page.OverflowCount < 0 || page.OverflowCount >= count-id:
			return false
		case page.Type != "freelist":
			parents[uint64(id)]++
			body := io.NewSectionReader(file, int64(id*size+pageHeaderSize), int64((page.OverflowCount+1)*size-pageHeaderSize))
			if !soundItems(page.Type, page.Count, body, func(child uint64) { parents[child]-- }) {
				return false
			}
		}
		id += page.OverflowCount
	}
	switch table := btx.Bucket([]byte(tableName)); {
	case table == nil:
	case table.Root() != 0:
		parents[uint64(table.Root())]--
	default: // a small table lies inside the root page, so its pairs are checked instead
		for p := seek(table, ""); p.key != nil; {
			p.next()
		}
	}
	for _, lacking := range parents {
		if lacking != 0 {
			return false
		}
	}
	return free == 0
}

// In bbolt's format, a page is a header, a list of items, and their bytes. A
// leaf's item is flags, offset, key length and value length, of four bytes each.
// A branch's is offset, key length and a child's page number.
const pageHeaderSize, itemSize = 16, 16

// soundItems reports whether the items' bytes follow each other within the page.
func soundItems(kind string, count int, body *io.SectionReader, child func(uint64)) bool {
	items := make([]byte, count*itemSize)
	if _, err := body.ReadAt(items, 0); err != nil {
		return false
	}
	field := func(at int) int64 { return int64(binary.NativeEndian.Uint32(items[at:])) }
	end := int64(len(items))
	for at := 0; at < len(items); at += itemSize {
		offset, length := field(at+4), field(at+8)+field(at+12)
		if kind == "branch" {
			offset, length = field(at), field(at+4)
			child(binary.NativeEndian.Uint64(items[at+8:]))
		}
		if int64(at)+offset != end {
			return false
		}
		end += length
	}
	return end <= body.Size()
}
