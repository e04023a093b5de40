package bundle

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"lineal/snapshot"
)

// A Bundle is one whose every part is as its statement says. It must be closed.
type Bundle struct {
	Statement
	// Signer is the fingerprint of the key that signed it, or empty if that was not checked.
	Signer string
	// Repo holds its records. It cannot be written.
	Repo *snapshot.Repository

	archive *archive
	cache   string
}

// A FaultError reports a bundle that is not, byte for byte, what the key signed.
type FaultError struct {
	Path string
	// Faults has the first 20.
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

// Open checks that one of the keys signed a bundle, that every byte of it is as signed, and that
// its records bear out its statement. With no key it only checks the bundle against itself, which
// shows damage but not forgery. It unpacks nothing. A bundle that fails gives a [FaultError], and
// one in a later format [snapshot.ErrNewerFormat].
func Open(ctx context.Context, path string, keys []PublicKey, opts snapshot.Options) (*Bundle, error) {
	b, err := openParts(ctx, path, keys, opts)
	if err != nil {
		return nil, err
	} else if err := b.checkRecords(ctx); err != nil {
		_ = b.Close()
		return nil, err
	}
	return b, nil
}

func openParts(ctx context.Context, path string, keys []PublicKey, opts snapshot.Options) (_ *Bundle, err error) {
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
		err = fmt.Errorf("it is no bundle, or is damaged or cut short: %v", err)
	} else {
		err = b.readStatement(ctx, keys)
	}
	// What a signed statement says of the format counts for more than the first line does.
	if stated := cmp.Or(versionIn(b.PredicateType, predicatePrefix), statedVersion(file)); err != nil && stated > version {
		return nil, fmt.Errorf("the bundle %s %w: its format is %d, and this one knows up to %d", path, snapshot.ErrNewerFormat, stated, version)
	} else if err != nil {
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
	if b.Repo, err = snapshot.OpenExcerpt(ctx, b.archive, path, b.cache, opts); errors.Is(err, snapshot.ErrNewerFormat) {
		return nil, err
	} else if err != nil {
		return nil, fault(path, "%v", err)
	}
	return b, nil
}

// statedVersion returns the format that a file's first member states, or 0.
func statedVersion(file *os.File) int {
	start := make([]byte, blockSize+len(versionLine)+10)
	if _, err := file.ReadAt(start, 0); err != nil || !bytes.HasPrefix(start, []byte(kind.Magic)) {
		return 0
	}
	line, _, _ := strings.Cut(string(start[blockSize:]), ".")
	return versionIn(line, versionLine)
}

// versionIn returns the number that follows a prefix, or 0.
func versionIn(text, prefix string) int {
	rest, ok := strings.CutPrefix(text, prefix)
	if n, err := strconv.Atoi(rest); ok && err == nil {
		return n
	}
	return 0
}

// Close releases the bundle.
func (b *Bundle) Close() error {
	return errors.Join(b.Repo.Close(), b.archive.file.Close(), os.RemoveAll(b.cache))
}

func (b *Bundle) checkParts(ctx context.Context, faults *FaultError) error {
	add, listed, order := faults.add, map[string]bool{envelopeName: true}, []string{}
	for _, part := range b.Predicate.Parts {
		m, ok := b.archive.named[part.Name]
		if listed[part.Name] {
			add("its statement lists %.100q twice", part.Name)
		} else if listed[part.Name], order = true, append(order, part.Name); !ok {
			add("%.100s is missing", part.Name)
		} else if sum, err := sha256Of(ctx, b.archive.open(m)); err != nil {
			return err
		} else if sum != part.Digest["sha256"] {
			add("%.100s was changed", part.Name)
		}
	}
	for _, m := range b.archive.members {
		if !listed[m.name] || b.archive.named[m.name] != m {
			add("%.100s was added", m.name)
		}
	}
	inOrder := slices.EqualFunc(b.archive.members, append(order, envelopeName), func(m member, name string) bool { return m.name == name })
	if faults.Faults == nil && (!inOrder || !b.archive.isCanonical()) {
		add("its files are as signed, but the archive around them was changed, or was packed again")
	}
	return nil
}
