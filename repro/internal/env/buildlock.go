package env

import (
	"context"
	"fmt"
	"os"
	"time"
)

// acquire locks a file, and calls waiting once if it has to wait. The lock goes
// with the open file, which installers inherit: if this process is killed, the
// next build waits until those that it left behind have ended too.
func acquire(ctx context.Context, path string, waiting func()) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	for first := true; ; first = false {
		locked, err := tryLock(file)
		if locked {
			return file, nil
		}
		if err == nil {
			if first {
				waiting()
			}
			select {
			case <-time.After(100 * time.Millisecond):
				continue
			case <-ctx.Done():
				err = context.Cause(ctx)
			}
		}
		_ = file.Close()
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
}

// release frees the lock even if an installer has left a daemon with the file.
func release(file *os.File) {
	_ = unlock(file)
	_ = file.Close()
}
