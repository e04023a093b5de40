package trace

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_AARCH64

// ownCalls is empty: arm64 has only the calls that every architecture has.
var ownCalls = map[uint64]func(*call){}
