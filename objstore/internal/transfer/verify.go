package transfer

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"strings"
)

// Verify checks a download of a whole object against size, unless that is
// negative, and against the digests that the server sent with it.
func Verify(d *Download, size int64) io.ReadCloser {
	if size < 0 {
		size = d.size
	}
	v := &verified{ReadCloser: d, size: size}
	v.expect("md5", d.Header.Get("Content-MD5"))
	for _, name := range []string{"Digest", "Repr-Digest", "Content-Digest"} {
		for field := range strings.SplitSeq(strings.Join(d.Header.Values(name), ","), ",") {
			algorithm, sum, _ := strings.Cut(strings.TrimSpace(field), "=")
			v.expect(strings.ToLower(algorithm), strings.Trim(sum, ":"))
		}
	}
	return v
}

type verified struct {
	io.ReadCloser
	size, read int64
	digests    []digest
	err        error
}

type digest struct {
	hash.Hash
	algorithm string
	want      []byte
}

// expect ignores a digest that it cannot understand.
func (v *verified) expect(algorithm, sum string) {
	newHash := map[string]func() hash.Hash{"md5": md5.New, "sha": sha1.New, "sha-256": sha256.New, "sha-512": sha512.New}[algorithm]
	if newHash == nil {
		return
	}
	h := newHash()
	// The standards say base64, but some servers send hex.
	for _, decode := range []func(string) ([]byte, error){base64.StdEncoding.DecodeString, hex.DecodeString} {
		if want, err := decode(sum); err == nil && len(want) == h.Size() {
			v.digests = append(v.digests, digest{h, algorithm, want})
			return
		}
	}
}

// Read holds back the last bytes of a bad download, because a caller that knows
// the size may never read on to the error.
func (v *verified) Read(p []byte) (int, error) {
	if v.err != nil {
		return 0, v.err
	}
	n, err := v.ReadCloser.Read(p)
	v.read += int64(n)
	for _, d := range v.digests {
		_, _ = d.Write(p[:n])
	}
	if err == io.EOF || err == nil && v.size >= 0 && v.read >= v.size {
		if v.err = v.check(); v.err != nil {
			return 0, v.err
		}
	}
	return n, err
}

func (v *verified) check() error {
	if v.size >= 0 && v.read != v.size {
		return fmt.Errorf("%w: got %d bytes, expected %d", ErrChanged, v.read, v.size)
	}
	for _, d := range v.digests {
		if !bytes.Equal(d.Sum(nil), d.want) {
			return fmt.Errorf("the content does not match the %s digest that the server sent", d.algorithm)
		}
	}
	return nil
}
