package snapshot

import (
	"os"
	"path/filepath"
)

// privateTemp returns a lasting folder in the user's own temporary one.
func privateTemp() (string, error) { return filepath.Join(os.TempDir(), "lineal"), nil }
