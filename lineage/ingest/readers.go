package ingest

import (
	"fmt"
	"io"

	"lineal/lineage"
	"lineal/lineage/ingest/internal/declared"
	"lineal/lineage/openlineage"
	"lineal/lineage/predictions"
)

// events reads the files as one stream, so that small ones share a batch.
func (in *ingestion) events(paths []string) error {
	reader := openlineage.Reader{Env: in.Env, Reject: in.Reject, Warn: func(f openlineage.Fault) {
		in.FacetsPassedOver++
		in.Warn(f)
	}}
	t, err := in.graph.Ingest(in.ctx, func(yield func(lineage.Event, error) bool) {
		for i, going := 0, true; i < len(paths) && going; i++ {
			err := in.stream(paths[i], func(file io.Reader) error {
				for e, err := range reader.Events(paths[i], openlineage.Unpack(file)) {
					in.Progress(int64(len(e.Body)))
					if going = yield(e, err) && err == nil; !going {
						break
					}
				}
				return nil
			})
			if err != nil {
				yield(lineage.Event{}, err)
				return
			}
		}
	})
	in.count(t)
	return err
}

func (in *ingestion) predictions(paths []string) error {
	intake := predictions.Intake{Log: predictions.Log{Repo: in.repo, Graph: in.graph}}
	defer func() { in.Predictions = intake.Tally }()
	for _, path := range paths {
		intake.Reject = func(line int, reason string) { in.reject(path, line, "%s", reason) }
		intake.Warn = func(line int, reason string) { in.warn(path, line, "%s", reason) }
		if err := in.stream(path, func(file io.Reader) error { return intake.Read(in.ctx, asText(file)) }); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return nil
}

func (in *ingestion) declarations(paths []string) error {
	o := declared.Options{Root: in.Root, Namespace: in.Namespace, Env: in.Env, Stdin: in.Stdin, Reject: in.Reject, Warn: in.Warn}
	t, err := declared.Ingest(in.ctx, in.repo, in.graph, paths, o)
	in.count(t)
	return err
}
