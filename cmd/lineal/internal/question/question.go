// Package question reads a question about the graph, in the same way for the command line
// and for HTTP. Start at [Parse] and [Asker].
package question

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"lineal/lineage"
	"lineal/lineage/predictions"
	"lineal/snapshot"
)

// An Invalid error is a parameter with a wrong value.
type Invalid struct{ Name, Takes, Value string }

func (e *Invalid) Error() string {
	return fmt.Sprintf("%s takes %s, not %.80q", e.Name, e.Takes, e.Value)
}

// A reader keeps the first fault among the parameters that it has read.
type reader struct {
	url.Values
	err error
}

func (r *reader) refuse(name, takes, value string) {
	r.err = cmp.Or(r.err, error(&Invalid{name, takes, value}))
}

func (r *reader) count(name string, usual int) int {
	if !r.Has(name) {
		return usual
	}
	n, err := strconv.Atoi(r.Get(name))
	if err != nil || n < 0 {
		r.refuse(name, "a count that cannot be negative", r.Get(name))
	}
	return n
}

func (r *reader) flag(name string) bool {
	set, err := strconv.ParseBool(cmp.Or(r.Get(name), "true"))
	if err != nil {
		r.refuse(name, "true or false", r.Get(name))
	}
	return set && r.Has(name)
}

func (r *reader) time(name string) time.Time {
	t, ok := snapshot.ParseTime(r.Get(name))
	if !r.Has(name) {
		return time.Time{}
	} else if !ok {
		r.refuse(name, "a date such as 2026-11-01, or a time such as 2026-11-01T09:30:00Z", r.Get(name))
	}
	return t
}

func (r *reader) some(name string, among []string) (chosen []string) {
	for _, list := range r.Values[name] {
		for item := range strings.SplitSeq(list, ",") {
			if chosen = append(chosen, item); !slices.Contains(among, item) {
				r.refuse(name, "one of "+strings.Join(among, ", "), item)
			}
		}
	}
	return chosen
}

// The limits that hold unless one is given.
const (
	WalkLimit = 1000
	ListLimit = 50
)

// Parse reads the parameters that are named as the flags of trace are.
func Parse(values url.Values, limit int) (lineage.Query, error) {
	r := &reader{Values: values}
	q := lineage.Query{
		Depth: r.count("depth", 0), Limit: r.count("limit", limit), Kinds: r.some("kind", lineage.Kinds()), At: r.time("at"), Since: r.time("since"),
		Count: r.flag("count"), Column: r.Get("column"), Env: r.Get("env"), Assets: r.flag("assets"),
	}
	if len(r.Get("since")) == len(time.DateOnly) {
		q.Since = q.Since.Truncate(24 * time.Hour) // the whole of that day is meant
	}
	if !q.At.IsZero() && q.Since.After(q.At) {
		r.refuse("since", "a time no later than "+r.Get("at")+", which the question is as of", r.Get("since"))
	}
	return q, r.err
}

// A Page is a part of a list.
type Page struct{ Offset, Limit int }

// ParsePage reads offset and limit. The limit is never 0 or above most.
func ParsePage(values url.Values, usual, most int) (Page, error) {
	r := &reader{Values: values}
	p := Page{min(r.count("offset", 0), 1<<30), min(cmp.Or(r.count("limit", usual), most), most)}
	return p, r.err
}

// Flag reads a parameter that is true or false.
func Flag(values url.Values, name string) (bool, error) {
	r := &reader{Values: values}
	set := r.flag(name)
	return set, r.err
}

// ParseCheck reads those of check.
func ParseCheck(values url.Values) (lineage.CheckOptions, error) {
	r := &reader{Values: values}
	opts := lineage.CheckOptions{Limit: r.count("limit", ListLimit)}
	for _, rule := range r.some("rule", RuleNames()) {
		opts.Rules = append(opts.Rules, lineage.Rule(rule))
	}
	if r.Has("stale") {
		var ok bool
		if opts.Stale, ok = lineage.ParseSpan(r.Get("stale")); !ok || opts.Stale == 0 {
			r.refuse("stale", "a length of time such as 12h, 30d or 8w", r.Get("stale"))
		}
	}
	return opts, r.err
}

// RuleNames returns those that check takes.
func RuleNames() (names []string) {
	for _, rule := range lineage.Rules() {
		names = append(names, string(rule))
	}
	return append(names, string(predictions.Rule))
}
