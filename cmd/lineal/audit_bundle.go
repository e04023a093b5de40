package main

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/term"
	"lineal/repro"
	"lineal/repro/audit"
	"lineal/repro/audit/bundle"
	"lineal/snapshot"
)

func publicKeyFlag() cli.Flag {
	return &cli.StringFlag{Name: "key", Usage: "the file `PUB` with the public key of a bundle's signer, or with several"}
}

// openBundle checks the parts and the records, and the signature if --key is set.
func (a *app) openBundle(c *cli.Context, path string) (b *bundle.Bundle, err error) {
	var keys []bundle.PublicKey
	if c.IsSet("remote") {
		return nil, usageError("a bundle is read by itself, and takes no --remote")
	} else if c.IsSet("key") {
		if keys, err = bundle.ReadPublicKeys(c.String("key")); err != nil {
			return nil, err
		}
	}
	if b, err = bundle.Open(a.ctx, path, keys, a.options()); err != nil {
		return nil, err
	}
	a.closers = append(a.closers, b.Close)
	return b, nil
}

func (a *app) verifyBundle(c *cli.Context) error {
	path := c.String("bundle")
	switch {
	case path == "":
		return usageError("--bundle takes the name of a file")
	case c.IsSet("repair"):
		return usageError("a bundle cannot be repaired, so --bundle takes no --repair")
	case c.String("key") == "":
		return usageError("--bundle needs the signer's public key, as --key PUB")
	}
	var model *bundle.Resource
	b, err := a.openBundle(c, path)
	if err == nil && c.Args().Present() {
		model, err = b.CheckFile(a.ctx, c.Args().First())
	}
	if failed, ok := errors.AsType[*bundle.FaultError](err); ok {
		return cmp.Or[error](a.answer(object{"bundle": path, "passed": false, "sound": false, "faults": failed.Faults, "gate": nil}, func() {
			for _, text := range failed.Faults {
				a.out.Line("%s %s", a.out.Paint(term.Red, "fault:"), text)
			}
			a.out.Line("%s %s", path, a.out.Paint(term.Red, "fails verification"))
		}), exitStatus(exitNo))
	} else if err != nil {
		return err
	}
	gate := b.Predicate.Gate
	passed := gate == nil || gate.Passed
	doc := object{"bundle": path, "passed": passed, "sound": true, "faults": []string{}, "gate": gate, "signer": b.Signer, "model": model, "statement": b.Statement}
	if err := a.answer(doc, func() { a.printBundle(path, b, c.Args().First(), model) }); err != nil || passed {
		return err
	}
	return exitStatus(exitNo)
}

func (a *app) printBundle(path string, b *bundle.Bundle, name string, model *bundle.Resource) {
	p, f := b.Predicate, facts{w: a.out}
	f.add("signer", b.Signer)
	f.add("signed", when(p.Signed)+", by the signer's clock")
	f.add("subject", p.Answer.Subject)
	if model != nil {
		f.add("model", fmt.Sprintf("%s has the bytes of %s", name, model.Name))
	}
	asText := func(text string) any { return text }
	f.add("it says", append([]any{p.Answer.Made, p.Answer.Replay}, each(p.Predictions, asText)...)...)
	if p.Answer.ModelOnly {
		f.add("unchecked", "the log is not in the bundle, so the prediction and its rows are only the signer's word")
	}
	var gaps []any
	for _, kind := range audit.GapKinds() {
		if p.Gaps[kind] > 0 {
			gaps = append(gaps, fmt.Sprintf("%s: %d", kind, p.Gaps[kind]))
		}
	}
	if gaps == nil {
		gaps = []any{"none recorded"}
	}
	f.add("gaps", gaps...)
	f.add("data", map[bool]string{true: "included", false: "none; only names, sizes and hashes, and the report's profiles and rows"}[p.WithData])
	f.add("lacks", each(p.Lacks, asText)...)
	f.add(leftOutLabel(p.WithData), each(p.LeftOut, asText)...)
	f.add("beware", each(p.Warnings, asText)...)
	state := a.out.Paint(term.Green, "sound")
	if p.Gate == nil {
		f.add("gate", "none was signed")
	} else if !p.Gate.Passed {
		state = term.Sprintf("as it was signed, but %s", a.out.Paint(term.Red, "its gate FAILED"))
	}
	a.out.Line("%s is %s: checked its signature and its %s", path, state, count(len(p.Parts), "part"))
	if a.out.Table(f.table); p.Gate != nil {
		a.printGate(p.Gate)
	}
	if model == nil {
		a.hint("to check a model's bytes too, name its file; tar -xf %s report.html gives the report", term.Quote(path))
	}
}

// leftOutLabel tells the files that no run needs from the rest, which a bundle without data lacks too.
func leftOutLabel(withData bool) string {
	if withData {
		return "left out"
	}
	return "also named"
}

// bundledRun returns the run to replay of the bundle that repro was given.
func (a *app) bundledRun(c *cli.Context) (*snapshot.Repository, *repro.Run, error) {
	b, err := a.openBundle(c, c.Args().First())
	if _, failed := errors.AsType[*bundle.FaultError](err); failed {
		return nil, nil, errors.Join(err, exitStatus(exitNo))
	} else if err != nil {
		return nil, nil, err
	}
	if a.warnOfLacks(&b.Statement); b.Signer == "" {
		a.warn("who signed the bundle was not checked; give the signer's public key as --key PUB")
	}
	r, err := b.Run(a.ctx)
	return b.Repo, r, err
}

func (a *app) warnOfLacks(s *bundle.Statement) {
	for _, text := range s.Predicate.Lacks {
		a.warn("the bundle cannot supply all that a replay needs: " + text)
	}
}
