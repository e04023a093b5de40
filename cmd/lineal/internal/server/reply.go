package server

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"

	"lineal/cmd/lineal/internal/inspect"
	"lineal/cmd/lineal/internal/question"
	"lineal/lineage"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

type object = map[string]any

// A document is an answer that is not JSON. It may have a policy, which lets it do more than be read.
type document struct{ contentType, text, policy string }

// A refused request is told its status and text.
type refused struct {
	status int
	text   string
	cause  error
}

func (r *refused) Error() string {
	if r.cause != nil {
		return r.cause.Error()
	}
	return r.text
}

func refusal(status int, format string, args ...any) error {
	return &refused{status: status, text: fmt.Sprintf(format, args...)}
}

// classify keeps the details of the server's own failures for its log.
func classify(err error) *refused {
	if r, ok := errors.AsType[*refused](err); ok {
		return r
	}
	_, invalid := errors.AsType[*question.Invalid](err)
	_, malformed := errors.AsType[*table.Error](err)
	_, diverged := errors.AsType[*snapshot.DivergedError](err)
	switch {
	case diverged:
		return &refused{status: http.StatusConflict, text: err.Error()}
	case errors.Is(err, snapshot.ErrErased) || errors.Is(err, snapshot.ErrExpired):
		return &refused{status: http.StatusGone, text: err.Error()}
	case invalid || errors.Is(err, inspect.ErrPart) || errors.Is(err, snapshot.ErrAmbiguous) || errors.Is(err, lineage.ErrAmbiguousName) ||
		malformed || errors.Is(err, table.ErrNoKey) || errors.Is(err, table.ErrNoColumn):
		return &refused{status: http.StatusBadRequest, text: err.Error()}
	case errors.Is(err, snapshot.ErrUnknown) || errors.Is(err, lineage.ErrUnknownBytes) || errors.Is(err, table.ErrNoRow):
		return &refused{status: http.StatusNotFound, text: err.Error()}
	case errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled):
		return &refused{status: http.StatusServiceUnavailable, text: "the answer took too long; bound it with depth or limit, or try again"}
	}
	return &refused{status: http.StatusInternalServerError, text: "the server could not answer; its log says why"}
}

// inert is the policy of all but the page: a browser that opens such a reply runs nothing in it.
const inert = "default-src 'none'; frame-ancestors 'none'; sandbox"

func setHeaders(w http.ResponseWriter, contentType string, size int64, policy string) http.Header {
	h := w.Header()
	h.Set("Content-Type", contentType)
	h.Set("Content-Length", strconv.FormatInt(size, 10))
	h.Set("X-Content-Type-Options", "nosniff")
	h.Set("Content-Security-Policy", cmp.Or(policy, inert))
	h.Set("Cross-Origin-Resource-Policy", "same-origin")
	h.Set("Cache-Control", "no-store")
	return h
}

var buffers = sync.Pool{New: func() any { return new([]byte) }}

func reply(w http.ResponseWriter, status int, answer any) {
	room := buffers.Get().(*[]byte)
	body, contentType, policy := (*room)[:0], "application/json", ""
	switch answer := answer.(type) {
	case document:
		body, contentType, policy = append(body, answer.text...), answer.contentType, answer.policy
	case *lineage.Result:
		body = append(answer.AppendJSON(body), '\n')
	default:
		data, _ := json.Marshal(answer)
		body = append(append(body, data...), '\n')
	}
	h := setHeaders(w, contentType, int64(len(body)), policy)
	switch status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		h.Set("Retry-After", "1")
	case http.StatusUnauthorized:
		h.Set("WWW-Authenticate", "Bearer")
	}
	w.WriteHeader(status)
	if _, _ = w.Write(body); cap(body) <= 4<<20 {
		*room = body
		buffers.Put(room)
	}
}
