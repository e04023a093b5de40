package snapshot

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// selectIn resolves what follows a dataset's name: [@SELECTOR][:PATH].
func (r *Repository) selectIn(c catalog, dataset, rest string) (t *Target, err error) {
	selector, inner := splitSelector(rest)
	name, steps, hasSteps := strings.Cut(selector, "~")
	if selector == "" && strings.HasPrefix(rest, "@") {
		return nil, fmt.Errorf("%w ref %s@: name a tag, branch, id or date after the @", ErrUnknown, dataset)
	}
	if t, err = r.selectVersion(c, dataset, name); err != nil {
		return nil, err
	}
	if t.Path = inner; !hasSteps {
		return t, nil
	}
	n, err := strconv.Atoi(steps)
	if steps == "" {
		n, err = 1, nil
	}
	if err != nil || n < 0 {
		return nil, fmt.Errorf("%w ref %s@%s: a number must follow the ~", ErrUnknown, dataset, selector)
	}
	for t.Branch, t.Bare = "", false; n > 0 && err == nil; n-- {
		if len(t.Version.Parents) == 0 {
			return nil, fmt.Errorf("%w ref %s@%s: the history is not that long", ErrUnknown, dataset, selector)
		}
		t.Version, err = c.versionOf(dataset, t.Version.Parents[0])
	}
	return t, err
}

// splitSelector ends the selector at the first colon that is no part of a time.
func splitSelector(rest string) (selector, inner string) {
	if !strings.HasPrefix(rest, "@") {
		return "", strings.TrimPrefix(rest, ":")
	}
	rest += ":"
	end := strings.IndexByte(rest, ':')
	for i := end + 1; i < min(len(rest), 48); i++ {
		if _, isTime := ParseTime(rest[1:i]); rest[i] == ':' && isTime {
			end = i
		}
	}
	return rest[1:end], strings.TrimSuffix(rest[end+1:], ":")
}

// ParseTime reads a date, which means its last instant, or a date and time. Both
// are UTC unless they give a zone, so that a ref means the same everywhere.
func ParseTime(s string) (time.Time, bool) {
	if t, err := time.Parse(time.DateOnly, s); err == nil {
		return t.Add(24*time.Hour - time.Nanosecond), true
	}
	for _, layout := range []string{time.RFC3339Nano, "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04"} {
		if t, err := time.Parse(layout, strings.Replace(s, " ", "T", 1)); err == nil {
			return t, true
		}
	}
	return time.Time{}, false
}

func (r *Repository) selectVersion(c catalog, dataset, name string) (t *Target, err error) {
	t = &Target{Bare: name == ""}
	ref := c.ref(dataset, name)
	if t.Bare {
		ref = c.ref(dataset, r.workspace.branchOf(c, dataset))
	}
	asOf, isTime := ParseTime(name)
	switch {
	case ref.Diverged != nil:
		return nil, &DivergedError{ref}
	case ref.Exists():
		if !ref.Tag {
			t.Branch = ref.Name
		}
		t.Version, err = c.versionOf(dataset, ref.Version)
	case t.Bare || name == "latest":
		if t.Version = c.latest(dataset); t.Version == nil {
			err = c.noGoodVersion(dataset)
		}
	case isTime:
		t.Version, err = r.versionAsOf(c, dataset, asOf)
	default:
		t.Version, err = c.versionByID(dataset, name)
		if errors.Is(err, ErrUnknown) && name == "HEAD" {
			err = fmt.Errorf("%w ref %s@HEAD: name the branch, as in %[2]s@%s~1", ErrUnknown, dataset, r.workspace.branchOf(c, dataset))
		}
	}
	return t, err
}

// noGoodVersion is the error for a name that means nothing. It gives a ref that does.
func (c catalog) noGoodVersion(dataset string) error {
	rest := "what they left has expired"
	for key := range c.ScanBack(keyVersion+dataset+sep, "\xff") {
		if v := c.version(idIn(key)); !v.Expired {
			rest = "for the newest that they left, name " + shellWord(v.String())
			break
		}
	}
	return fmt.Errorf("%w ref %s: only failed runs or replays have made it; %s", ErrUnknown, dataset, rest)
}

// versionByID returns the version of a dataset whose id begins with prefix, or else
// the first one made by the run whose id does.
func (c catalog) versionByID(dataset, prefix string) (*Version, error) {
	record, err := c.find(KindVersion, prefix, func(r *Record) bool { v, ok := r.Version(); return ok && v.Dataset == dataset })
	if err == nil {
		return c.version(record.ID), nil
	} else if !errors.Is(err, ErrUnknown) {
		return nil, err
	}
	var made *Version
	digits := strings.ToLower(prefix)
	if len(digits) >= minPrefix && strings.Trim(digits, "0123456789abcdef") == "" {
		for key := range c.Scan(keyVersion + dataset + sep) {
			switch v := c.version(idIn(key)); {
			case v.Run.IsZero() || !strings.HasPrefix(v.Run.String(), digits):
			case made == nil:
				made = v
			case made.Run != v.Run:
				return nil, fmt.Errorf("%w run %s: it could be %s or %s", ErrAmbiguous, prefix, made.Run.Short(), v.Run.Short())
			}
		}
	}
	if made == nil {
		return nil, fmt.Errorf("%w ref %s@%s: the dataset has no such tag, branch, version or run", ErrUnknown, dataset, prefix)
	}
	return made, nil
}

// versionAsOf follows the dataset's branch back, so that work on another branch
// is never the answer. With no branch, it takes the newest good version by then.
func (r *Repository) versionAsOf(c catalog, dataset string, asOf time.Time) (*Version, error) {
	t, err := r.selectVersion(c, dataset, "")
	if err != nil {
		return nil, err
	}
	v := t.Version
	if t.Branch == "" && v.Time.After(asOf) {
		v = nil
		if asOf.Year() >= 1970 {
			v = c.newest(keyGood+dataset+sep, instant(asOf)+"\xff\xff\xff\xff")
		}
	}
	for absent := c.ref(dataset, t.Branch).behind(); v != nil; {
		if v.Time.After(asOf) {
			absent = v.unknownFrom
		}
		if v.Past != nil && !absent.IsZero() && !absent.After(asOf) {
			return nil, fmt.Errorf("%w ref: the version that %s had by %s could not be imported from %s", ErrUnknown, dataset, asOf.Format(time.RFC3339), v.Past.Tool)
		}
		if !v.Time.After(asOf) || len(v.Parents) == 0 {
			break
		}
		if v, err = c.versionOf(dataset, v.Parents[0]); err != nil {
			return nil, err
		}
	}
	if v == nil || v.Time.After(asOf) {
		return nil, fmt.Errorf("%w ref: %s had no version by %s", ErrUnknown, dataset, asOf.Format(time.RFC3339))
	}
	return v, nil
}
