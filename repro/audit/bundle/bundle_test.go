package bundle

import (
	"bytes"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"lineal/lineage"
	"lineal/lineage/rows"
	"lineal/repro/audit"
	"lineal/snapshot"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func saved(t *testing.T, data []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	must(0, os.WriteFile(path, data, 0o600))
	return path
}

func newKey() *PrivateKey {
	return must(NewPrivateKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))
}

// written returns the path of a bundle with the data of one model.
func written(t *testing.T, key *PrivateKey, model io.Reader) string {
	ctx := t.Context()
	w := must(snapshot.Init(ctx, t.TempDir(), snapshot.Options{Cache: t.TempDir()}))
	defer w.Close()
	v := &snapshot.Version{Dataset: "model", Kind: "model"}
	must(0, w.Update(ctx, "commit", func(tx *snapshot.Tx) (err error) {
		v.Root, err = tx.Store(ctx, model)
		return err
	}, func(tx *snapshot.Tx) error { return tx.Produce(ctx, v) }))
	path := filepath.Join(t.TempDir(), "bundle")
	must(WriteFile(ctx, path, w.Repository, must(audit.OfName(ctx, rows.Lineage{Repo: w.Repository, Graph: lineage.Open(w.Repository)}, "model@latest")), Options{Key: key, WithData: true}))
	return path
}

// faultsIn returns what is wrong with a bundle, or "".
func faultsIn(t *testing.T, path string, keys ...PublicKey) string {
	t.Helper()
	b, err := Open(t.Context(), path, keys, snapshot.Options{})
	if err == nil {
		b.Close()
	}
	if failed, ok := errors.AsType[*FaultError](err); ok {
		return strings.Join(failed.Faults, "\n")
	} else if err != nil {
		t.Fatal(err)
	}
	return ""
}

type file struct {
	name string
	data []byte
}

func filesOf(path string) (files []file) {
	f := must(os.Open(path))
	defer f.Close()
	a := must(readArchive(f, must(f.Stat()).Size()))
	for _, m := range a.members {
		files = append(files, file{m.name, must(io.ReadAll(a.open(m)))})
	}
	return files
}

// packed writes files in a bundle's own form, and then does more to the archive.
func packed(t *testing.T, files []file, more func(*archive)) string {
	a := &archive{file: must(os.Create(filepath.Join(t.TempDir(), "bundle")))}
	defer a.file.Close()
	for _, f := range files {
		a.named = map[string]member{} // a name may come twice
		must(0, a.add(t.Context(), f.name, bytes.NewReader(f.data)))
	}
	if more != nil {
		more(a)
	}
	return a.file.Name()
}

func TestAnyChangeToAPartFails(t *testing.T) {
	key := newKey()
	files := filesOf(written(t, key, strings.NewReader("weights")))
	if faults := faultsIn(t, packed(t, files, nil), key.PublicKey); faults != "" || len(files) < 8 {
		t.Fatal(len(files), faults)
	}
	for i, f := range files {
		for how, changed := range map[string][]file{
			"changed":  slices.Concat(files[:i], []file{{f.name, append(slices.Clone(f.data), ' ')}}, files[i+1:]),
			"dropped":  slices.Concat(files[:i], files[i+1:]),
			"repeated": slices.Concat(files[:i], []file{{f.name, []byte("other")}}, files[i:]),
			"renamed":  slices.Concat(files[:i], []file{{"../" + f.name, f.data}}, files[i+1:]),
		} {
			if faults := faultsIn(t, packed(t, changed, nil), key.PublicKey); !strings.Contains(faults, f.name) {
				t.Errorf("%s was %s, and the faults are %q", f.name, how, faults)
			}
		}
	}
	files[1], files[2] = files[2], files[1]
	if faultsIn(t, packed(t, files, nil), key.PublicKey) == "" {
		t.Error("parts in another order pass")
	}
}

