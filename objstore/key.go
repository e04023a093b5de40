package objstore

import (
	"fmt"
	"io/fs"
	"strings"
)

// checkKey refuses keys that could leave a folder or that stores treat
// differently, so that whatever one store holds can be copied to any other.
func checkKey(key string) error {
	if key == "." || !fs.ValidPath(key) || strings.ContainsAny(key, "\\\x00") {
		return fmt.Errorf("%q is not a valid key: %w", key, fs.ErrInvalid)
	}
	return nil
}

func (s Span) check() error {
	if s.Offset < 0 || s.Length < 0 {
		return fmt.Errorf("%d bytes at offset %d is not a valid span: %w", s.Length, s.Offset, fs.ErrInvalid)
	}
	return nil
}

// within returns the part of the span that an object of the given size holds.
func (s Span) within(size int64) (offset, length int64) {
	offset = min(s.Offset, size)
	length = size - offset
	if s.Length > 0 {
		length = min(length, s.Length)
	}
	return offset, length
}
