//go:build unix

package child

import (
	"context"
	"io"
	"os"
	"os/exec"
	"time"
)

// A witness is an idle process in our process group. Go does not say who sent
// a signal, but one that killed the witness too was sent to the whole group,
// as Ctrl-C is, and so the command has it already.
//
// It waits for the end of its input, so it never outlives this process.
type witness struct {
	cmd   *exec.Cmd
	input io.Closer
	kill  context.CancelFunc
}

// startWitness returns nil on a system with no shell.
func startWitness() *witness {
	ctx, kill := context.WithCancel(context.Background())
	// ulimit keeps SIGQUIT from leaving a core file. Some shells ignore that
	// signal, hence cat.
	cmd := exec.CommandContext(ctx, shell, "-c", "ulimit -c 0; exec cat")
	cmd.Dir, cmd.Env = "/", []string{"PATH=" + defaultPath + ":" + os.Getenv("PATH")}
	input, err := cmd.StdinPipe()
	if err != nil || cmd.Start() != nil {
		kill()
		return nil
	}
	return &witness{cmd: cmd, input: input, kill: kill}
}

// dismiss ends the witness and returns the signal that it died of, or nil.
// A signal that is already pending takes effect before it can exit.
func (w *witness) dismiss() os.Signal {
	defer w.kill()
	_ = w.input.Close()
	ifStopped := time.AfterFunc(2*time.Second, w.kill)
	defer ifStopped.Stop()
	if _ = w.cmd.Wait(); w.cmd.ProcessState != nil {
		if sig, killed := killedBy(w.cmd.ProcessState); killed {
			return sig
		}
	}
	return nil
}
