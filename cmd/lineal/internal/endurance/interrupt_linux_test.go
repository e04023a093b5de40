package endurance

import (
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Each command is in the middle of its work, in a read that never returns.
func TestInterruptWhileBusy(t *testing.T) {
	t.Parallel()
	needTracing(t)
	origin, content := newWorkspace(t, nil, ""), sample("kept")
	expired := origin.commit("data", sample("expired"))
	origin.commit("data", content)
	origin.ok("expire", expired, "--yes")
	origin.write("fresh", sample("fresh"))

	for _, c := range []struct {
		args string
		at   func(step) bool
	}{
		{"commit fresh", reading("/fresh/")},
		{"restore data --to copy", reading("/packs/d")},
		{"push " + filepath.Join(t.TempDir(), "remote"), reading("/packs/d")},
		{"verify", reading("/packs/")},
		{"gc --grace 0s --yes", reading("/packs/")},
	} {
		args := strings.Fields(c.args)
		t.Run(args[0], func(t *testing.T) {
			u := origin.twin(t)
			u.signalAt(c.at, syscall.SIGINT, args...).want(interrupted)
			u.verify()
			u.ok(args...)
			u.wantRestores("data", content)
		})
	}
}
