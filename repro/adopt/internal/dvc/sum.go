package dvc

import (
	"bytes"
	"crypto/md5"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"slices"
	"strings"
	"unicode/utf16"
)

const (
	// Before version 3, DVC hashed a file a block at a time, and dropped the CR of each CRLF in
	// a block of text. It told text by a sample: of the file at first, and later of each block.
	legacyBlock, textSample = 1 << 20, 512
)

// A summer works out each md5 that DVC may have given a file.
type summer struct {
	plain hash.Hash
	// byFile and byBlock are set for a legacy sum.
	byFile, byBlock hash.Hash
	block           []byte
	begun, isText   bool
}

func newSummer(legacy bool) *summer {
	s := &summer{plain: md5.New()}
	if legacy {
		s.byFile, s.byBlock = s.plain, s.plain
	}
	return s
}

func (s *summer) Write(p []byte) (int, error) {
	if s.byFile == nil {
		return s.plain.Write(p)
	}
	for rest := p; len(rest) > 0; {
		n := min(len(rest), legacyBlock-len(s.block))
		if s.block, rest = append(s.block, rest[:n]...), rest[n:]; len(s.block) == legacyBlock {
			s.flush()
		}
	}
	return len(p), nil
}

// flush hashes the block. The three sums share one state until they first differ.
func (s *summer) flush() {
	isText := looksLikeText(s.block[:min(len(s.block), textSample)])
	if !s.begun {
		s.begun, s.isText = true, isText
	}
	unix := s.block
	if (isText || s.isText) && bytes.Contains(s.block, []byte("\r\n")) {
		if unix = bytes.ReplaceAll(s.block, []byte("\r\n"), []byte("\n")); s.byFile == s.plain {
			s.byFile, s.byBlock = cloned(s.plain), cloned(s.plain)
		}
	}
	if s.plain.Write(s.block); s.byFile != s.plain {
		s.byFile.Write(map[bool][]byte{false: s.block, true: unix}[s.isText])
		s.byBlock.Write(map[bool][]byte{false: s.block, true: unix}[isText])
	}
	s.block = s.block[:0]
}

func cloned(h hash.Hash) hash.Hash {
	clone, _ := h.(hash.Cloner).Clone() // md5 always can
	return clone
}

func looksLikeText(sample []byte) bool {
	odd := 0
	for _, b := range sample {
		if b == 0 {
			return false
		} else if (b < ' ' || b > '~') && !strings.ContainsRune("\n\r\t\f\b", rune(b)) {
			odd++
		}
	}
	return 10*odd <= 3*len(sample)
}

// sums returns the md5s, of which the last is the one that today's DVC gives.
func (s *summer) sums() []string {
	text := func(h hash.Hash) string { return hex.EncodeToString(h.Sum(nil)) }
	if s.byFile == nil {
		return []string{text(s.plain)}
	}
	s.flush()
	return []string{text(s.plain), text(s.byFile), text(s.byBlock)}
}

// A checked reader ends with an error unless its bytes have the wanted sum.
type checked struct {
	io.ReadCloser
	want  sum
	where string
	seen  *summer
}

func check(body io.ReadCloser, want sum, where string) io.ReadCloser {
	return &checked{body, want, where, newSummer(want.legacy)}
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.ReadCloser.Read(p)
	if _, _ = c.seen.Write(p[:n]); errors.Is(err, io.EOF) {
		if sums := c.seen.sums(); !slices.Contains(sums, strings.TrimSuffix(c.want.md5, ".dir")) {
			return n, fmt.Errorf("wrong checksum: the copy of %s in %s has the md5 %s", c.want.md5, c.where, sums[0])
		}
	} else if err != nil {
		err = fmt.Errorf("read %s from %s: %w", c.want.md5, c.where, err)
	}
	return n, err
}

// folderSum returns the md5 of a folder: that of its list of files, as Python writes JSON.
func folderSum(files []data) string {
	h := md5.New()
	h.Write([]byte("["))
	for i, f := range slices.SortedFunc(slices.Values(files), func(a, b data) int { return strings.Compare(a.Relpath, b.Relpath) }) {
		if i > 0 {
			h.Write([]byte(", "))
		}
		fmt.Fprintf(h, `{"md5": "%s", "relpath": "%s"}`, f.MD5, pythonEscape(f.Relpath))
	}
	h.Write([]byte("]"))
	return hex.EncodeToString(h.Sum(nil)) + ".dir"
}

func pythonEscape(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(text)) {
		if i := strings.IndexRune("\"\\\n\r\t\f\b", rune(unit)); i >= 0 {
			out.WriteString(`\` + `"\nrtfb`[i:i+1])
		} else if unit < ' ' || unit > '~' {
			fmt.Fprintf(&out, `\u%04x`, unit)
		} else {
			out.WriteByte(byte(unit))
		}
	}
	return out.String()
}
