package snapshot

import (
	"path/filepath"

	"lineal/snapshot/internal/blob"
	"lineal/snapshot/internal/disk"
)

// derivedFolder is emptied after each erasure, since what is in it may quote content.
const derivedFolder = "derived"

var derivedDomain = blob.NewDomain("lineal 1 derived")

func (r *Repository) derivedDir() string { return filepath.Join(r.cache, derivedFolder) }

// Remember keeps on this host something that was worked out from content, under a
// name that must cover all that it depends on. It may be lost at any time, so a
// failure is not reported.
func (r *Repository) Remember(name string, data []byte) {
	sum := derivedDomain.Sum(data)
	_ = disk.WriteHint(filepath.Join(r.derivedDir(), fileName(name)), append(sum[:], data...))
}

// Recall returns what Remember kept, if that is still there and sound.
func (r *Repository) Recall(name string) (data []byte, ok bool) {
	const limit = 256 << 20
	data, err := readUpTo(filepath.Join(r.derivedDir(), fileName(name)), limit)
	if err != nil || len(data) < len(ID{}) || ID(data) != derivedDomain.Sum(data[len(ID{}):]) {
		return nil, false
	}
	return data[len(ID{}):], true
}
