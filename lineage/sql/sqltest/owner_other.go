//go:build !linux

package sqltest

import "syscall"

func ownerOf(string) (*syscall.SysProcAttr, error) { return nil, nil }
