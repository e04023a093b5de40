package main

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"runtime/debug"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/question"
	"lineal/lineage"
)

// These are what the commands on the graph share.

func namespaceFlag() cli.Flag {
	return &cli.StringFlag{Name: "namespace", Usage: "the `NS` of an outside asset or job, if its name is not unique"}
}

func atFlag() cli.Flag {
	return &cli.StringFlag{Name: "at", Usage: "answer as of a `TIME` or a date, in UTC unless it has a zone"}
}

func envFlag() cli.Flag {
	return &cli.StringFlag{Name: "env", Usage: "leave out what is stated to be in another environment than `ENV`"}
}

func kindFlag() cli.Flag {
	return someOf("kind", "list only nodes of a `KIND`: %s", lineage.Kinds()...)
}

// scopeFlags are those that path shares with trace.
func scopeFlags() []cli.Flag {
	return []cli.Flag{
		namespaceFlag(),
		&cli.StringFlag{Name: "column", Usage: "follow the column `COL`"},
		&cli.BoolFlag{Name: "assets", Usage: "fold versions and runs into their assets and jobs"},
		atFlag(),
		&cli.StringFlag{Name: "since", Usage: "follow all that ran from a `TIME` on, with edges that are no longer current"},
		envFlag(),
		&cli.IntFlag{Name: "depth", Usage: "go at most `N` hops from dataset to dataset"},
		oneOf("format", "draw it as a `FORMAT`: %s", "tree", "dot", "mermaid"),
	}
}

func walkFlags() []cli.Flag {
	return append(append(scopeFlags(), startFlags()...), limitFlag("nodes", question.WalkLimit), kindFlag(), &cli.BoolFlag{Name: "count", Usage: "give only the totals by kind"}, remoteFlag())
}

// parameters returns the flags that are set, as HTTP would give them.
func (a *app) parameters(c *cli.Context) url.Values {
	values := url.Values{}
	for _, f := range a.command.flags {
		name := f.Names()[0]
		if _, isList := plain(f).(*cli.StringSliceFlag); c.IsSet(name) && isList {
			values[name] = c.StringSlice(name)
		} else if c.IsSet(name) {
			values.Set(name, fmt.Sprint(c.Value(name)))
		}
	}
	return values
}

// asFlag makes a wrong parameter a wrong flag.
func asFlag(err error) error {
	if invalid, ok := errors.AsType[*question.Invalid](err); ok {
		return usageError("--%v", invalid)
	}
	return err
}

// graphMemoryGoal takes the place of memoryGoal, since any use of the platform's graph
// may have to index it.
const graphMemoryGoal = 700 << 20

func (a *app) asker(c *cli.Context) (question.Asker, error) {
	repo, err := a.repository(c)
	if err != nil {
		return question.Asker{}, err
	}
	if os.Getenv("GOMEMLIMIT") == "" && os.Getenv("GOGC") == "" {
		debug.SetMemoryLimit(graphMemoryGoal)
	}
	return question.Asker{Repo: repo, Graph: lineage.Open(repo), Disk: true, RowSecret: os.Getenv(rowSecret)}, nil
}

// ask reads the flags that bound a question, and opens the graph.
func (a *app) ask(c *cli.Context, limit int) (question.Asker, lineage.Query, error) {
	q, err := question.Parse(a.parameters(c), limit)
	if err != nil {
		return question.Asker{}, q, asFlag(err)
	}
	asker, err := a.asker(c)
	return asker, q, err
}

func nameIn(c *cli.Context) lineage.Name {
	return lineage.Name{Namespace: c.String("namespace"), Name: c.Args().First()}
}
