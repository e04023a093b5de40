package observe

import (
	"context"
	"encoding/binary"
	"hash/fnv"
	"io"
	"os"
	"time"

	"lineal/repro/internal/trace"
)

// StampOf returns the stamp of a file, folder or link, as a tracer would.
func StampOf(name string) (trace.Stamp, error) {
	info, err := os.Lstat(name)
	if err != nil {
		return trace.Stamp{}, err
	}
	s := trace.Stamp{Mode: info.Mode(), Size: info.Size(), Modified: info.ModTime().UnixNano()}
	s.Changed, s.Inode = identity(info)
	return s, nil
}

// Settle returns once a write is sure to change the stamp of a file that last
// changed at the given time.
func Settle(ctx context.Context, changed int64) error {
	step := 20 * time.Millisecond
	if changed%int64(time.Second) == 0 {
		step = 2 * time.Second
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(min(step, step-time.Since(time.Unix(0, changed)))):
		return nil
	}
}

// Mark changes whenever a file is written or replaced, and is the same in any process.
// That of a folder depends only on its name.
func Mark(name string, s trace.Stamp) uint64 {
	hash := fnv.New64a()
	if _, _ = io.WriteString(hash, name); !s.Mode.IsDir() {
		var fields [25]byte
		for i, n := range [...]uint64{uint64(s.Size), uint64(s.Modified), s.Inode} {
			binary.LittleEndian.PutUint64(fields[1+8*i:], n)
		}
		_, _ = hash.Write(fields[:])
	}
	return hash.Sum64()
}
