package observe

import (
	"context"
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
