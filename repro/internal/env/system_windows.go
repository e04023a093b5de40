package env

import (
	"context"
	"fmt"
	"os"

	"golang.org/x/sys/windows"
)

func readDistribution(context.Context) (distribution, libc string) { return "", "" }

func readCPUAndKernel() (cpu, kernel string) {
	v := windows.RtlGetVersion()
	return os.Getenv("PROCESSOR_IDENTIFIER"), fmt.Sprintf("%d.%d.%d", v.MajorVersion, v.MinorVersion, v.BuildNumber)
}
