package env

import (
	"context"

	"golang.org/x/sys/unix"
)

func readDistribution(context.Context) (distribution, libc string) {
	return labelled("macos ", sysctl("kern.osproductversion")), ""
}

func readCPUAndKernel() (cpu, kernel string) {
	return sysctl("machdep.cpu.brand_string"), sysctl("kern.osrelease")
}

// sysctl returns "" for a value that the system does not have.
func sysctl(name string) string {
	value, _ := unix.Sysctl(name)
	return value
}
