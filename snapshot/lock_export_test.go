package snapshot

// RewriteLock reads the text of a lock and writes it again, with no disk.
func RewriteLock(text string) (remote string, pins map[string]ID, written string, err error) {
	l := lock{pins: map[string]ID{}}
	err = l.parse(text)
	return l.remote, l.pins, string(l.encode()), err
}
