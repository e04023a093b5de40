//go:build linux && (amd64 || arm64)

package trace

import (
	"os"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// Kernels without openat2 take the long way for every path.
func TestBothWaysOfResolvingAgree(t *testing.T) {
	s := newSite(t, `mkdir -p d/d/d; touch f d/f d/d/f; ln -s d/d down; ln -s $T/f d/link; ln -s ../none d/dangling; ln -s loop loop`)
	self := &task{id: os.Getpid()}
	names := rapid.SampledFrom([]string{"d", "f", "down", "link", "dangling", "loop", "none", ".", "..", ""})
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(names, 1, 5).Draw(t, "names"), "/")
		how := rapid.SampledFrom([]lookup{0, follow}).Draw(t, "how")
		short := askKernel(s.root+"/"+text, how)
		if short == nil || !under(s.root, short.Real) { // folders further up may be changing
			return
		}
		if long, err := self.walk(s.root, text, how); err != nil || *long != *short {
			t.Fatalf("the kernel says %+v, and the walk %+v, %v", short, long, err)
		}
	})
}
