// Package manifest stores and reads the JSON that describes a run, within its limits. Runs
// are written both by the recorder and by imports.
package manifest

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"

	"lineal/snapshot"
)

const (
	maxSize = 32 << 20
	// maxObjects bounds the memory that a manifest takes once it is decoded.
	maxObjects = 100_000
)

// ErrTooLarge reports a manifest that is past a limit.
var ErrTooLarge = fmt.Errorf("it is above the limit of %d MiB, %d objects or %d values", maxSize>>20, maxObjects, 10*maxObjects)

func check(data []byte) error {
	if len(data) > maxSize || bytes.Count(data, []byte("{")) > maxObjects || bytes.Count(data, []byte(",")) > 10*maxObjects {
		return ErrTooLarge
	}
	return nil
}

// Store adds a manifest to an attempt, as metadata.
func Store(ctx context.Context, tx *snapshot.Tx, manifest any) (snapshot.Keep, error) {
	data, err := json.Marshal(manifest)
	if err == nil {
		err = check(data)
	}
	if err != nil {
		return snapshot.Keep{}, err
	}
	return tx.StoreMetadata(ctx, data)
}

// Read decodes the manifest with an id.
func Read(ctx context.Context, repo *snapshot.Repository, id snapshot.ID, into any) error {
	data, err := repo.ReadFile(ctx, id, maxSize)
	if err == nil {
		err = check(data)
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}
