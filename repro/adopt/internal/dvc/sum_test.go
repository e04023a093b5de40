package dvc

import (
	"bytes"
	"crypto/md5"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestLegacySumIsTakenAsEachDVCTookIt(t *testing.T) {
	first := strings.Repeat("x", legacyBlock-3) + "\r\n\r"
	file, unix := first+"\n\x00\r\n", first[:legacyBlock-3]+"\n\r"
	for hashed, accepted := range map[string]bool{
		file:                                   true,
		unix + "\n\x00\n":                      true, // text, by the start of the file
		unix + "\n\x00\r\n":                    true, // by the start of each block
		strings.ReplaceAll(file, "\r\n", "\n"): false,
	} {
		for _, legacy := range []bool{true, false} {
			want := sum{fmt.Sprintf("%x", md5.Sum([]byte(hashed))), legacy}
			got, err := io.ReadAll(check(io.NopCloser(iotest.HalfReader(strings.NewReader(file))), want, "a test"))
			if !bytes.Equal(got, []byte(file)) || (err == nil) != (accepted && legacy || hashed == file) {
				t.Errorf("the sum of %q, legacy %t: %v", hashed[legacyBlock-4:], legacy, err)
			}
		}
	}
}
