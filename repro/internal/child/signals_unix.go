//go:build unix

package child

import (
	"os"
	"os/signal"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

var (
	interrupting = []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT}
	forwarded    = []os.Signal{unix.SIGINT, unix.SIGTERM, unix.SIGHUP, unix.SIGQUIT, unix.SIGUSR1, unix.SIGUSR2}

	catchBrokenPipes sync.Once
)

// A relay catches signals and passes on those that the command did not get.
type relay struct {
	caught      chan os.Signal
	done        chan struct{}
	running     sync.WaitGroup
	witness     *witness
	interrupted bool

	// witnessed holds the signals that killed a witness and that we have yet to
	// handle. Two signals close together can reach us in either order.
	witnessed map[os.Signal]bool
}

func catchSignals() *relay {
	// Caught and not ignored, because the command would inherit "ignored".
	catchBrokenPipes.Do(func() { signal.Notify(make(chan os.Signal, 1), unix.SIGPIPE) })
	r := &relay{caught: make(chan os.Signal, 64), done: make(chan struct{}), witnessed: map[os.Signal]bool{}}
	for _, sig := range forwarded {
		// Under nohup, the command must inherit that SIGHUP is ignored.
		if !signal.Ignored(sig) {
			signal.Notify(r.caught, sig)
		}
	}
	// A stopped job misses SIGWINCH, so the size is checked on SIGCONT as well.
	signal.Notify(r.caught, unix.SIGWINCH, unix.SIGCONT)
	return r
}

// relayTo starts passing signals to the command. The witness is younger than
// the command, so it cannot have seen a signal that the command missed.
func (r *relay) relayTo(command *os.Process, streams []*stream) {
	r.witness = startWitness()
	r.running.Go(func() {
		for {
			select {
			case <-r.done:
				return
			case sig := <-r.caught:
				r.note(sig)
				if slices.Contains(forwarded, sig) {
					r.forward(command, sig)
				} else {
					resize(command, streams)
				}
			}
		}
	})
}

func (r *relay) note(sig os.Signal) {
	r.interrupted = r.interrupted || slices.Contains(interrupting, sig)
}

func (r *relay) forward(command *os.Process, sig os.Signal) {
	var toGroup bool
	if old := r.witness; old != nil {
		// The next witness starts first, so that a quick second signal has one.
		r.witness = startWitness()
		r.dismiss(old)
		toGroup = r.witnessed[sig]
		delete(r.witnessed, sig)
	} else {
		toGroup = (sig == unix.SIGINT || sig == unix.SIGQUIT) && inForeground()
	}
	if group, err := unix.Getpgid(command.Pid); toGroup && err == nil && group == unix.Getpgrp() {
		return
	}
	_ = command.Signal(sig) // it may have exited
}

func (r *relay) dismiss(w *witness) {
	if sig := w.dismiss(); slices.Contains(forwarded, sig) {
		r.witnessed[sig] = true
	}
}

// resize signals the command again after a change, since the terminal's own
// SIGWINCH reached it while the pty still had the old size.
func resize(command *os.Process, streams []*stream) {
	changed := false
	for _, s := range streams {
		changed = s.mirrorSize() || changed
	}
	if changed {
		_ = command.Signal(unix.SIGWINCH)
	}
}

// stop ends the relay and reports whether the run was interrupted.
func (r *relay) stop() bool {
	close(r.done)
	r.running.Wait()
	if r.witness != nil {
		r.dismiss(r.witness)
	}
	r.awaitWitnessed()
	signal.Stop(r.caught)
	for len(r.caught) > 0 {
		r.note(<-r.caught)
	}
	return r.interrupted
}

// awaitWitnessed waits for our copies of signals sent to the group. The command
// can die of one before our handler has run, and with no handler we would too.
func (r *relay) awaitWitnessed() {
	giveUp := time.After(time.Second)
	for len(r.witnessed) > 0 {
		select {
		case <-giveUp:
			return
		case sig := <-r.caught:
			r.note(sig)
			delete(r.witnessed, sig)
		}
	}
}
