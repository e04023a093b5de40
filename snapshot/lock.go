package snapshot

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

const (
	lockName      = "lineal.lock"
	maxLockSize   = 64 << 20
	byteOrderMark = "\uFEFF"
)

// A lock pins a version of each dataset, for git to keep beside the code. Its
// stanzas are sorted and set apart, so that changes to two datasets merge.
type lock struct {
	remote string
	pins   map[string]ID
}

func readLock(root string) (lock, error) {
	l, path := lock{pins: map[string]ID{}}, filepath.Join(root, lockName)
	data, err := readUpTo(path, maxLockSize)
	if err != nil {
		return l, err
	}
	if err = l.parse(string(data)); err != nil {
		err = fmt.Errorf("%s: %w", path, err)
	}
	return l, err
}

func (l *lock) parse(text string) error {
	if strings.Contains(text, "\x00") {
		return errors.New("it is not UTF-8 text; save it as UTF-8, or take it from git again")
	}
	dataset := ""
	lines := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, byteOrderMark))
	for i, line := range strings.Split(lines, "\n") {
		key, value := strings.TrimSpace(line), ""
		if end := strings.IndexFunc(key, unicode.IsSpace); end >= 0 {
			key, value = key[:end], strings.TrimSpace(key[end:])
		}
		var err error
		switch {
		case key == "" || key[0] == '#':
		case key == "remote":
			l.remote = value
		case key == "dataset" && dataset == "":
			if dataset = strings.TrimSuffix(strings.TrimPrefix(value, `"`), `"`); !l.pins[dataset].IsZero() {
				err = fmt.Errorf("%s is pinned twice; keep one", dataset)
			} else {
				err = checkName(dataset)
			}
		case key == "version" && dataset != "":
			l.pins[dataset], err = ParseID(value)
			dataset = ""
		case key == "<<<<<<<":
			err = errors.New("git left a conflict here; lineal pull and lineal merge each dataset in it, or else delete its markers, and keep one version of each dataset")
		default:
			err = errors.New(`expected a "dataset" line and then its "version" line; mend it, or if a newer lineal wrote it, install that`)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", i+1, err)
		}
	}
	if dataset != "" {
		return fmt.Errorf("%s has no version: the file is cut short; take it from git again", dataset)
	}
	return nil
}

func (l lock) encode() []byte {
	b := []byte("# The data that goes with this code. To get it: lineal restore\n")
	if l.remote != "" {
		b = fmt.Appendf(b, "remote %s\n", l.remote)
	}
	for _, dataset := range slices.Sorted(maps.Keys(l.pins)) {
		b = fmt.Appendf(b, "\ndataset \"%s\"\nversion %s\n", dataset, l.pins[dataset])
	}
	// Without a last line that stays, git sees a new last stanza clash with a change
	// to the one before.
	return append(b, "\n# Written by lineal. Keep this file in git.\n"...)
}
