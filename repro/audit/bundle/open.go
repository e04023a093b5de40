package bundle

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/secure-systems-lab/go-securesystemslib/dsse"

	"lineal/snapshot"
)

// A Bundle is one whose every part is as its statement says. It must be closed.
type Bundle struct {
	Statement
	// Signer is the fingerprint of the key that signed it, or empty if that was not checked.
	Signer string
	// Repo holds its records. It cannot be written.
	Repo *snapshot.Repository

	*archive
	cache string
}

// A FaultError reports a bundle that is not, byte for byte, what the key signed.
type FaultError struct {
	Path   string
	Faults []string
}

func (e *FaultError) Error() string {
	return e.Path + " fails verification: " + strings.Join(e.Faults, "; ")
}

const maxFaults = 20

func (e *FaultError) add(format string, args ...any) {
	if len(e.Faults) < maxFaults {
		e.Faults = append(e.Faults, fmt.Sprintf(format, args...))
	}
}

func fault(path, format string, args ...any) error {
	return &FaultError{path, []string{fmt.Sprintf(format, args...)}}
}

// Is reports whether a path is a file that begins as a bundle does.
func Is(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(Magic))
	_, err = io.ReadFull(file, start)
	return err == nil && string(start) == Magic
}

// Open checks that one of the keys signed a bundle, and then reads every byte of it. With no
// key it only checks the bundle against itself, which shows damage but not forgery. It unpacks
// nothing. A bundle that fails gives a [FaultError].
func Open(ctx context.Context, path string, keys []PublicKey, opts snapshot.Options) (_ *Bundle, err error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("read the bundle: %w", err)
	} else if !info.Mode().IsRegular() {
		return nil, fmt.Errorf("the bundle %s is not a plain file; name the file that audit --bundle wrote", path)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the bundle: %w", err)
	}
	b, faults := &Bundle{}, &FaultError{Path: path}
	defer func() {
		if err != nil {
			_ = errors.Join(file.Close(), os.RemoveAll(b.cache))
		}
	}()
	if b.archive, err = readArchive(file, info.Size()); err != nil {
		return nil, fault(path, "it is no bundle, or is damaged or cut short: %v", err)
	}
	if err := b.readStatement(ctx, keys); err != nil {
		return nil, fault(path, "%v", err)
	}
	if err := b.checkParts(ctx, faults); err != nil {
		return nil, err
	} else if faults.Faults != nil {
		return nil, faults
	}
	if b.cache, err = os.MkdirTemp("", "lineal-bundle-"); err != nil {
		return nil, err
	}
	if b.Repo, err = snapshot.OpenExcerpt(ctx, b.archive, path, b.cache, opts); err != nil {
		return nil, fault(path, "%v", err)
	}
	return b, nil
}

// Close releases the bundle.
func (b *Bundle) Close() error {
	return errors.Join(b.Repo.Close(), b.file.Close(), os.RemoveAll(b.cache))
}

func (b *Bundle) readStatement(ctx context.Context, keys []PublicKey) error {
	m, ok := b.named[envelopeName]
	if !ok {
		return fmt.Errorf("it has no %s, and so no signature", envelopeName)
	} else if m.size > maxEnvelopeSize {
		return fmt.Errorf("%s is above the limit of %d MiB", envelopeName, maxEnvelopeSize>>20)
	}
	data, err := io.ReadAll(b.open(m))
	if err != nil {
		return err
	}
	envelope, payload, ok := decodeEnvelope(data)
	if !ok {
		return fmt.Errorf("%s is not the envelope that lineal wrote", envelopeName)
	}
	if len(keys) > 0 {
		if b.Signer, err = signerOf(ctx, envelope, keys); err != nil {
			return err
		}
	}
	// The counts bound the memory that decoding takes.
	if bytes.Count(payload, []byte("{")) > 4*maxParts || bytes.Count(payload, []byte(",")) > 8*maxParts {
		return errors.New("its statement has too many parts")
	} else if err := json.Unmarshal(payload, &b.Statement); err != nil {
		return fmt.Errorf("its statement is malformed: %w", err)
	} else if b.Type != statementType || b.PredicateType != predicateType {
		return fmt.Errorf("its statement is of the type %.100q, which this lineal does not know", b.PredicateType)
	}
	return nil
}

// decodeEnvelope takes only the one way of writing an envelope, since no signature covers that.
func decodeEnvelope(data []byte) (e *dsse.Envelope, payload []byte, ok bool) {
	if bytes.Count(data, []byte(",")) != 3 || json.Unmarshal(data, &e) != nil || e == nil || len(e.Signatures) != 1 {
		return nil, nil, false
	}
	payload, _ = base64.StdEncoding.DecodeString(e.Payload)
	signature, _ := base64.StdEncoding.DecodeString(e.Signatures[0].Sig)
	e = &dsse.Envelope{PayloadType: payloadType, Payload: base64.StdEncoding.EncodeToString(payload), Signatures: []dsse.Signature{
		{KeyID: e.Signatures[0].KeyID, Sig: base64.StdEncoding.EncodeToString(signature)},
	}}
	return e, payload, bytes.Equal(encodeEnvelope(e), data)
}

func signerOf(ctx context.Context, e *dsse.Envelope, keys []PublicKey) (string, error) {
	claimed := e.Signatures[0].KeyID
	i := slices.IndexFunc(keys, func(k PublicKey) bool { return k.Fingerprint == claimed })
	if i < 0 {
		return "", fmt.Errorf("it claims to be signed by %.100q, and the key given is %s", claimed, keys[0].Fingerprint)
	}
	verifier, err := dsse.NewEnvelopeVerifier(dsseKey{PublicKey: keys[i]})
	if err == nil {
		_, err = verifier.Verify(ctx, e)
	}
	if err != nil {
		return "", fmt.Errorf("its statement is not one that %s signed", claimed)
	}
	return claimed, nil
}

func (b *Bundle) checkParts(ctx context.Context, faults *FaultError) error {
	add, listed, order := faults.add, map[string]bool{envelopeName: true}, []string{}
	for _, part := range b.Predicate.Parts {
		m, ok := b.named[part.Name]
		if listed[part.Name] {
			add("its statement lists %.100q twice", part.Name)
		} else if listed[part.Name], order = true, append(order, part.Name); !ok {
			add("%.100s is missing", part.Name)
		} else if sum, err := sha256Of(ctx, b.open(m)); err != nil {
			return err
		} else if sum != part.Digest["sha256"] {
			add("%.100s was changed", part.Name)
		}
	}
	for _, m := range b.members {
		if !listed[m.name] || b.named[m.name] != m {
			add("%.100s was added", m.name)
		}
	}
	inOrder := slices.EqualFunc(b.members, append(order, envelopeName), func(m member, name string) bool { return m.name == name })
	if faults.Faults == nil && (!inOrder || !b.isCanonical()) {
		add("its files are as signed, but the archive around them was changed, or was packed again")
	}
	return nil
}
