//go:build !linux

package storetest

import "os/exec"

func dieWithParent(*exec.Cmd) {}