func TestAnyChangeToAByteFails(t *testing.T) {
	key := newKey()
	path := written(t, key, strings.NewReader("weights"))
	data, f := must(os.ReadFile(path)), must(os.OpenFile(path, os.O_WRONLY, 0))
	defer f.Close()
	payload, signature := bytes.LastIndex(data, []byte(`"payload":`)), bytes.LastIndex(data, []byte(`"signatures"`))
	for at := range data {
		// No hash covers the first header, nor the envelope around its payload.
		if testing.Short() && at%50 != 0 || at%61 != 0 && at >= blockSize && (at < payload-64 || at > payload+16) && (at < signature-16 || at > signature+200) {
			continue
		}
		must(f.WriteAt([]byte{data[at] ^ 1<<(at%6)}, int64(at)))
		if faultsIn(t, path, key.PublicKey) == "" {
			t.Errorf("a change at byte %d of %d passes", at, len(data))
		}
		must(f.WriteAt(data[at:at+1], int64(at)))
	}
	for _, other := range [][]byte{nil, data[:100], data[:len(data)/2], data[:len(data)-blockSize], data[:len(data)-endSize], append(slices.Clone(data), 0)} {
		if faultsIn(t, saved(t, other), key.PublicKey) == "" {
			t.Errorf("%d bytes of %d pass", len(other), len(data))
		}
	}
	if faults := faultsIn(t, path, key.PublicKey); faults != "" {
		t.Fatal(faults)
	}
}

func TestAnotherKeyFails(t *testing.T) {
	key, other := newKey(), newKey()
	path := written(t, other, strings.NewReader("weights"))
	if faults := faultsIn(t, path, key.PublicKey); !strings.Contains(faults, other.Fingerprint) {
		t.Error(faults)
	}
	if faults := faultsIn(t, path, key.PublicKey, other.PublicKey); faults != "" {
		t.Error(faults)
	}
	other.Fingerprint = key.Fingerprint
	if faults := faultsIn(t, written(t, other, strings.NewReader("weights")), key.PublicKey); !strings.Contains(faults, "is not one that") {
		t.Errorf("under the right key's name: %q", faults)
	}
}

func TestASignedStatementMustFitItsRecordsAndLimits(t *testing.T) {
	key := newKey()
	path := written(t, key, strings.NewReader("weights"))
	for want, change := range map[string]func(*Statement){
		"do not bear out": func(s *Statement) { s.Subject[0].Digest["blake3"] = strings.Repeat("0", 64) },
		"made none of":    func(s *Statement) { s.Predicate.Run = s.Subject[0].Annotations.Version },
		"does not know":   func(s *Statement) { s.PredicateType = "urn:other" },
		"too many parts":  func(s *Statement) { s.Predicate.Lacks = []string{strings.Repeat("{", 4*maxParts)} },
	} {
		b, files := must(Open(t.Context(), path, nil, snapshot.Options{})), filesOf(path)
		b.Close()
		b.Predicate.Parts = nil
		change(&b.Statement)
		signed := packed(t, files[:len(files)-1], func(a *archive) { must(0, a.seal(t.Context(), &b.Statement, key)) })
		if faults := faultsIn(t, signed, key.PublicKey); !strings.Contains(faults, want) {
			t.Errorf("%q, want %q", faults, want)
		}
	}
	huge := saved(t, must(header(envelopeName, maxEnvelopeSize+blockSize)))
	must(0, os.Truncate(huge, maxEnvelopeSize+2*blockSize+endSize))
	if faults := faultsIn(t, huge, key.PublicKey); !strings.Contains(faults, "above the limit") {
		t.Error(faults)
	}
}

