//go:build unix

package main

import (
	"os"
	"os/exec"
	"testing"

	"lineal/objstore/storetest"
)

func TestAPassphraseIsAskedFor(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv(passphraseVariable, "")
	if err := exec.Command(storetest.Program(t, "ssh-keygen"), "-q", "-t", "ed25519", "-a", "1", "-N", "sesame", "-f", "key").Run(); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile("model", []byte("weights"), 0o666); err != nil {
		t.Fatal(err)
	}
	onScreen(t, "a", "init").exits(0)
	onScreen(t, "a", "commit", "model").exits(0)
	sign := []string{"audit", "model", "--bundle", "audit.tar", "--sign", "key"}
	onScreen(t, "a", sign...).on("passphrase of key: ", "wrong\n").on("does not open", "").exits(1)
	onScreen(t, "a", sign...).on("passphrase of key: ", "sesame\n").exits(0)
	onScreen(t, "a", "verify", "--bundle", "audit.tar", "--key", "key.pub", "model").exits(0)
}
