package repro

import (
	"fmt"
	"unicode/utf8"

	"lineal/repro/internal/channel"
	"lineal/repro/internal/metrics"
	"lineal/repro/internal/redact"
	"lineal/repro/internal/refs"
	"lineal/repro/internal/slash"
)

// A Pin is what a name meant to a running program, from some moment on.
type Pin = refs.Pin

// A Client is what the Python client adds to a manifest.
type Client struct {
	// Block is set if the run is a block of the program, and not the whole command.
	Block *Block `json:"block,omitempty"`
	// Refs are the names that the program read through the client, and Files the datasets
	// that it asked for on disk, since it started.
	Refs  []Pin `json:"refs,omitempty"`
	Files []Pin `json:"files,omitempty"`
	// Params and Metrics are those that it logged.
	Params  map[string]string `json:"params,omitempty"`
	Metrics map[string]Metric `json:"metrics,omitempty"`
}

// A Block says where in its program a run is.
type Block struct {
	// Number counts the runs of the job that began in the Cell, which is 0 in a script. It is
	// 0 for a run on another thread or in a worker, since those come in any order.
	Cell   int `json:"cell,omitempty"`
	Number int `json:"number,omitempty"`
	// Notebook is the path in the code of the cells, and Secrets what those need.
	Notebook string   `json:"notebook,omitempty"`
	Secrets  []string `json:"secrets,omitempty"`
	// NoCode is set if the program was typed or piped in.
	NoCode bool `json:"no_code,omitempty"`
}

// block returns nil for a run that is a whole command.
func (m *Manifest) block() *Block {
	if m.Client == nil {
		return nil
	}
	return m.Client.Block
}

// A blockCounter numbers blocks in the same way when they are recorded and replayed.
type blockCounter map[string]int

func (c blockCounter) next(begin *channel.Request) Block {
	if begin.Program.Worker || begin.Program.Thread {
		return Block{}
	}
	key := fmt.Sprint(begin.At[0], " ", begin.Name)
	c[key]++
	return Block{Cell: begin.At[0], Number: c[key]}
}

const maxLogged, maxLoggedName, maxLoggedValue = 10_000, 1 << 10, 64 << 10

// log takes in a parameter or a metric.
func (c *Client) log(q *channel.Request, secrets *redact.Secrets) error {
	_, isParam := c.Params[q.Name]
	_, isMetric := c.Metrics[q.Name]
	switch {
	case q.Name == "" || len(q.Name) > maxLoggedName || !slash.IsPlain(q.Name):
		return fmt.Errorf("%.50q cannot name a %s: use up to %d bytes of text", q.Name, q.Op, maxLoggedName)
	case len(q.Value) > maxLoggedValue || !utf8.ValidString(q.Value):
		return fmt.Errorf("the %s %s is above the limit of %d KiB; write it to an output", q.Op, q.Name, maxLoggedValue>>10)
	case !isParam && !isMetric && len(c.Params)+len(c.Metrics) >= maxLogged:
		return fmt.Errorf("a run may log %d parameters and metrics; write a series to an output", maxLogged)
	case q.Op == "param":
		c.Params = with(c.Params, q.Name, secrets.Mask(q.Value, q.Name))
		return nil
	}
	value, ok := metrics.Parse(q.Value)
	if !ok {
		return fmt.Errorf("the metric %s must be a number", q.Name)
	}
	c.Metrics = with(c.Metrics, q.Name, value)
	return nil
}

func with[V any](m map[string]V, key string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[key] = value
	return m
}
