package snapshot

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"lineal/snapshot/internal/disk"
)

// A Remote is a store that a workspace knows by name.
type Remote struct {
	Name string `json:"name"`
	URL  string `json:"url"`
}

// defaultRemote is used when none is named, or else the first.
const defaultRemote = "origin"

type config struct {
	Remotes []Remote `json:"remotes"`
	// Joined has the ids that the repository had before it joined another.
	Joined []string `json:"joined,omitempty"`
}

func (w *Workspace) config() (c config, err error) {
	data, err := os.ReadFile(w.own("config"))
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err == nil {
		err = json.Unmarshal([]byte(strings.TrimPrefix(string(data), byteOrderMark)), &c)
	}
	if err != nil {
		return c, fmt.Errorf("read %s: %w; mend it, or delete it and add the remotes again", w.own("config"), err)
	}
	return c, nil
}

func (w *Workspace) configure(change func(*config) error) error {
	return w.exclusively(func() error {
		c, err := w.config()
		if err == nil {
			err = change(&c)
		}
		if err != nil {
			return err
		}
		data, _ := json.MarshalIndent(c, "", "  ")
		return disk.WriteFile(w.own("config"), append(data, '\n'))
	})
}

func (c config) find(name string) int {
	return slices.IndexFunc(c.Remotes, func(r Remote) bool { return r.Name == name })
}

// Remotes returns the workspace's remotes, the default one first.
func (w *Workspace) Remotes() ([]Remote, error) {
	c, err := w.config()
	if i := c.find(defaultRemote); i > 0 {
		return slices.Concat(c.Remotes[i:i+1], c.Remotes[:i], c.Remotes[i+1:]), err
	}
	return c.Remotes, err
}

// AddRemote gives a name to a folder or an s3:// URL. It does not use the network.
func (w *Workspace) AddRemote(ctx context.Context, name, location string) (Remote, error) {
	if CheckRefName(name) != nil || strings.ContainsAny(name, `/\`) {
		return Remote{}, fmt.Errorf("%q cannot name a remote: use a plain word, such as %s", name, defaultRemote)
	}
	remote := Remote{name, absolute(w.dir, location)}
	if _, err := w.opts.OpenStore(ctx, remote.URL); err != nil {
		return remote, err
	}
	if _, ok := within(w.own(), remote.URL); ok {
		return remote, fmt.Errorf("%s is in the workspace's own store; name another folder", remote.URL)
	}
	return remote, w.changeRemotes(func(c *config) error {
		if i := c.find(name); i < 0 {
			c.Remotes = append(c.Remotes, remote)
		} else if c.Remotes[i] != remote {
			return fmt.Errorf("the remote %s %w, at %s", name, ErrExists, c.Remotes[i].URL)
		}
		return nil
	})
}

// RemoveRemote forgets a remote, and leaves its store as it is.
func (w *Workspace) RemoveRemote(name string) error {
	return w.changeRemotes(func(c *config) error {
		i := c.find(name)
		if i < 0 {
			return fmt.Errorf("%w named %s", ErrNoRemote, name)
		}
		c.Remotes = slices.Delete(c.Remotes, i, i+1)
		return nil
	})
}

func (w *Workspace) changeRemotes(change func(*config) error) error {
	if err := w.configure(change); err != nil {
		return err
	}
	w.Pin()
	return w.useRemotes()
}

// locationOf returns where a remote is, given its name, its URL, or nothing for
// the default one.
func (w *Workspace) locationOf(remote string) (string, error) {
	remotes, err := w.Remotes()
	if err != nil {
		return "", err
	}
	for _, r := range remotes {
		if r.Name == remote || remote == "" {
			return r.URL, nil
		}
	}
	if remote == "" {
		return "", fmt.Errorf("the workspace has %w", ErrNoRemote)
	}
	// A mistyped name must not become a new folder.
	if _, err := os.Stat(filepath.Join(w.abs(remote), formatKey)); err != nil && !strings.ContainsAny(remote, `/\:`) {
		return "", fmt.Errorf("%w named %s", ErrNoRemote, remote)
	}
	return absolute(w.dir, remote), nil
}

// Remote opens a remote, given its name, its URL, or nothing for the default one.
// It is closed with the workspace.
func (w *Workspace) Remote(ctx context.Context, remote string) (*Repository, error) {
	location, err := w.locationOf(remote)
	if err != nil {
		return nil, err
	}
	return w.remoteAt(ctx, location, "")
}

func (w *Workspace) remoteAt(ctx context.Context, location, createAs string) (*Repository, error) {
	w.remotesMu.Lock()
	defer w.remotesMu.Unlock()
	if r := w.remotes[location]; r != nil {
		return r, nil
	}
	far, err := connect(ctx, location, createAs, w.opts)
	if err != nil {
		return nil, err
	}
	return w.openRemote(far), nil
}

// openRemote adds to the open remotes, whose lock the caller holds if need be.
func (w *Workspace) openRemote(far farStore) *Repository {
	r := far.open(w.cache, w.opts)
	if r.opener, r.memory = w, w.memoryOf(r.name); w.remotes == nil {
		w.remotes = map[string]*Repository{}
	}
	w.remotes[far.location] = r
	return r
}

// adoptRemote gives a name to a remote that has none, since the workspace is
// about to depend on it for files.
func (w *Workspace) adoptRemote(ctx context.Context, remote string) error {
	location, err := w.locationOf(remote)
	c, configErr := w.config()
	if err != nil || configErr != nil || slices.ContainsFunc(c.Remotes, func(r Remote) bool { return r.URL == location }) {
		return errors.Join(err, configErr)
	}
	name := defaultRemote
	for n := 2; c.find(name) >= 0; n++ {
		name = fmt.Sprint("remote", n)
	}
	w.opts.Warn(fmt.Sprintf("added %s as the remote %s", displayName(location), name))
	_, err = w.AddRemote(ctx, name, location)
	return err
}
