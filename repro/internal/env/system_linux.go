package env

import (
	"cmp"
	"context"
	"path/filepath"
	"strings"

	"lineal/repro/internal/regular"

	"golang.org/x/sys/unix"
)

func readDistribution(ctx context.Context) (distribution, libc string) {
	release := cmp.Or(readText("/etc/os-release"), readText("/usr/lib/os-release"))
	distribution = join(" ", field(release, "=", "ID"), field(release, "=", "VERSION_ID"))
	// The full path comes first so that the answer does not depend on PATH.
	for _, getconf := range []string{"/usr/bin/getconf", "getconf"} {
		if out, err := ask(ctx, "", []string{}, getconf, "GNU_LIBC_VERSION"); err == nil && strings.HasPrefix(out, "glibc ") {
			return distribution, strings.TrimSpace(out)
		}
	}
	if loaders, _ := filepath.Glob("/lib/ld-musl-*.so.1"); len(loaders) > 0 {
		out, _ := ask(ctx, "", []string{}, loaders[0]) // prints its version, then fails
		libc = join(" ", "musl", firstVersion(out))
	}
	return distribution, libc
}

func readCPUAndKernel() (cpu, kernel string) {
	// The first CPU's entry is enough, and the kernel is slow to list hundreds.
	head, _ := regular.Head("/proc/cpuinfo", 4<<10)
	get := func(key string) string { return field(string(head), ":", key) }
	arm := join(" ", labelled("implementer ", get("CPU implementer")), labelled("part ", get("CPU part")))
	var name unix.Utsname
	if unix.Uname(&name) == nil {
		kernel = unix.ByteSliceToString(name.Release[:])
	}
	return cmp.Or(get("model name"), get("Model Name"), get("cpu"), get("uarch"), arm), kernel
}
