package predictions

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"lineal/lineage"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// SkewOptions say what [Log.Skew] compares. All may be left out.
type SkewOptions struct {
	// Table is the training table, or nil for the one input of the model that has its
	// features. A bare name stands for the version that the model was made from.
	Table *snapshot.Target
	// Reading says how that table is written.
	Reading table.Options
	// Since leaves out earlier predictions, and those with no time.
	Since time.Time
	// Labels are what the model predicts. With any, each other column is taken to be a
	// feature, unless it is an id or among Ignored.
	Labels, Ignored []string
	// Threshold is the least shift that counts.
	Threshold float64
}

// A Skew is how the features that a model was served differ from those that it was trained on.
type Skew struct {
	// Verdict is Skewed, Same, or Unjudged if no feature's values could be compared.
	Verdict Verdict `json:"verdict"`
	// Model and Table are refs, and the versions their ids.
	Model        string      `json:"model"`
	ModelVersion snapshot.ID `json:"model_version"`
	Table        string      `json:"table"`
	TableVersion snapshot.ID `json:"table_version"`
	Rows         int64       `json:"rows"`
	// Predictions counts those that were compared, and Assumed those of them whose ref
	// could have meant another model.
	Predictions int64 `json:"predictions"`
	Assumed     int64 `json:"assumed_count"`
	// Features has each column of the table, and then the features that it lacks.
	Features []Feature `json:"features"`
	// Notes are the reasons to doubt the verdict.
	Notes []string `json:"notes"`
}

func (s *Skew) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// The errors of [Log.Skew].
var (
	ErrNotServed = errors.New("no features are logged")
	ErrNoTable   = errors.New("the training table is not known")
)

// falseAlarms is how often chance alone may make a verdict of Skewed.
const falseAlarms = 0.001

// Skew compares the features logged for a model with its training table. The model may be
// several versions with the same bytes. The features pass through a scratch file.
func (l Log) Skew(ctx context.Context, model *lineage.Subject, o SkewOptions) (*Skew, error) {
	models := slices.DeleteFunc(slices.Clone(model.Matches), func(m lineage.Match) bool { return m.Version == nil })
	if len(models) == 0 {
		return nil, fmt.Errorf("%w model: that names a run or an outside asset, and no version of a model", snapshot.ErrUnknown)
	}
	s := &Skew{Model: (&snapshot.Target{Version: models[0].Version, Path: models[0].Path}).String(), ModelVersion: models[0].ID, Notes: []string{}}
	scratch, err := l.Repo.Scratch()
	if err != nil {
		return nil, err
	}
	defer os.Remove(scratch.Name())
	logged, err := l.copyFeatures(ctx, scratch, models, o.Since, s)
	if err = cmp.Or(err, scratch.Close()); err != nil {
		return nil, err
	}
	target, trained, err := l.trainingTable(ctx, model, logged, o, s)
	if err != nil {
		return nil, err
	}
	file, err := snapshot.SourceAt(scratch.Name(), "")
	if err != nil {
		return nil, err
	}
	served, err := table.Open(ctx, table.OnDisk(file, ""), table.Options{Format: "jsonl", Encoding: "utf-8"})
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Concat(o.Labels, o.Ignored) {
		if !logged[name] && !slices.Contains(trained.Columns(), name) {
			return nil, fmt.Errorf("%s %w %q, and no feature is so named", target, table.ErrNoColumn, name)
		}
	}
	var drifts []table.Drift
	if s.Rows, drifts, err = table.Drifts(ctx, trained, served, falseAlarms/2); err != nil {
		return nil, err
	} else if s.Rows == 0 {
		return nil, fmt.Errorf("%w: %s has no rows", ErrNoTable, target)
	}
	s.Table, s.TableVersion = target.String(), target.Version.ID
	judge{s, o, logged, table.Stored(l.Repo, target).Key(ctx), len(drifts)}.all(drifts)
	return s, nil
}
