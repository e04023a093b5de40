package objstore

import (
	"bytes"
	"fmt"
	"io"
)

// copyBody writes all of body to w, and fails if it is shorter than its Size.
// A *bytes.Reader goes in one Write with no copy, and keeps its position.
func copyBody(w io.Writer, body Body) error {
	size := body.Size()
	if size == 0 {
		return nil
	}
	if r, ok := body.(*bytes.Reader); ok {
		whole := *r
		if _, err := whole.Seek(0, io.SeekStart); err != nil {
			return err
		}
		_, err := whole.WriteTo(w)
		return err
	}
	// The wrapper hides ReadFrom, which would ignore the larger buffer.
	n, err := io.CopyBuffer(struct{ io.Writer }{w}, io.NewSectionReader(body, 0, size), make([]byte, min(size, 1<<20)))
	if err == nil && n != size {
		err = fmt.Errorf("the body ended after %d of %d bytes: %w", n, size, io.ErrUnexpectedEOF)
	}
	return err
}
