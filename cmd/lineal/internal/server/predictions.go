package server

import (
	"io"
	"net/http"

	"lineal/lineage/predictions"
)

// takePredictions returns once the good lines of an inference log are durable.
func (s *Server) takePredictions(r *request) (any, error) {
	body, err := s.queue.open(r)
	if err != nil {
		return nil, err
	}
	defer body.release()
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
	post := &predictions.Post{Lines: data, Reject: func(line int, reason string) {
		if doc.Refused++; doc.Refused <= maxFaults {
			doc.Rejected = append(doc.Rejected, fault{line, reason})
		}
	}}
	err = s.queue.store(write{post: post})
	doc.Tally = post.Tally
	switch good := doc.Accepted + doc.Duplicates; {
	case err != nil:
		return nil, &refused{http.StatusServiceUnavailable, "the predictions could not be stored; send them again", err}
	case good == 0 && doc.Refused > 0:
		return nil, refusal(http.StatusBadRequest, "line %d was refused: %s", doc.Rejected[0].Line, doc.Rejected[0].Reason)
	case good == 0:
		return nil, refusal(http.StatusBadRequest, "the body has no prediction")
	}
	return doc, nil
}
