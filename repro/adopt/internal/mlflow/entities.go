package mlflow

import (
	"bytes"
	"cmp"
	"context"
	"iter"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"lineal/repro"
)

// A source is a tracking server or an mlruns folder. Its entities have the names that the
// server's JSON and the folder's YAML share.
type source interface {
	experiments(ctx context.Context) iter.Seq2[*experiment, error]
	runs(ctx context.Context, e *experiment) iter.Seq2[*run, error]
	models(ctx context.Context, e *experiment) iter.Seq2[*model, error]
	registry(ctx context.Context) iter.Seq2[*registered, error]
	// modelInputs fills in those of a run, if its list left them out.
	modelInputs(ctx context.Context, r *run) error
	// history returns every value of one metric.
	history(ctx context.Context, r *run, metric string) ([]point, error)
	// artifacts lists those that are not in S3.
	artifacts(ctx context.Context, o *owner) ([]artifact, error)
}

type experiment struct {
	ID   string `json:"experiment_id" yaml:"experiment_id"`
	Name string `json:"name"`
	// dir is its place in an mlruns folder.
	dir string
}

type run struct {
	Info struct {
		ID          string `json:"run_id" yaml:"run_id"`
		UUID        string `json:"run_uuid" yaml:"run_uuid"`
		Name        string `json:"run_name" yaml:"run_name"`
		User        string `json:"user_id" yaml:"user_id"`
		Status      string `json:"status"`
		Start       number `json:"start_time" yaml:"start_time"`
		End         number `json:"end_time" yaml:"end_time"`
		ArtifactURI string `json:"artifact_uri" yaml:"artifact_uri"`
		Stage       string `json:"lifecycle_stage" yaml:"lifecycle_stage"`
	} `json:"info"`
	Data struct {
		Metrics      []point
		Params, Tags pairs
	} `json:"data"`
	Inputs struct {
		Datasets []datasetInput `json:"dataset_inputs"`
		Models   []modelInput   `json:"model_inputs"`
	} `json:"inputs"`

	experiment *experiment
	dir        string
	// unread says why its model inputs are not known, if they are not.
	unread error
}

func (r *run) id() string { return cmp.Or(r.Info.ID, r.Info.UUID) }

type datasetInput struct {
	Tags    pairs
	Dataset struct {
		Name, Digest, Source string
		SourceType           string `json:"source_type" yaml:"source_type"`
	}
}

type modelInput struct {
	ID string `json:"model_id"`
}

// A model is one that MLflow 3 logged, apart from the artifacts of its run.
type model struct {
	Info struct {
		ID          string `json:"model_id" yaml:"model_id"`
		Name        string `json:"name"`
		Run         string `json:"source_run_id" yaml:"source_run_id"`
		Status      string `json:"status"`
		Created     number `json:"creation_timestamp_ms" yaml:"creation_timestamp"`
		ArtifactURI string `json:"artifact_uri" yaml:"artifact_location"`
		Stage       string `json:"-" yaml:"lifecycle_stage"`
	} `json:"info"`
	Data struct{ Params pairs } `json:"data"`

	experiment *experiment
	dir        string
}

// A registered model has its versions in order.
type registered struct {
	Name     string
	Aliases  []alias
	versions []*modelVersion
}

type alias struct {
	Alias   string
	Version number
}

type modelVersion struct {
	Name        string `json:"name"`
	Version     number `json:"version"`
	Created     number `json:"creation_timestamp" yaml:"creation_timestamp"`
	User        string `json:"user_id" yaml:"user_id"`
	Stage       string `json:"current_stage" yaml:"current_stage"`
	Description string `json:"description"`
	Source      string `json:"source"`
	Run         string `json:"run_id" yaml:"run_id"`
	Tags        pairs  `json:"tags" yaml:"-"`
}

type pair struct{ Key, Value string }

type pairs []pair

func (all pairs) named() map[string]string {
	named := map[string]string{}
	for _, p := range all {
		named[p.Key] = p.Value
	}
	return named
}

// A number is an integer that a server may send as text.
type number int64

func (n *number) UnmarshalJSON(data []byte) (err error) {
	if text := string(bytes.Trim(data, `"`)); text != "null" && text != "" {
		*(*int64)(n), err = strconv.ParseInt(text, 10, 64)
	}
	return err
}

// UnmarshalText is for YAML.
func (n *number) UnmarshalText(text []byte) error { return n.UnmarshalJSON(text) }

func (n number) String() string { return strconv.FormatInt(int64(n), 10) }

func (n number) time() time.Time { return time.UnixMilli(int64(n)).UTC() }

// A point is one value of a metric.
type point struct {
	Key             string
	Value           float
	Timestamp, Step number
}

// compare puts last the point that MLflow shows for a metric.
func (p point) compare(other point) int {
	return cmp.Or(cmp.Compare(p.Step, other.Step), cmp.Compare(p.Timestamp, other.Timestamp), cmp.Compare(p.Value, other.Value))
}

// A float is a number that is sent as text if it is not finite.
type float float64

func (f *float) UnmarshalJSON(data []byte) (err error) {
	*(*float64)(f), err = strconv.ParseFloat(string(bytes.Trim(data, `"`)), 64)
	return err
}

func (f float) metric() repro.Metric {
	if math.IsInf(float64(f), 0) {
		return repro.Metric(strings.TrimPrefix(strconv.FormatFloat(float64(f), 'g', -1, 64), "+") + "inity")
	}
	return repro.Metric(strconv.FormatFloat(float64(f), 'g', -1, 64))
}

func sortVersions(versions []*modelVersion) {
	slices.SortFunc(versions, func(a, b *modelVersion) int { return cmp.Compare(a.Version, b.Version) })
}
