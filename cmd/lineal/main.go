// Lineal versions datasets on object storage, and knows where every model came from.
//
// Each command has a file that parses, calls and prints. Start at commands, in
// command.go.
package main

import (
	"context"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	"time"
)

const (
	// memoryGoal makes the collector work harder before the heap grows past it.
	memoryGoal = 170 << 20
	// stopTime is how long a command has to tidy up after an interrupt. Stopping at
	// any point is safe.
	stopTime = 800 * time.Millisecond
)

func main() {
	if os.Getenv("GOMEMLIMIT") == "" && os.Getenv("GOGC") == "" {
		debug.SetMemoryLimit(memoryGoal)
		debug.SetGCPercent(400) // most commands end before a collection would pay
	}
	ctx, cancel := context.WithCancel(context.Background())
	a := newApp(ctx)
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		// A signal that is ignored stays so, for the sake of a run's command.
		if !signal.Ignored(s) {
			signal.Notify(signals, s)
		}
	}
	go func() {
		<-signals
		cancel()
		if time.Sleep(stopTime); !a.childStarted.Load() {
			os.Exit(exitInterrupted)
		}
	}()
	os.Exit(a.main(os.Args[1:]))
}
