//go:build !linux

package disk

func setDirect(uintptr, bool) bool { return false }

func preferHugePages([]byte) {}
