// Package storetest holds the test suite that every store passes, S3 servers
// for tests, and wrappers that inject faults.
//
// Start at [Run] to check a store of your own. [FakeS3] and [MinIO] start a server, and
// [FailAfter] and [Intercept] make a store fail where a test chooses.
package storetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"lineal/objstore"
)

// Run checks the contract of [objstore.Store]. Each call of open must return an
// empty store.
func Run(t *testing.T, open func(t *testing.T) objstore.Store) {
	t.Helper()
	for _, test := range []struct {
		name string
		run  func(subject)
	}{
		{"RoundTrip", testRoundTrip},
		{"Spans", testSpans},
		{"Absent", testAbsent},
		{"Conditions", testConditions},
		{"CreateOnlyRace", testCreateOnlyRace},
		{"ShortBody", testShortBody},
		{"InvalidKeys", testInvalidKeys},
		{"List", testList},
		{"Cancel", testCancel},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(subject{t, open(t)}) })
	}
}

// A subject is a store under test, with helpers that end the test on an error.
type subject struct {
	*testing.T
	store objstore.Store
}

func (s subject) put(key, content string) {
	s.Helper()
	s.want(s.store.Put(s.Context(), key, strings.NewReader(content), objstore.Always), nil)
}

func (s subject) get(key string, span objstore.Span) string {
	s.Helper()
	body, err := s.store.Get(s.Context(), key, span)
	s.want(err, nil)
	data, err := io.ReadAll(body)
	s.want(errors.Join(err, body.Close()), nil)
	return string(data)
}

func (s subject) keys(prefix, after string) (keys []string) {
	s.Helper()
	for info, err := range s.store.List(s.Context(), prefix, after) {
		s.want(err, nil)
		keys = append(keys, info.Key)
	}
	return keys
}

func (s subject) want(got, want error) {
	s.Helper()
	if !errors.Is(got, want) {
		s.Fatalf("got error %v, want %v", got, want)
	}
}

func testRoundTrip(s subject) {
	// The last size is above the point where S3 clients switch to multipart.
	for _, size := range []int{0, 1, 70_000, 17 << 20} {
		data := make([]byte, size)
		_, _ = rand.NewChaCha8([32]byte{}).Read(data)
		drained := bytes.NewReader(data)
		_, _ = drained.WriteTo(io.Discard)
		for i, body := range []objstore.Body{drained, io.NewSectionReader(drained, 0, int64(size))} {
			key := fmt.Sprintf("packs/%d-%d", size, i)
			s.want(s.store.Put(s.Context(), key, body, objstore.IfAbsent), nil)
			if s.get(key, objstore.Span{}) != string(data) {
				s.Errorf("%s came back changed", key)
			}
			s.want(s.store.Put(s.Context(), key, body, objstore.IfAbsent), objstore.ErrConflict)
		}
	}
}

func testSpans(s subject) {
	s.put("digits", "0123456789")
	s.put("empty", "")
	for _, c := range []struct {
		offset, length int64
		want           string
	}{
		{0, 1, "0"}, {0, 10, "0123456789"}, {3, 4, "3456"}, {7, 0, "789"}, {9, 1, "9"},
		{8, 5, "89"}, {8, math.MaxInt64, "89"}, {10, 0, ""}, {10, 1, ""}, {99, 5, ""},
	} {
		span := objstore.Span{Offset: c.offset, Length: c.length}
		if got := s.get("digits", span); got != c.want {
			s.Errorf("span %v gave %q, want %q", span, got, c.want)
		}
		if got := s.get("empty", span); got != "" {
			s.Errorf("span %v of an empty object gave %q", span, got)
		}
	}
	if _, err := s.store.Get(s.Context(), "digits", objstore.Span{Offset: -1}); err == nil {
		s.Error("a negative offset was accepted")
	}
}

func testAbsent(s subject) {
	if keys := s.keys("", ""); keys != nil {
		s.Errorf("a new store lists %q", keys)
	}
	s.want(s.store.Delete(s.Context(), "never/written"), nil)
	s.put("a/gone", "x")
	s.put("a/kept", "x")
	s.want(s.store.Delete(s.Context(), "a/gone"), nil)
	s.want(s.store.Delete(s.Context(), "a/gone"), nil)
	for _, key := range []string{"never/written", "a/gone"} {
		for _, span := range []objstore.Span{{}, {Offset: 5, Length: 1}} {
			_, err := s.store.Get(s.Context(), key, span)
			s.want(err, objstore.ErrNotFound)
		}
	}
	if keys := s.keys("", ""); !slices.Equal(keys, []string{"a/kept"}) {
		s.Errorf("after a delete the store lists %q", keys)
	}
}

