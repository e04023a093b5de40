//go:build !linux

package team

import "testing"

func fastTempDir(t *testing.T) string { return t.TempDir() }
