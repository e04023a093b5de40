package main

import (
	"bufio"
	"io"
	"math"
	"os"
	"path/filepath"
)

var checkpoints = []string{"ckpt0.bin", "ckpt1.bin"}

func largeSize(scale float64) int64 { return max(kib, int64(math.Round(512*mib*scale))) }

// makeLarge writes two incompressible files of 512 MiB.
func makeLarge(dir string, scale float64) error {
	rng := newRandom(3)
	for _, name := range checkpoints {
		err := writeFile(filepath.Join(dir, name), func(out *bufio.Writer) error {
			_, err := io.CopyN(out, rng, largeSize(scale))
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// editLarge inserts 1 KiB at five places in each file.
func editLarge(dir string, scale float64) error {
	rng := newRandom(4)
	for _, name := range checkpoints {
		err := rewriteFile(filepath.Join(dir, name), func(out *bufio.Writer, old *os.File) error {
			var parts []io.Reader
			var from int64
			for _, stop := range rng.sample(largeSize(scale), 5) {
				parts = append(parts, io.LimitReader(old, stop-from), io.LimitReader(rng, kib))
				from = stop
			}
			_, err := out.ReadFrom(io.MultiReader(append(parts, old)...))
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}
