package main

import (
	"bufio"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"
)

const (
	kib = 1 << 10
	mib = 1 << 20
)

// A workload is a dataset in two versions. The same scale gives the same bytes.
type workload struct {
	name string
	// make writes the first version into an empty folder.
	make func(dir string, scale float64) error
	// edit turns the first version into the second, in place.
	edit func(dir string, scale float64) error
}

var workloads = []workload{
	{"small", makeSmall, editSmall},
	{"large", makeLarge, editLarge},
	{"table", makeTable, editTable},
}

func workloadNames() (names []string) {
	for _, w := range workloads {
		names = append(names, w.name)
	}
	return names
}

// random gives numbers and incompressible bytes from one seed.
type random struct {
	*rand.Rand
	io.Reader
}

func newRandom(seed byte) random {
	return random{rand.New(rand.NewPCG(uint64(seed), 0)), rand.NewChaCha8([32]byte{seed})}
}

// sample returns count distinct numbers below n, in rising order.
func (r random) sample(n int64, count int) []int64 {
	var picked []int64
	for len(picked) < count && int64(len(picked)) < n {
		number := r.Int64N(n)
		if at, found := slices.BinarySearch(picked, number); !found {
			picked = slices.Insert(picked, at, number)
		}
	}
	return picked
}

func (r random) pick(choices []string) string { return choices[r.IntN(len(choices))] }

func writeFile(path string, fill func(*bufio.Writer) error) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, mib)
	return errors.Join(fill(out), out.Flush(), file.Close())
}

// rewriteFile replaces a file by renaming a new one over it, as editors do.
func rewriteFile(path string, fill func(out *bufio.Writer, old *os.File) error) error {
	old, err := os.Open(path)
	if err != nil {
		return err
	}
	err = writeFile(path+".tmp", func(out *bufio.Writer) error { return fill(out, old) })
	if err := errors.Join(err, old.Close()); err != nil {
		return err
	}
	return os.Rename(path+".tmp", path)
}
