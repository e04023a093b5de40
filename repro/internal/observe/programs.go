package observe

import (
	"bytes"
	"os"
	"path"
	"slices"
	"strings"

	"lineal/repro/internal/env"
	"lineal/repro/internal/settings"
	"lineal/repro/internal/slash"
	"lineal/repro/internal/trace"
)

const (
	// maxPythons bounds the processes that are remembered as maybe the user's.
	maxPythons = 256
	maxHosts   = 20
	// maxScript is the size above which a command is no installer's stub.
	maxScript = 2 << 10
)

// programs follows which Python runs the user's code.
type programs struct {
	pythons map[int]*trace.Event
	// users has one process for each way of starting Python that read the user's
	// source. Last is the latest of any.
	users []*trace.Event
	last  *trace.Event
	// conda is set once a program of the active conda environment has run.
	conda bool
}

func (w *Watcher) exec(e trace.Event) {
	if name := settings.Handoff(path.Base(e.Path), e.Args); name != "" {
		w.blind("work was handed to %s, and what it read and wrote was not captured; put lineal run inside that job", name)
	}
	p := &w.programs
	if prefix := os.Getenv("CONDA_PREFIX"); prefix != "" && slash.Under(e.Path, prefix) {
		p.conda = true
	}
	if len(e.Args) == 0 || !env.IsPython(path.Base(e.Real)) || env.IsInstaller(e.Args) {
		return
	}
	if name := path.Base(e.Path); !env.IsPython(name) && path.Base(path.Dir(e.Path)) == "bin" && w.isTool(slash.Real(e.Path)) && len(w.seen.Scripts) < maxHosts {
		if info, err := os.Stat(e.Path); err == nil && info.Size() <= maxScript {
			if text, _ := os.ReadFile(e.Path); bytes.HasPrefix(text, []byte("#!")) && w.Secrets.Holds(text) == "" {
				_, w.seen.Scripts[name], _ = strings.Cut(string(text), "\n")
			}
		}
	}
	if p.pythons == nil || len(p.pythons) == maxPythons {
		p.pythons = map[int]*trace.Event{}
	}
	p.pythons[e.Process], p.last = &e, &e
}

// UsedConda reports whether a program of the active conda environment ran.
func (w *Watcher) UsedConda() bool { return w.programs.conda }

func (w *Watcher) readSource(process int) {
	p := &w.programs
	e := p.pythons[process]
	if e != nil && len(p.users) < maxPythons && !slices.ContainsFunc(p.users, func(other *trace.Event) bool { return other.Real == e.Real && other.Args[0] == e.Args[0] }) {
		if p.users = append(p.users, e); len(p.users) == 1 {
			w.Python(e)
		}
	}
}

// Pythons returns, the first one first, the ways in which Python was started to run
// the user's code.
func (w *Watcher) Pythons() []*trace.Event {
	if p := w.programs; len(p.users) == 0 && p.last != nil {
		return []*trace.Event{p.last}
	}
	return w.programs.users
}

func (w *Watcher) connect(address string) {
	if strings.HasPrefix(address, "/") || strings.HasPrefix(address, "@") {
		if base := path.Base(address); base == "docker.sock" || base == "podman.sock" || strings.HasPrefix(base, ".s.PGSQL") || base == "mysqld.sock" {
			w.blind("the command used the service at %s, and what that did was not captured", address)
		}
	} else if len(w.seen.Hosts) < maxHosts && !strings.HasSuffix(address, ":53") && !strings.HasSuffix(address, ":0") {
		w.seen.Hosts = append(w.seen.Hosts, address)
	}
}
