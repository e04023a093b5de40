//go:build linux && (amd64 || arm64)

package trace

import (
	"maps"
	"slices"

	"golang.org/x/sys/unix"
)

// Offsets in struct seccomp_data. Both architectures put an argument's low half first.
const numberAt, archAt, argsAt = 0, 4, 16

// x32 is the bit that marks the calls of amd64's 32-bit interface.
const x32 = 1 << 30

// filter returns a seccomp program that stops for those in calls and for foreign ones.
// It passes the rest on their number alone, so the kernel caches the answer.
func filter() []unix.SockFilter {
	load := func(offset uint32) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}
	}
	skip := func(test uint16, k uint32, ifTrue, ifFalse int) unix.SockFilter {
		return unix.SockFilter{Code: unix.BPF_JMP | test | unix.BPF_K, K: k, Jt: uint8(ifTrue), Jf: uint8(ifFalse)}
	}
	stop := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_TRACE}
	pass := unix.SockFilter{Code: unix.BPF_RET | unix.BPF_K, K: unix.SECCOMP_RET_ALLOW}

	program := []unix.SockFilter{
		load(archAt), skip(unix.BPF_JEQ, nativeArch, 1, 0), stop,
		load(numberAt), skip(unix.BPF_JGE, x32, 0, 1), stop,
	}
	for _, number := range slices.Sorted(maps.Keys(calls)) {
		body := []unix.SockFilter{stop}
		switch number {
		case unix.SYS_SENDTO: // only with an address, whose length is the last argument
			body = []unix.SockFilter{load(argsAt + 5*8), skip(unix.BPF_JEQ, 0, 1, 0), stop, pass}
		case unix.SYS_CLONE:
			body = []unix.SockFilter{load(argsAt), skip(unix.BPF_JSET, unix.CLONE_UNTRACED, 0, 1), stop, pass}
		}
		program = append(program, skip(unix.BPF_JEQ, uint32(number), 0, len(body)))
		program = append(program, body...)
	}
	return append(program, pass)
}
