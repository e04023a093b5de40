//go:build slow

package objstore_test

import (
	"testing"

	"lineal/objstore/storetest"
)

func TestSeaweedFS(t *testing.T) { runSuite(t, storetest.SeaweedFS(t), "") }
