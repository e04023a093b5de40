package child

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"syscall"

	"golang.org/x/sys/windows"
)

const defaultPath = ""

func start(cmd exec.Cmd) (*exec.Cmd, error) {
	err := cmd.Start()
	switch {
	case err == nil:
		return &cmd, nil
	case errors.Is(err, windows.ERROR_BAD_EXE_FORMAT), errors.Is(err, os.ErrPermission):
		return nil, fmt.Errorf("%s: %w: %w", cmd.Args[0], ErrNotExecutable, err)
	}
	return nil, fmt.Errorf("start %s: %w", cmd.Args[0], err)
}

func exitStatus(state *os.ProcessState) (code int, signal string) { return state.ExitCode(), "" }

// A relay only notes console events: Windows sends them to the command itself.
type relay struct{ caught chan os.Signal }

func catchSignals() *relay {
	r := &relay{caught: make(chan os.Signal, 1)}
	signal.Notify(r.caught, os.Interrupt, syscall.SIGTERM)
	return r
}

func (r *relay) relayTo(*os.Process, []*stream) {}

// stop ends the relay and reports whether the run was interrupted.
func (r *relay) stop() bool {
	signal.Stop(r.caught)
	return len(r.caught) > 0
}
