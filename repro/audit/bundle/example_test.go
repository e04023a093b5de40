package bundle_test

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/repro/audit"
	"lineal/repro/audit/bundle"
	"lineal/snapshot"
)

// One side signs a report, and the other checks it and a model with no repository.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	w, err := snapshot.Init(ctx, dir, snapshot.Options{Cache: filepath.Join(dir, ".cache")})
	if err != nil {
		log.Fatal(err)
	}
	defer w.Close()
	if err := os.WriteFile(filepath.Join(dir, "model.bin"), []byte("weights"), 0o666); err != nil {
		log.Fatal(err)
	}
	if _, err := w.Commit(ctx, "model.bin", snapshot.CommitOptions{Kind: "model", Tag: "v1"}); err != nil {
		log.Fatal(err)
	}

	report, err := audit.OfName(ctx, rows.Lineage{Repo: w.Repository, Graph: lineage.Open(w.Repository)}, "model.bin@v1")
	if err != nil {
		log.Fatal(err)
	}
	_, signer, _ := ed25519.GenerateKey(nil) // or read a file with ReadPrivateKey
	key, err := bundle.NewPrivateKey(signer)
	if err != nil {
		log.Fatal(err)
	}
	path := filepath.Join(dir, "audit.tar")
	if _, err := bundle.WriteFile(ctx, path, w.Repository, report, bundle.Options{Key: key}); err != nil {
		log.Fatal(err)
	}

	b, err := bundle.Open(ctx, path, []bundle.PublicKey{key.PublicKey}, snapshot.Options{})
	if err != nil {
		log.Fatal(err)
	}
	defer b.Close()
	subject, err := b.CheckFile(ctx, filepath.Join(dir, "model.bin"))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(b.Predicate.Answer.Subject, subject.Digest["sha256"][:16])
	// Output: model.bin@v1 9a129038d9a00aed
}
