package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/urfave/cli/v2"
	xterm "golang.org/x/term"

	"lineal/cmd/lineal/internal/term"
	"lineal/repro/audit"
	"lineal/repro/audit/bundle"
	"lineal/repro/audit/page"
	"lineal/snapshot"
)

const passphraseVariable = "LINEAL_KEY_PASSPHRASE"

var errNoPassphrase = errors.New("the key has a passphrase, and there is no terminal to ask on")

// auditFiles are those that an audit is to write.
type auditFiles struct {
	page, bundle string
	bundle.Options
}

// auditFilesOf refuses what it can before any long work.
func (a *app) auditFilesOf(c *cli.Context) (f auditFiles, err error) {
	f.page, f.bundle, f.WithData, f.AllowErased = c.String("html"), c.String("bundle"), c.Bool("with-data"), c.Bool("allow-erased")
	switch {
	case c.IsSet("html") && f.page == "" || c.IsSet("bundle") && f.bundle == "" || f.page == "-" || f.bundle == "-":
		return f, usageError("--html and --bundle each take the name of a file")
	case f.bundle == "" && (c.IsSet("sign") || f.WithData):
		return f, usageError("--sign and --with-data are for --bundle FILE")
	case f.AllowErased && !f.WithData:
		return f, usageError("--allow-erased is for --with-data")
	case f.bundle != "" && c.String("sign") == "":
		return f, usageError("--bundle needs --sign KEY; ssh-keygen -t ed25519 -f KEY makes one")
	case f.page+f.bundle != "" && c.IsSet("row"):
		return f, usageError("--html and --bundle are for a model, a version, a run or a prediction, and take no --row")
	case f.page != "" && filepath.Clean(f.page) == filepath.Clean(f.bundle):
		return f, usageError("--html and --bundle name the same file")
	}
	if err := errors.Join(page.CheckPath(f.page), bundle.CheckPath(f.bundle)); err != nil || f.bundle == "" {
		return f, err
	}
	f.Key, err = bundle.ReadPrivateKey(c.String("sign"), func() ([]byte, error) {
		if passphrase := os.Getenv(passphraseVariable); passphrase != "" {
			return []byte(passphrase), nil
		} else if !atTerminal() {
			return nil, errNoPassphrase
		}
		fmt.Fprintf(os.Stderr, "passphrase of %s: ", term.Escape(c.String("sign")))
		defer fmt.Fprintln(os.Stderr)
		return xterm.ReadPassword(int(os.Stdin.Fd()))
	})
	return f, err
}

// writeAuditFiles writes the bundle first, since that may be refused, and adds to the report.
func (a *app) writeAuditFiles(f auditFiles, repo *snapshot.Repository, r *audit.Report) error {
	if f.bundle != "" {
		s, err := bundle.WriteFile(a.ctx, f.bundle, repo, r, f.Options)
		if errors.Is(err, bundle.ErrErasedRow) {
			return fmt.Errorf("%w; take it from each with lineal erase TABLE --row KEY, or leave out --with-data, or send it anyway with --allow-erased", err)
		} else if err != nil {
			return err
		}
		a.notices.Line("wrote %s, signed by %s", f.bundle, f.Key.Fingerprint)
		for _, text := range s.Predicate.LeftOut {
			a.notices.Line("%s: %s", leftOutLabel(f.WithData), text)
		}
		for _, text := range s.Predicate.Warnings {
			a.warn(text)
		}
		a.warnOfLacks(s)
	}
	if f.page == "" {
		return nil
	}
	err := page.WriteFile(f.page, r, repo.Options().Now())
	if err == nil {
		a.notices.Line("wrote %s", f.page)
	}
	return err
}
