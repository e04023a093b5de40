package main

import (
	"context"
	"errors"
	"log"
	"os"
	"path/filepath"
	"slices"
)

// gc measures a gc of the remote at its worst: it has no cache, and must rewrite
// every pack, since a tenth of the files in each have expired.
func (b *bench) gc(ctx context.Context) error {
	if b.programs["minio"] == "" {
		return errors.New("it needs minio on PATH")
	}
	t := &trial{bench: b, tool: tools[0], dir: filepath.Join(b.dir, "check")}
	server, err := startServer(ctx, b.programs["minio"], filepath.Join(t.dir, "minio"))
	if err != nil {
		return err
	}
	defer server.stop()
	t.endpoint = "http://" + server.address
	work, err := t.session("work")
	cleaner, cleanerErr := t.session("cleaner")
	if err = errors.Join(err, cleanerErr); err != nil {
		return err
	}
	if err := pushThinned(ctx, work, b.opts.scale); err != nil {
		return err
	}
	before, err := server.stored(ctx)
	if err != nil {
		return err
	}
	cost, err := cleaner.measure(ctx, script{"lineal gc --remote s3://" + bucket + "/repo --grace 0s --yes"})
	after, sizeErr := server.stored(ctx)
	if err = errors.Join(err, sizeErr); err != nil {
		return err
	}
	if after > before-before/20 {
		return errors.New("gc did not free the expired files")
	}
	_, err = cleaner.measure(ctx, t.tool.scripts[download])
	want, wantErr := digestFolder(t.data())
	got, gotErr := digestFolder(filepath.Join(cleaner.dir, "copy", "data"))
	if err = errors.Join(err, wantErr, gotErr); err != nil {
		return err
	}
	if got != want {
		return errors.New("the files restored after gc differ from those that were stored")
	}
	log.Printf("small    gc --remote %s s, from %s to %s MiB", figure(cost.Seconds), figure(float64(before)/mib), figure(float64(after)/mib))
	b.bound("small", "gc --remote", "peak memory", peakMiB(cost), memoryMiB, 1, "MiB")
	return nil
}

// pushThinned pushes the small workload, and then a version without every tenth file
// of each folder. The first version expires.
func pushThinned(ctx context.Context, s session, scale float64) error {
	data := filepath.Join(s.dir, "data")
	err := makeSmall(data, scale)
	if err == nil {
		_, err = s.measure(ctx, slices.Concat(script{"lineal init", "lineal commit data"}, tools[0].scripts[upload]))
	}
	for i := int64(0); i < smallCount(scale) && err == nil; i++ {
		if (i+i/smallFolders)%10 == 0 {
			err = os.Remove(thumbnailPath(data, i))
		}
	}
	if err == nil {
		_, err = s.measure(ctx, script{"lineal commit data", "lineal expire data@main~1 --yes", "lineal push"})
	}
	return err
}
