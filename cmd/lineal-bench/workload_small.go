package main

import (
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
)

const smallFolders = 100

func smallCount(scale float64) int64 { return max(1, int64(math.Round(50_000*scale))) }

func thumbnailPath(dir string, index int64) string {
	return filepath.Join(dir, fmt.Sprintf("d%02d", index%smallFolders), fmt.Sprintf("img%07d.bin", index))
}

func writeThumbnail(path string, rng random) error {
	data := make([]byte, 2*kib+rng.IntN(14*kib+1))
	if _, err := io.ReadFull(rng, data); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}

// makeSmall writes 50,000 incompressible files of 2 to 16 KiB in 100 folders.
func makeSmall(dir string, scale float64) error {
	rng := newRandom(1)
	for index := range smallCount(scale) {
		if err := writeThumbnail(thumbnailPath(dir, index), rng); err != nil {
			return err
		}
	}
	return nil
}

// editSmall touches 1% of the files: a third each changed, added and removed.
func editSmall(dir string, scale float64) error {
	rng, count := newRandom(2), smallCount(scale)
	for turn, index := range rng.sample(count, max(1, int(count/100))) {
		var err error
		switch turn % 3 {
		case 0:
			err = writeThumbnail(thumbnailPath(dir, index), rng)
		case 1:
			err = writeThumbnail(thumbnailPath(dir, count+int64(turn/3)), rng)
		case 2:
			err = os.Remove(thumbnailPath(dir, index))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
