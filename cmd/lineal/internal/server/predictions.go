package server

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"

	"lineal/lineage/openlineage"
	"lineal/lineage/predictions"
	"lineal/repro/audit"
)

// takePredictions returns once the good lines of an inference log are durable.
func (s *Server) takePredictions(r *request) (any, error) {
	if encoding := strings.ToLower(r.Header.Get("Content-Encoding")); !slices.Contains([]string{"", "identity", "gzip", "x-gzip"}, encoding) {
		return nil, refusal(http.StatusUnsupportedMediaType, "the only Content-Encoding is gzip")
	}
	body := &meter{Reader: openlineage.Unpack(r.Body), queue: s.queue}
	defer func() { s.queue.bytes.Add(-body.taken) }()
	data, err := io.ReadAll(body)
	if err != nil {
		return nil, err
	}
	type fault struct {
		Line   int    `json:"line"`
		Reason string `json:"reason"`
	}
	doc := struct {
		predictions.Tally
		Rejected []fault `json:"rejected"`
		Refused  int     `json:"rejected_count"`
	}{Rejected: []fault{}}
	intake := predictions.Intake{Log: predictions.Log{Repo: s.asker.Repo, Graph: s.asker.Graph}, Again: true, Reject: func(line int, reason string) {
		if doc.Refused++; doc.Refused <= maxFaults {
			doc.Rejected = append(doc.Rejected, fault{line, reason})
		}
	}}
	ctx, cancel := context.WithTimeout(r.Context(), workTime)
	defer cancel()
	select {
	case s.logging <- struct{}{}:
		err = intake.Read(ctx, bytes.NewReader(data))
		<-s.logging
	case <-ctx.Done():
		err = ctx.Err()
	}
	switch doc.Tally = intake.Tally; {
	case err != nil:
		return nil, &refused{http.StatusServiceUnavailable, "the predictions could not be stored; send them again", err}
	case doc.Accepted == 0 && doc.Refused > 0:
		return nil, refusal(http.StatusBadRequest, "line %d was refused: %s", doc.Rejected[0].Line, doc.Rejected[0].Reason)
	case doc.Accepted == 0:
		return nil, refusal(http.StatusBadRequest, "the body has no prediction")
	}
	return doc, nil
}

func (s *Server) auditPrediction(r *request) (any, error) {
	if r.right != writer {
		return nil, refusal(http.StatusForbidden, "this token may not read predictions; send the server's LINEAL_TOKEN")
	} else if r.Form.Has("node") || r.Form.Has("row") {
		return nil, refusal(http.StatusBadRequest, "the parameter prediction takes no node or row")
	}
	return audit.OfPrediction(r.Context(), s.asker.Rows(), r.Form.Get("prediction"))
}