func testConditions(s subject) {
	for _, step := range []struct {
		content string
		cond    objstore.Condition
		err     error
		holds   string
	}{
		{"first", objstore.IfAbsent, nil, "first"},
		{"second", objstore.IfAbsent, objstore.ErrConflict, "first"},
		{"", objstore.Always, nil, ""},
		{"fourth", objstore.IfAbsent, objstore.ErrConflict, ""},
	} {
		s.want(s.store.Put(s.Context(), "key", strings.NewReader(step.content), step.cond), step.err)
		if got := s.get("key", objstore.Span{}); got != step.holds {
			s.Errorf("after putting %q the store holds %q, want %q", step.content, got, step.holds)
		}
	}
	s.want(s.store.Delete(s.Context(), "key"), nil)
	s.want(s.store.Put(s.Context(), "key", strings.NewReader("again"), objstore.IfAbsent), nil)
}

func testCreateOnlyRace(s subject) {
	// Some stores make racing writers queue for seconds; they get fewer rounds.
	for round, began := 0, time.Now(); round < 10 && time.Since(began) < 5*time.Second; round++ {
		key := fmt.Sprintf("journal/%d", round)
		errs := make([]error, 12)
		var writers sync.WaitGroup
		for i := range errs {
			writers.Go(func() {
				errs[i] = s.store.Put(s.Context(), key, strings.NewReader(fmt.Sprint(i)), objstore.IfAbsent)
			})
		}
		writers.Wait()
		var winners []string
		for i, err := range errs {
			if err == nil {
				winners = append(winners, fmt.Sprint(i))
			} else {
				s.want(err, objstore.ErrConflict)
			}
		}
		if held := s.get(key, objstore.Span{}); !slices.Equal(winners, []string{held}) {
			s.Fatalf("writers %v won, and the store holds the write of %s", winners, held)
		}
	}
}

func testShortBody(s subject) {
	short := io.NewSectionReader(strings.NewReader("short"), 0, 100)
	s.want(s.store.Put(s.Context(), "key", short, objstore.Always), io.ErrUnexpectedEOF)
	if keys := s.keys("", ""); keys != nil {
		s.Errorf("a failed write left %q", keys)
	}
}

func testInvalidKeys(s subject) {
	for _, key := range []string{"", ".", "..", "../a", "a/../../b", "/a", "a/", "a//b", `a\b`, "a\x00"} {
		_, errGet := s.store.Get(s.Context(), key, objstore.Span{})
		errPut := s.store.Put(s.Context(), key, strings.NewReader("x"), objstore.Always)
		errDelete := s.store.Delete(s.Context(), key)
		if errGet == nil || errors.Is(errGet, objstore.ErrNotFound) || errPut == nil || errDelete == nil {
			s.Errorf("key %q: get gave %v, put %v, delete %v", key, errGet, errPut, errDelete)
		}
	}
}

func testList(s subject) {
	all := []string{"format", "index/1", "journal/01", "journal/02", "journal/10", "packs/a b+é", "packs/ab/c", "packs/b"}
	for _, key := range slices.Backward(all) {
		s.put(key, key)
	}
	for _, prefix := range []string{"", "journal/", "journal/0", "j", "packs/ab/", "format", "none/"} {
		for _, after := range []string{"", "a", "journal/01", "journal/03", "journal/10", "packs/ab/c", "z"} {
			want := slices.DeleteFunc(slices.Clone(all), func(key string) bool {
				return !strings.HasPrefix(key, prefix) || key <= after
			})
			if got := s.keys(prefix, after); !slices.Equal(got, want) {
				s.Errorf("List(%q, %q) = %q, want %q", prefix, after, got, want)
			}
		}
	}
	for info, err := range s.store.List(s.Context(), "", "") {
		s.want(err, nil)
		if info.Size != int64(len(info.Key)) || time.Since(info.Time).Abs() > time.Hour {
			s.Errorf("listed %+v", info)
		}
		if info.Key == "journal/01" {
			break
		}
	}
}

func testCancel(s subject) {
	s.put("a", "x")
	s.put("b", "x")
	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	var last error
	for _, last = range s.store.List(ctx, "", "") {
		cancel()
	}
	s.want(last, context.Canceled)
	_, err := s.store.Get(ctx, "a", objstore.Span{})
	s.want(err, context.Canceled)
	s.want(s.store.Put(ctx, "c", strings.NewReader("x"), objstore.Always), context.Canceled)
	s.want(s.store.Delete(ctx, "a"), context.Canceled)
}
