package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

const (
	// training fits a line by gradient descent, for some ten seconds at full scale.
	training = `import random
random.seed(1)
points = [(x, 3 * x + random.random()) for x in (random.random() for _ in range(1000))]
w = 0.0
for _ in range(%d):
    w -= 0.1 * sum((w * x - y) * x for x, y in points) / len(points)
open("model.txt", "w").write(repr(w))
`
	opening = `import os
for folder, _, names in os.walk("data"):
    for name in names:
        os.close(os.open(os.path.join(folder, name), os.O_RDONLY))
`
)

// tracing sets whole recorded commands, with all that lineal stores, against bare ones.
func (b *bench) tracing(ctx context.Context) error {
	s, err := b.workspace(ctx, "tracing", "lineal init")
	if err != nil {
		return err
	}
	err = errors.Join(
		makeSmall(filepath.Join(s.dir, "data"), b.opts.scale),
		os.WriteFile(filepath.Join(s.dir, "train.py"), fmt.Appendf(nil, training, int(150_000*b.opts.scale)), 0o666),
		os.WriteFile(filepath.Join(s.dir, "open.py"), []byte(opening), 0o666),
	)
	if time.Sleep(time.Second); err == nil { // until the last file is old enough for the stat cache
		// Only a traced run can list its files.
		_, err = s.measure(ctx, script{"lineal commit data", "lineal run -- python3 open.py", "lineal show last --files"})
	}
	if err != nil {
		return err
	}
	against := func(times int, ours, bare string) (a, b float64) {
		if err == nil {
			a, b, err = race(ctx, times, lap{s, ours, nil}, lap{s, bare, nil})
		}
		return a, b
	}
	run, status := against(3*b.opts.repeats, "lineal run -i data -- true", "lineal status")
	opens, bareOpens := against(b.opts.repeats, "lineal run -- python3 open.py", "python3 open.py")
	trained, bareTrained := against(b.opts.repeats, "lineal run -- python3 train.py", "python3 train.py")
	if err != nil {
		return err
	}
	b.bound("small", "run -i data -- true", "within 3x of status", run, status, 3, "ms")
	b.bound("small", "each open, traced", "adds under 60 µs", 1000*(opens-bareOpens)/float64(smallCount(b.opts.scale)), 60, 1, "µs")
	b.bound("training", "traced", "adds under 5%", trained, bareTrained, 1.05, "ms")
	return nil
}
