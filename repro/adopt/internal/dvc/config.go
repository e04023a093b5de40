package dvc

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"gopkg.in/ini.v1"

	"lineal/repro/adopt/internal/history"
)

const maxConfig = 1 << 20

// A config has DVC's settings, by section and name.
type config struct {
	sections map[string]map[string]string
	// remotes are the names of those, in the order that they were met.
	remotes []string
	// shared has the remotes whose endpoint comes from the file that git tracks.
	shared map[string]bool
}

// readConfig reads the user's settings, the project's, and its local ones. The later count.
func readConfig(root string) (*config, error) {
	c := &config{sections: map[string]map[string]string{}, shared: map[string]bool{}}
	tracked := filepath.Join(root, ".dvc", "config")
	files := []string{tracked, tracked + ".local"}
	if home, err := os.UserConfigDir(); err == nil {
		files = append([]string{filepath.Join(cmp.Or(os.Getenv("DVC_GLOBAL_CONFIG_DIR"), filepath.Join(home, "dvc")), "config")}, files...)
	}
	for _, file := range files {
		text, err := history.ReadAll(maxConfig, func() (io.ReadCloser, error) { return history.OpenFile(history.AnyPath{}, file) })
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return nil, fmt.Errorf("read %s: %w", file, err)
		}
		parsed, err := ini.LoadSources(ini.LoadOptions{SpaceBeforeInlineComment: true, KeyValueDelimiters: "=", IgnoreContinuation: true}, text)
		if err != nil {
			return nil, fmt.Errorf("%s is malformed; dvc config --list says where", file) // the line may hold a password
		}
		for _, section := range parsed.Sections() {
			c.add(strings.Trim(section.Name(), "'"), section, filepath.Dir(file), file == tracked)
		}
	}
	return c, nil
}

func (c *config) add(title string, section *ini.Section, dir string, shared bool) {
	name, isRemote := strings.CutPrefix(title, "remote ")
	if isRemote {
		name = strings.Trim(name, `"`)
		title = "remote " + name
	}
	if c.sections[title] == nil {
		if c.sections[title] = map[string]string{}; isRemote {
			c.remotes = append(c.remotes, name)
		}
	}
	for _, key := range section.Keys() {
		value := key.Value()
		if isPath := (key.Name() == "url" || key.Name() == "dir") && !strings.Contains(value, "://"); isPath && strings.HasPrefix(value, "~/") {
			home, _ := os.UserHomeDir()
			value = filepath.Join(home, value[2:])
		} else if isPath && !filepath.IsAbs(value) {
			value = filepath.Join(dir, value)
		} else if key.Name() == "endpointurl" {
			c.shared[name] = shared
		}
		c.sections[title][key.Name()] = value
	}
}
