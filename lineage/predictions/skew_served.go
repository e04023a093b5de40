package predictions

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"lineal/lineage"
	"lineal/snapshot"
	"lineal/snapshot/table"
)

// maxFeatures bounds the names of one model's features.
const maxFeatures = 20_000

// A copier writes the features of one model's predictions as JSON Lines.
type copier struct {
	*Skew
	to     *json.Encoder
	models []lineage.Match
	since  time.Time
	// logged has the names of the features, with those from before the period.
	logged               map[string]bool
	featureless, untimed int
}

// copyFeatures returns the names of the features. Of the batches that end before the period
// it reads only the first, to learn which features used to be logged.
func (l Log) copyFeatures(ctx context.Context, to io.Writer, models []lineage.Match, since time.Time, s *Skew) (map[string]bool, error) {
	all, err := l.batches(ctx)
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewWriter(to)
	c := &copier{Skew: s, to: json.NewEncoder(buffered), models: models, since: since, logged: map[string]bool{}}
	c.to.SetEscapeHTML(false)
	gone, looked := 0, false
	for _, b := range all {
		early := b.Last.Before(since) && !b.First.IsZero()
		if early && looked || !slices.ContainsFunc(models, func(m lineage.Match) bool { return m.ID == b.Inputs[0] }) {
			continue
		}
		v, err := l.Repo.Version(ctx, b.Version)
		if err == nil {
			err = l.read(ctx, v, c.take)
		}
		switch removed := errors.Is(err, snapshot.ErrExpired) || errors.Is(err, snapshot.ErrErased); {
		case err == nil:
			looked = looked || early
		case !removed:
			return nil, err
		case !early:
			gone += b.Count
		}
	}
	c.leftOut(gone, "were expired or erased")
	c.leftOut(c.untimed, "have no time")
	c.leftOut(c.featureless, `have no object of "features"`)
	if s.Predictions == 0 {
		err := fmt.Errorf("%w for %s", ErrNotServed, s.Model)
		if !since.IsZero() {
			err = fmt.Errorf("%w since %s", err, since.Format(time.RFC3339))
		}
		return nil, fmt.Errorf("%w%s", err, strings.Join(slices.Insert(s.Notes, 0, ""), "; "))
	} else if s.Assumed > 0 {
		s.note("the model is only assumed for %d of the %d predictions, whose ref could have meant another version", s.Assumed, s.Predictions)
	}
	return c.logged, buffered.Flush()
}

func (c *copier) leftOut(count int, why string) {
	if count > 0 {
		c.note("predictions that %s were left out (%d)", why, count)
	}
}

// take is given a row of a batch.
func (c *copier) take(row table.Row) error {
	var model Bound
	var line, features map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(row.Value(1).Text, &model), json.Unmarshal(row.Value(3).Text, &line)); err != nil {
		return err
	}
	// One folder may hold several models.
	if !slices.ContainsFunc(c.models, func(m lineage.Match) bool { return m.ID == model.Version && overlap(m.Path, model.Path) }) {
		return nil
	}
	_ = json.Unmarshal(line["features"], &features) // what is no object has no names
	for name := range features {
		if c.logged[name] = true; len(c.logged) > maxFeatures {
			return fmt.Errorf("more than %d different features are logged for %s; log a vector as one list", maxFeatures, c.Model)
		}
	}
	switch at, timed := snapshot.ParseTime(textOf(line["time"])); {
	case !c.since.IsZero() && !timed:
		c.untimed++
	case timed && at.Before(c.since):
	case len(features) == 0:
		c.featureless++
	default:
		if c.Predictions++; model.Assumed {
			c.Assumed++
		}
		return c.to.Encode(features)
	}
	return nil
}

// overlap reports whether one of two paths in a version is, or holds, the other.
func overlap(a, b string) bool {
	return a == "" || b == "" || strings.HasPrefix(a+"/", b+"/") || strings.HasPrefix(b+"/", a+"/")
}
