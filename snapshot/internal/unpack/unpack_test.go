package unpack

import (
	"bytes"
	"encoding/binary"
	"errors"
	"runtime"
	"testing"

	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// packings returns each way in which a codec's writers store the bytes.
func packings(c compress.Codec, plain []byte) [][]byte {
	switch c.CompressionCodec() {
	case format.Lz4:
		var framed []byte
		for _, half := range [][]byte{plain[:len(plain)/2], plain[len(plain)/2:]} {
			block := must(parquet.Lz4Raw.Encode(nil, half))
			framed = binary.BigEndian.AppendUint32(framed, uint32(len(half)))
			framed = append(binary.BigEndian.AppendUint32(framed, uint32(len(block))), block...)
		}
		return [][]byte{framed, must(parquet.Lz4Raw.Encode(nil, plain))}
	case format.Zstd:
		var unsized bytes.Buffer
		w := must(zstd.NewWriter(&unsized, zstd.WithEncoderConcurrency(1)))
		must(w.Write(plain))
		must(0, w.Close())
		return [][]byte{unsized.Bytes(), must(c.Encode(nil, plain))}
	}
	return [][]byte{must(c.Encode(nil, plain))}
}

func TestAPageUnpacksOnlyWithinItsStatedSize(t *testing.T) {
	for _, size := range []int{0, 7, 16 << 20} {
		plain := bytes.Repeat([]byte("abc"), size)[:size]
		for _, c := range codecs() {
			for i, packed := range packings(c, plain) {
				for _, buffer := range [][2]int{{0, 0}, {1000, 64}, {max(size-1, 0), 64}, {size, 0}, {size, 64}, {size + 10, 0}} {
					stated, spare := buffer[0], buffer[1]
					room := make([]byte, stated, stated+spare)
					var before, after runtime.MemStats
					runtime.ReadMemStats(&before)
					got, err := c.Decode(room, packed)
					runtime.ReadMemStats(&after)
					refused := errors.Is(err, ErrOverrun) || err != nil && c.CompressionCodec() == format.Zstd && i == 0
					if stated < size && !refused || stated >= size && (err != nil || !bytes.Equal(got, plain)) {
						t.Errorf("%s %d, %d bytes stated as %d: got %d, %v", c, i, size, stated, len(got), err)
					}
					// Brotli's window takes 4 MiB.
					if taken := after.TotalAlloc - before.TotalAlloc; stated <= 1000 && taken > 12<<20 {
						t.Errorf("%s %d, %d bytes stated as %d: it took %d MiB", c, i, size, stated, taken>>20)
					}
				}
			}
		}
	}
}

func TestAPageThatIsCutShortIsAnError(t *testing.T) {
	plain := bytes.Repeat([]byte("abc"), 1000)
	for _, c := range codecs() {
		for i, packed := range packings(c, plain) {
			if got, err := c.Decode(make([]byte, len(plain)), packed[:len(packed)-2]); err == nil {
				t.Errorf("%s %d: got %d bytes and no error", c, i, len(got))
			}
		}
	}
}
