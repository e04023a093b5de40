package mlflow

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/http"
	"net/url"
	"os"
	"sync"

	"lineal/objstore"
	"lineal/repro/adopt/internal/history"
)

const (
	api = "api/2.0/mlflow/"

	maxReply = 256 << 20
	// maxPages ends a list that a server never does.
	maxPages = 100_000
	// Servers refuse larger pages than these.
	pageOfModels, pageOfEntities, pageOfPoints = 50, 500, 25_000
)

// A server is a tracking server's REST API.
type server struct {
	*objstore.Web
	fuse history.Fuse
	// local has the artifacts that may be read from this machine's disk.
	local *disk
	// others has the other servers that hold artifacts, by URL.
	others sync.Map
}

func openServer(location string, local *disk) (s *server, err error) {
	header := http.Header{}
	if user, password := os.Getenv("MLFLOW_TRACKING_USERNAME"), os.Getenv("MLFLOW_TRACKING_PASSWORD"); user != "" && password != "" {
		header.Set("Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user+":"+password)))
	} else if token := os.Getenv("MLFLOW_TRACKING_TOKEN"); token != "" {
		header.Set("Authorization", "Bearer "+token)
	}
	if workspace := os.Getenv("MLFLOW_WORKSPACE"); workspace != "" {
		header.Set("X-MLflow-Workspace", workspace)
	}
	s = &server{local: local}
	if s.Web, err = objstore.OpenWeb(location, objstore.WebOptions{Header: header, CABundle: os.Getenv("MLFLOW_TRACKING_SERVER_CERT_PATH")}); err != nil {
		return nil, err
	}
	s.fuse.Server, s.fuse.Probe = "the server", s.probe
	return s, nil
}

func (s *server) probe(ctx context.Context) error {
	data, err := s.Ask(ctx, api+"experiments/search", "", []byte(`{"max_results":1}`), maxReply)
	if err == nil && !json.Valid(data) {
		return fmt.Errorf("%s answers, but not as an MLflow server does; it may want you to log in", s)
	}
	return err
}

// check fails unless the server is there, and lets this user in.
func (s *server) check(ctx context.Context) error {
	switch err := s.probe(ctx); {
	case errors.Is(err, objstore.ErrCredentials), errors.Is(err, objstore.ErrDenied):
		return fmt.Errorf("%v; set MLFLOW_TRACKING_TOKEN, or MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD", err)
	case errors.Is(err, objstore.ErrNotFound):
		return fmt.Errorf("%v; name the tracking server itself, of MLflow 1.28 or later", err)
	default:
		return err
	}
}

type request = map[string]any

// ask sends a request as a POST's body or else as a query, and decodes the reply.
func (s *server) ask(ctx context.Context, method, route string, r request, reply any) error {
	var body []byte
	query := url.Values{}
	if method == http.MethodPost {
		body, _ = json.Marshal(r) // it holds only text and numbers
	} else {
		for name, value := range r {
			query.Set(name, fmt.Sprint(value))
		}
	}
	return s.fuse.Do(ctx, func() error {
		data, err := s.Ask(ctx, route, query.Encode(), body, maxReply)
		if err == nil {
			if err = json.Unmarshal(data, reply); err != nil {
				err = fmt.Errorf("the reply to %s is malformed: %w", route, err)
			}
		}
		return err
	})
}

// pages yields the items under a key of each page of a reply. It ends at an error.
func pages[T any](ctx context.Context, s *server, method, route string, r request, key string) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		var none T
		r, seen := maps.Clone(r), map[string]bool{}
		for {
			var reply map[string]json.RawMessage
			var items []T
			var token string
			err := s.ask(ctx, method, route, r, &reply)
			for name, into := range map[string]any{key: &items, "next_page_token": &token} {
				if err == nil && reply[name] != nil {
					if err = json.Unmarshal(reply[name], into); err != nil {
						err = fmt.Errorf("the reply to %s is malformed: %w", route, err)
					}
				}
			}
			if err == nil && (seen[token] || len(seen) > maxPages) {
				err = fmt.Errorf("the server's pages of %s never end", route)
			}
			if err != nil {
				yield(none, err)
				return
			}
			for _, item := range items {
				if !yield(item, nil) {
					return
				}
			}
			if seen[token], r["page_token"] = true, token; token == "" {
				return
			}
		}
	}
}

// each yields a pointer to each item, which fill has seen. A server too old for a route has none.
func each[T any](items iter.Seq2[T, error], optional bool, fill func(*T)) iter.Seq2[*T, error] {
	return func(yield func(*T, error) bool) {
		first := true
		for item, err := range items {
			if optional && first && errors.Is(err, objstore.ErrNotFound) {
				return
			}
			if first = false; err == nil {
				fill(&item)
			}
			if !yield(&item, err) {
				return
			}
		}
	}
}

func (s *server) experiments(ctx context.Context) iter.Seq2[*experiment, error] {
	r := request{"max_results": pageOfEntities, "view_type": "ALL"}
	return each(pages[experiment](ctx, s, http.MethodPost, api+"experiments/search", r, "experiments"), false, func(*experiment) {})
}

// runs asks for the oldest first, so that a run which starts meanwhile moves no other to a page
// that has been read.
func (s *server) runs(ctx context.Context, e *experiment) iter.Seq2[*run, error] {
	r := request{"experiment_ids": []string{e.ID}, "max_results": pageOfEntities, "run_view_type": "ALL", "order_by": []string{"attributes.start_time ASC"}}
	return each(pages[run](ctx, s, http.MethodPost, api+"runs/search", r, "runs"), false, func(r *run) { r.experiment = e })
}

// modelInputs asks for the one run, since a search of a database gives only its datasets.
func (s *server) modelInputs(ctx context.Context, r *run) error {
	var reply struct{ Run run }
	err := s.ask(ctx, http.MethodGet, api+"runs/get", request{"run_id": r.id()}, &reply)
	r.Inputs.Models = reply.Run.Inputs.Models
	return err
}

func (s *server) models(ctx context.Context, e *experiment) iter.Seq2[*model, error] {
	r := request{"experiment_ids": []string{e.ID}, "max_results": pageOfModels}
	return each(pages[model](ctx, s, http.MethodPost, api+"logged-models/search", r, "models"), true, func(m *model) { m.experiment = e })
}

func (s *server) registry(ctx context.Context) iter.Seq2[*registered, error] {
	return func(yield func(*registered, error) bool) {
		r, versions := request{"max_results": pageOfEntities}, map[string][]*modelVersion{}
		all := each(pages[modelVersion](ctx, s, http.MethodGet, api+"model-versions/search", r, "model_versions"), true, func(*modelVersion) {})
		for v, err := range all {
			if err != nil {
				yield(nil, err)
				return
			}
			versions[v.Name] = append(versions[v.Name], v)
		}
		each(pages[registered](ctx, s, http.MethodGet, api+"registered-models/search", r, "registered_models"), true, func(m *registered) {
			m.versions = versions[m.Name]
			sortVersions(m.versions)
		})(yield)
	}
}

func (s *server) history(ctx context.Context, r *run, metric string) (points []point, err error) {
	ask := request{"run_id": r.id(), "metric_key": metric, "max_results": pageOfPoints}
	for p, err := range pages[point](ctx, s, http.MethodGet, api+"metrics/get-history", ask, "metrics") {
		if err != nil {
			return nil, err
		} else if points = append(points, p); len(points) > maxPoints {
			return nil, errManyPoints
		}
	}
	return points, nil
}