func TestALaterFormatIsRefusedAsSuch(t *testing.T) {
	key := newKey()
	path := written(t, key, strings.NewReader("weights"))
	b, files := must(Open(t.Context(), path, nil, snapshot.Options{})), filesOf(path)
	b.Close()
	b.PredicateType = predicatePrefix + "2"
	later := file{guideName, []byte(versionLine + "12.\n\nAll else has changed.")}
	for want, path := range map[string]string{
		"its format is 2,":  packed(t, files[:len(files)-1], func(a *archive) { must(0, a.seal(t.Context(), &b.Statement, key)) }),
		"its format is 12,": packed(t, []file{later}, nil),
	} {
		if _, err := Open(t.Context(), path, []PublicKey{key.PublicKey}, snapshot.Options{}); !errors.Is(err, snapshot.ErrNewerFormat) || !strings.Contains(err.Error(), want) {
			t.Errorf("%v, want %q", err, want)
		}
	}
	if faults := faultsIn(t, packed(t, append([]file{later}, files[1:]...), nil), key.PublicKey); !strings.Contains(faults, guideName+" was changed") {
		t.Errorf("with only its first line changed: %q", faults)
	}
}

func TestDataIsStreamed(t *testing.T) {
	const size = 40 << 20
	key := newKey()
	path := written(t, key, io.LimitReader(rand.Reader, size))
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	b := must(openParts(t.Context(), path, []PublicKey{key.PublicKey}, snapshot.Options{}))
	defer b.Close()
	if runtime.ReadMemStats(&after); after.TotalAlloc-before.TotalAlloc > size/8 || b.archive.end < size {
		t.Errorf("checking %d bytes allocated %d", b.archive.end, after.TotalAlloc-before.TotalAlloc)
	}
	if slices.ContainsFunc(b.archive.members, func(m member) bool { return m.size > size/2 }) {
		t.Error("the data was written in one piece")
	}
	must(0, b.checkRecords(t.Context()))
}

func TestKeysInEachForm(t *testing.T) {
	_, ed, _ := ed25519.GenerateKey(nil)
	inPEM := func(kind string, der []byte) []byte { return pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}) }
	asSaved := func(data []byte) []byte {
		return append([]byte("\xef\xbb\xbf"), bytes.ReplaceAll(data, []byte("\n"), []byte("\r\n"))...)
	}
	passphrase := func() ([]byte, error) { return []byte("sesame"), nil }
	for _, signer := range []crypto.Signer{ed, must(ecdsa.GenerateKey(elliptic.P384(), rand.Reader)), must(rsa.GenerateKey(rand.Reader, 2048))} {
		line := ssh.MarshalAuthorizedKey(must(ssh.NewPublicKey(signer.Public())))
		publics := [][]byte{asSaved(append([]byte("# the team\n"), line...)), inPEM("PUBLIC KEY", must(x509.MarshalPKIXPublicKey(signer.Public())))}
		privates := [][]byte{pem.EncodeToMemory(must(ssh.MarshalPrivateKey(signer, ""))), asSaved(inPEM("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(signer))))}
		for i, private := range privates {
			key := must(ReadPrivateKey(saved(t, private), passphrase))
			if faults := faultsIn(t, written(t, key, strings.NewReader("weights")), must(ReadPublicKeys(saved(t, publics[i])))...); faults != "" {
				t.Errorf("%T in form %d: %s", signer, i, faults)
			}
			if _, err := ReadPublicKeys(saved(t, private)); !errors.Is(err, ErrKey) {
				t.Errorf("a private key as a public one: %v", err)
			}
		}
	}
	weak := inPEM("RSA PRIVATE KEY", x509.MarshalPKCS1PrivateKey(must(rsa.GenerateKey(rand.Reader, 1024))))
	for _, bad := range [][]byte{nil, weak, inPEM("PRIVATE KEY", []byte("x")), inPEM("ENCRYPTED PRIVATE KEY", []byte("x")), make([]byte, maxKeySize+1)} {
		if _, err := ReadPrivateKey(saved(t, bad), passphrase); err == nil {
			t.Errorf("%.40q was taken", bad)
		}
	}
}
