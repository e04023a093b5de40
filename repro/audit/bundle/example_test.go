package bundle_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"log"
	"path/filepath"

	"lineal/repro/audit/bundle"
	"lineal/repro/audit/internal/audittest"
	"lineal/snapshot"
)

// One side signs a report, and the other checks it and a model with no repository.
func Example() {
	ctx := context.Background()
	w, remove := audittest.Workspace() // it has model.bin@v1
	defer remove()
	report := audittest.Report(w)

	_, signer, _ := ed25519.GenerateKey(nil) // or read a file with ReadPrivateKey
	key, err := bundle.NewPrivateKey(signer)
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(w.Root(), "audit.tar")
	if _, err := bundle.WriteFile(ctx, path, w.Repository, report, bundle.Options{Key: key}); err != nil {
		log.Fatal(err)
	}

	b, err := bundle.Open(ctx, path, []bundle.PublicKey{key.PublicKey}, snapshot.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer b.Close()
	subject, err := b.CheckFile(ctx, filepath.Join(w.Root(), "model.bin"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(b.Predicate.Answer.Subject, subject.Digest["sha256"][:16])
	// Output: model.bin@v1 9a129038d9a00aed
}
