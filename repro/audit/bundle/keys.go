package bundle

import (
	"bytes"
	"context"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/youmark/pkcs8"
	"golang.org/x/crypto/ssh"
)

// A PublicKey checks signatures. It is Ed25519, ECDSA or RSA, and its signatures are in the
// plain forms that openssl takes.
type PublicKey struct {
	key crypto.PublicKey
	// hash is what a message goes through first, if anything.
	hash crypto.Hash
	// Fingerprint is as ssh-keygen -l prints it.
	Fingerprint string
}

// A PrivateKey signs.
type PrivateKey struct {
	PublicKey
	signer crypto.Signer
}

// ErrKey reports a file that holds no key which can be used.
var ErrKey = errors.New("is no usable key")

const (
	maxKeySize = 1 << 20
	minRSABits = 2048
)

func readKeyFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, fmt.Errorf("read the key: %w", err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxKeySize+1))
	if len(data) > maxKeySize {
		return nil, fmt.Errorf("%s %w: it has more than %d bytes", path, ErrKey, maxKeySize)
	}
	return bytes.TrimPrefix(data, []byte("\xef\xbb\xbf")), err
}

// ReadPrivateKey reads a key in OpenSSH's form or in PEM. It calls passphrase only for one
// that is encrypted.
func ReadPrivateKey(path string, passphrase func() ([]byte, error)) (*PrivateKey, error) {
	data, err := readKeyFile(path)
	if err != nil {
		return nil, err
	}
	block, _ := pem.Decode(data)
	if block == nil || block.Type == "PUBLIC KEY" {
		return nil, fmt.Errorf("%s %w: it holds no private key, and a public one cannot sign", path, ErrKey)
	}
	raw, err := ssh.ParseRawPrivateKey(data)
	_, isLocked := errors.AsType[*ssh.PassphraseMissingError](err)
	if isLocked || block.Type == "ENCRYPTED PRIVATE KEY" {
		var secret []byte
		if secret, err = passphrase(); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		} else if isLocked {
			raw, err = ssh.ParseRawPrivateKeyWithPassphrase(data, secret)
		} else {
			raw, err = decrypt(block.Bytes, secret)
		}
		if err != nil {
			return nil, fmt.Errorf("%s does not open with that passphrase: %w", path, err)
		}
	}
	signer, ok := raw.(crypto.Signer)
	if err != nil {
		return nil, fmt.Errorf("%s %w: %v", path, ErrKey, err)
	} else if !ok {
		return nil, fmt.Errorf("%s %w: it is not Ed25519, ECDSA or RSA", path, ErrKey)
	}
	key, err := NewPrivateKey(signer)
	if err != nil {
		return nil, fmt.Errorf("%s %w: %v", path, ErrKey, err)
	}
	return key, nil
}

// NewPrivateKey takes any signer whose key is Ed25519, ECDSA, or RSA of at least 2048 bits.
func NewPrivateKey(signer crypto.Signer) (*PrivateKey, error) {
	public, err := newPublicKey(signer.Public())
	if err != nil {
		return nil, err
	}
	return &PrivateKey{public, signer}, nil
}

// decrypt recovers, since the library panics on a key that is cut short.
func decrypt(der, passphrase []byte) (key any, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("it is malformed")
		}
	}()
	return pkcs8.ParsePKCS8PrivateKey(der, passphrase)
}

// ReadPublicKeys reads keys in PEM, or one to a line as OpenSSH writes them. It passes over
// those that cannot be used, unless that is all of them.
func ReadPublicKeys(path string) (keys []PublicKey, err error) {
	data, err := readKeyFile(path)
	if err != nil {
		return nil, err
	}
	why := errors.New("it holds no public key in OpenSSH's form or in PEM")
	add := func(raw crypto.PublicKey) {
		if key, err := newPublicKey(raw); err != nil {
			why = err
		} else {
			keys = append(keys, key)
		}
	}
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if raw, err := x509.ParsePKIXPublicKey(block.Bytes); err == nil {
			add(raw)
		} else if bytes.HasSuffix([]byte(block.Type), []byte("PRIVATE KEY")) {
			why = errors.New("it is a private key, and the public one is needed")
		}
	}
	for line := range bytes.Lines(data) {
		if key, _, _, _, err := ssh.ParseAuthorizedKey(line); err == nil {
			if plain, ok := key.(ssh.CryptoPublicKey); ok {
				add(plain.CryptoPublicKey())
			}
		}
	}
	if keys == nil {
		return nil, fmt.Errorf("%s %w: %v", path, ErrKey, why)
	}
	return keys, nil
}

func newPublicKey(raw crypto.PublicKey) (PublicKey, error) {
	k := PublicKey{key: raw}
	switch key := raw.(type) {
	case ed25519.PublicKey:
	case *ecdsa.PublicKey:
		k.hash = map[int]crypto.Hash{256: crypto.SHA256, 384: crypto.SHA384, 521: crypto.SHA512}[key.Params().BitSize]
	case *rsa.PublicKey:
		if k.hash = crypto.SHA256; key.N.BitLen() < minRSABits {
			return k, fmt.Errorf("an RSA key needs %d bits, and it has %d", minRSABits, key.N.BitLen())
		}
	default:
		return k, errors.New("it is not Ed25519, ECDSA or RSA")
	}
	asSSH, err := ssh.NewPublicKey(raw)
	if err == nil {
		k.Fingerprint = ssh.FingerprintSHA256(asSSH)
	}
	return k, err
}

// A dsseKey is a key as package dsse wants it. Only one that has a signer can sign.
type dsseKey PrivateKey

func (k dsseKey) KeyID() (string, error) { return k.Fingerprint, nil }

func (k dsseKey) Public() crypto.PublicKey { return k.key }

func (k dsseKey) digest(message []byte) []byte {
	if k.hash == 0 {
		return message
	}
	hash := k.hash.New()
	hash.Write(message)
	return hash.Sum(nil)
}

func (k dsseKey) Sign(_ context.Context, message []byte) ([]byte, error) {
	return k.signer.Sign(rand.Reader, k.digest(message), k.hash)
}

func (k dsseKey) Verify(_ context.Context, message, signature []byte) error {
	var good bool
	switch key := k.key.(type) {
	case ed25519.PublicKey:
		good = ed25519.Verify(key, message, signature)
	case *ecdsa.PublicKey:
		good = ecdsa.VerifyASN1(key, k.digest(message), signature)
	case *rsa.PublicKey:
		good = rsa.VerifyPKCS1v15(key, k.hash, k.digest(message), signature) == nil
	}
	if !good {
		return errors.New("the signature does not fit")
	}
	return nil
}
