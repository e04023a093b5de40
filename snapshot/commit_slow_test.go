//go:build slow

package snapshot_test

import "testing"

func TestOneFileAddedTo300000(t *testing.T) { oneFileAdded(t, 300_000) }

func TestOneRowPutOnTopOf200MB(t *testing.T) { oneRowOnTop(t, 200e6) }
