//go:build !linux && !darwin && !windows

package env

import "context"

func readDistribution(context.Context) (distribution, libc string) { return "", "" }

func readCPUAndKernel() (cpu, kernel string) { return "", "" }
