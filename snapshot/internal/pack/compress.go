package pack

import (
	"errors"
	"sync"

	"github.com/klauspost/compress/zstd"

	"lineal/snapshot/internal/blob"
)

var encoders = sync.Pool{New: func() any {
	// The options are constant, so this cannot fail.
	// With the window first, the level leaves blocks at 128 KiB, so that nearly every
	// chunk takes the encoder's faster path for a single block.
	e, _ := zstd.NewWriter(nil, zstd.WithWindowSize(256<<10), zstd.WithEncoderLevel(zstd.SpeedFastest),
		zstd.WithEncoderCRC(false), zstd.WithEncoderConcurrency(1))
	return e
}}

var decoder = sync.OnceValue(func() *zstd.Decoder {
	d, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true), zstd.WithDecoderMaxMemory(blob.MaxSize),
		zstd.WithDecoderConcurrency(0))
	return d
})

// Compress returns the form in which data is stored: a zstd frame built in
// scratch if that saves a sixteenth, and otherwise data itself.
func Compress(data []byte, scratch *[]byte) []byte {
	if len(data) < 128 || looksRandom(data) {
		return data
	}
	e := encoders.Get().(*zstd.Encoder)
	defer encoders.Put(e)
	if *scratch = e.EncodeAll(data, (*scratch)[:0]); len(*scratch) < len(data)-len(data)/16 {
		return *scratch
	}
	return data
}

// looksRandom samples data, and reports whether two of its bytes are equal
// hardly more often than by chance, as in JPEG, Parquet or an archive.
func looksRandom(data []byte) bool {
	const runs, run = 16, 32
	if len(data) < runs*run {
		return false
	}
	var seen [256]uint16
	pairs, step := 0, len(data)/runs
	for i := range runs {
		for _, b := range data[i*step:][:run] {
			pairs += int(seen[b])
			seen[b]++
		}
	}
	const byChance = runs * run * (runs*run - 1) / 2 / 256
	return pairs < byChance*5/4
}

// Slack is the spare room that lets Expand take its fast path.
const Slack = 64

var errMismatch = errors.New("its bytes do not match its id")

// Expand returns the bytes of the blob at e, given what the pack holds there,
// and checks them against its key. The result is stored itself, or lies in buf
// if that has room for e.Size+Slack bytes.
func Expand(e Entry, stored, buf []byte) ([]byte, error) {
	data := stored
	if e.Stored != e.Size {
		if cap(buf) < int(e.Size)+Slack {
			buf = make([]byte, e.Size+Slack)
		}
		var err error
		if data, err = decoder().DecodeAll(stored, buf[:0:e.Size+Slack]); err != nil {
			return nil, errMismatch
		}
	}
	if len(data) != int(e.Size) || !e.Key.Names(data) {
		return nil, errMismatch
	}
	return data, nil
}
