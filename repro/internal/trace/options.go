package trace

// Options say what to watch and who is told.
type Options struct {
	// Ignore lists absolute folders, such as /usr, whose files make no events, unless
	// a symbolic link leads to them from elsewhere or out of them. Exec events always come.
	Ignore []string
	// Except lists folders that are watched even though they lie under one in
	// Ignore. The longest match wins.
	Except []string
	// Handle is called on one goroutine, in order, with all the events that are
	// waiting. It may take minutes. A process that is about to change a file
	// stays stopped until the call that got its event returns. Others go on,
	// until 64 MiB of events are waiting.
	Handle func([]Event)
}
