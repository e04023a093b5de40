//go:build !linux

package objstore

import (
	"io"
	"os"
)

func bulkWriter(file *os.File) io.Writer { return file }
