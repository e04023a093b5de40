package main

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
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
	f.page, f.bundle, f.WithData = c.String("html"), c.String("bundle"), c.Bool("with-data")
	switch {
	case c.IsSet("html") && f.page == "" || c.IsSet("bundle") && f.bundle == "" || f.page == "-" || f.bundle == "-":
		return f, usageError("--html and --bundle each take the name of a file")
	case f.bundle == "" && (c.IsSet("sign") || f.WithData):
		return f, usageError("--sign and --with-data are for --bundle FILE")
	case f.bundle != "" && c.String("sign") == "":
		return f, usageError("--bundle needs --sign KEY; ssh-keygen -t ed25519 -f KEY makes one")
	case f.page+f.bundle != "" && c.IsSet("row"):
		return f, usageError("--html and --bundle are for a model, a version, a run or a prediction, and take no --row")
	case f.page != "" && filepath.Clean(f.page) == filepath.Clean(f.bundle):
		return f, usageError("--html and --bundle name the same file")
	}
	if err := errors.Join(mayReplace(f.page, page.Magic, "page"), mayReplace(f.bundle, bundle.Magic, "bundle")); err != nil || f.bundle == "" {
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

// mayReplace keeps a mistyped command from destroying a model or a key. It allows only a new or
// empty file, or one of the same kind.
func mayReplace(path, magic, kind string) error {
	info, err := os.Stat(path)
	if path == "" || errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	start := make([]byte, min(int64(len(magic)), info.Size()))
	if info.Mode().IsRegular() {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		if _, err := io.ReadFull(file, start); err == nil && (len(start) == 0 || string(start) == magic) {
			return nil
		}
	}
	return fmt.Errorf("%s is there already, and is no audit %s; name another file", path, kind)
}

func (a *app) writeAuditFiles(f auditFiles, repo *snapshot.Repository, r *audit.Report) error {
	if f.page != "" {
		if err := writeWhole(f.page, func(file *os.File) error { return page.Write(file, r, repo.Options().Now()) }); err != nil {
			return err
		}
		a.notices.Line("wrote %s", f.page)
	}
	if f.bundle == "" {
		return nil
	}
	var statement *bundle.Statement
	f.Warn = func(text string) { a.warn(text) }
	err := writeWhole(f.bundle, func(file *os.File) (err error) {
		statement, err = bundle.Write(a.ctx, file, repo, r, f.Options)
		return err
	})
	if err == nil {
		a.notices.Line("wrote %s, signed by %s", f.bundle, f.Key.Fingerprint)
		a.warnOfLacks(statement)
	}
	return err
}

// writeWhole leaves at a path either all that write gives, or what was there.
func writeWhole(path string, write func(*os.File) error) error {
	file, err := os.OpenFile(filepath.Join(filepath.Dir(path), ".lineal-audit-"+rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	defer os.Remove(file.Name())
	if err = write(file); err == nil {
		err = file.Sync()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}
