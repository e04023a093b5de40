// Package unpack keeps a compressed Parquet page within the size that its header states.
//
// The Parquet library hands a codec a buffer of that size, but its own codecs take as much
// more as the data asks for. Open every file with [WithinStatedSize].
package unpack

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

// ErrOverrun reports a page that is larger than it claims.
var ErrOverrun = errors.New("a page unpacks to more bytes than its header states")

// WithinStatedSize has a file's pages fail as soon as they outgrow their stated size, which
// the caller must limit. The error is ErrOverrun, except that a zstd frame with no size of
// its own may get that decoder's error.
func WithinStatedSize() parquet.FileOption { return parquet.FileCompressionCodecs(codecs()...) }

func codecs() []compress.Codec {
	return []compress.Codec{
		&codec{&parquet.Snappy, fromSnappy},
		&codec{&parquet.Gzip, fromStream[gzip.Reader](&gzipReaders)},
		&codec{&parquet.Brotli, fromStream[brotli.Reader](&brotliReaders)},
		&codec{&parquet.Zstd, fromZstd},
		&codec{&parquet.Lz4Raw, fromLZ4},
		&codec{parquet.LookupCompressionCodec(format.Lz4), fromHadoopLZ4},
	}
}

var gzipReaders, brotliReaders, zstdReaders sync.Pool

// A codec is one of the library's, with another way to decode.
type codec struct {
	compress.Codec
	decode func(room, packed []byte) ([]byte, error)
}

func (c *codec) Decode(room, packed []byte) ([]byte, error) { return c.decode(room, packed) }

func fromSnappy(room, packed []byte) ([]byte, error) {
	if size, err := snappy.DecodedLen(packed); err == nil && size > len(room) {
		return nil, ErrOverrun
	}
	return snappy.Decode(room, packed)
}

type stream[T any] interface {
	*T
	io.Reader
	Reset(io.Reader) error
}

func fromStream[T any, S stream[T]](idle *sync.Pool) func(room, packed []byte) ([]byte, error) {
	return func(room, packed []byte) ([]byte, error) {
		r, ok := idle.Get().(S)
		if !ok {
			r = new(T)
		}
		size, err := 0, r.Reset(bytes.NewReader(packed))
		for err == nil {
			into := room[size:]
			if len(into) == 0 {
				into = make([]byte, 1) // only the end may follow
			}
			var n int
			if n, err = r.Read(into); size+n > len(room) {
				return nil, ErrOverrun
			}
			size += n
		}
		if !errors.Is(err, io.EOF) {
			return nil, err
		}
		idle.Put(r)
		return room[:size], nil
	}
}

func fromZstd(room, packed []byte) (plain []byte, err error) {
	r, ok := zstdReaders.Get().(*zstd.Decoder)
	if !ok {
		if r, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecodeAllCapLimit(true)); err != nil {
			return nil, err
		}
	}
	defer zstdReaders.Put(r)
	// Spare capacity is left to the decoder, which is quicker with some.
	if plain, err = r.DecodeAll(packed, room[:0]); errors.Is(err, zstd.ErrDecoderSizeExceeded) || len(plain) > len(room) {
		return nil, ErrOverrun
	}
	return plain, err
}

func fromLZ4(room, packed []byte) ([]byte, error) {
	size, err := lz4.UncompressBlock(packed, room[:len(room):len(room)])
	if err != nil {
		return nil, fmt.Errorf("%w, or is not LZ4", ErrOverrun) // the decoder has one error for both
	}
	return room[:size], nil
}

// fromHadoopLZ4 reads blocks that each follow their plain and packed sizes. Some writers
// put one bare block under this codec's name.
func fromHadoopLZ4(room, packed []byte) ([]byte, error) {
	size, rest := 0, packed
	for len(rest) >= 8 {
		want, end := int64(binary.BigEndian.Uint32(rest)), 8+int64(binary.BigEndian.Uint32(rest[4:]))
		if end > int64(len(rest)) {
			break
		}
		block, err := fromLZ4(room[size:], rest[8:end])
		if err != nil || int64(len(block)) != want {
			break
		}
		size, rest = size+len(block), rest[end:]
	}
	if len(rest) > 0 {
		return fromLZ4(room, packed)
	}
	return room[:size], nil
}
