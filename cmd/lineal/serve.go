package main

import (
	"log/slog"
	"os"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/server"
)

func serveCommand() *command {
	return &command{
		name: "serve", summary: "serve the web page, the API and the OpenLineage endpoint",
		details: `Open the address in a browser to explore the graph, datasets, runs and audits.
An event is acknowledged once it is durable in the workspace or the remote. LINEAL_TOKEN
holds a token that may write, and LINEAL_READ_TOKEN one that may only read; an address that
is not loopback needs one of them. GET /api/v1/openapi.yaml describes the routes. It logs
JSON to standard error, and stops on an interrupt or SIGTERM.`,
		example: "lineal serve --remote s3://bucket/project",
		flags: []cli.Flag{
			&cli.StringFlag{Name: "addr", Value: "127.0.0.1:7600", Usage: "listen on `HOST:PORT` (default: 127.0.0.1:7600); port 0 picks a free one"},
			repeated("host", "", "answer to the `NAME`, as behind a proxy (default: loopback's names, or any on another address)"),
			&cli.StringFlag{Name: "tls-cert", Usage: "serve HTTPS with the PEM certificates in `FILE`"},
			&cli.StringFlag{Name: "tls-key", Usage: "the certificate's key is in `FILE`"},
			&cli.StringFlag{Name: "queue", Value: "64MiB", Usage: "answer 429 while `SIZE` of events wait to be stored (default: 64MiB)"},
			remoteFlag(),
		},
		run: (*app).serve,
	}
}

func (a *app) serve(c *cli.Context) error {
	queue, err := sizeIn(c, "queue")
	if err != nil {
		return err
	} else if queue < 1<<20 {
		return usageError("--queue takes a size of 1MiB or more, not %q", c.String("queue"))
	}
	config := server.Config{
		Addr: c.String("addr"), Hosts: c.StringSlice("host"), Cert: c.String("tls-cert"), Key: c.String("tls-key"), Queue: queue,
		Token: os.Getenv("LINEAL_TOKEN"), RowSecret: os.Getenv(rowSecret), ReadToken: os.Getenv("LINEAL_READ_TOKEN"), Log: slog.New(slog.NewJSONHandler(os.Stderr, nil)),
	}
	if err := config.Check(); err != nil {
		return usageError("%v", err)
	}
	asker, err := a.asker(c)
	if err != nil {
		return err
	}
	s, err := server.Listen(a.ctx, asker.Repo, config)
	if err != nil {
		return err
	}
	a.childStarted.Store(true) // so that a signal leaves it time to finish its requests
	if err := a.answer(object{"url": s.URL}, func() { a.out.Line("serving %s at %s", asker.Repo, s.URL) }); err != nil {
		return err
	}
	a.out.Flush()
	return s.Serve(a.ctx)
}
