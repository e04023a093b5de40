package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/urfave/cli/v2"

	"lineal/cmd/lineal/internal/promise"
	"lineal/cmd/lineal/internal/server"
	"lineal/objstore/storetest"
)

const (
	moduleRoot  = "../.."
	releasedDir = moduleRoot + "/testdata/released"
)

var loadSource = sync.OnceValues(func() (*promise.Source, error) { return promise.Load(moduleRoot) })

func moduleSource(t *testing.T) *promise.Source {
	s, err := loadSource()
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// TestPromises holds the code to the listings in testdata/released/promises.
func TestPromises(t *testing.T) {
	t.Parallel()
	for name, facts := range map[string]func(*testing.T) ([]string, error){
		"go": func(t *testing.T) ([]string, error) { return moduleSource(t).GoNames(), nil },
		"python": func(t *testing.T) ([]string, error) {
			return promise.PythonNames(storetest.Program(t, "python3"), moduleRoot)
		},
		"stored":       func(t *testing.T) ([]string, error) { return moduleSource(t).Stored() },
		"commands":     commandFacts,
		"command-keys": commandKeys,
		"routes":       routeFacts,
	} {
		t.Run(name, func(t *testing.T) {
			lines, err := facts(t)
			if err != nil {
				t.Fatal(err)
			}
			promise.Hold(t, filepath.Join(releasedDir, "promises", name+".txt"), lines, *update)
		})
	}
}

func commandFacts(t *testing.T) ([]string, error) {
	lines, err := moduleSource(t).Variables()
	lines = slices.Concat(lines, moduleSource(t).ExitCodes(), flagFacts(promise.Every, append(commonFlags(), versionFlag())))
	for _, c := range allCommands() {
		lines = append(lines, flagFacts(c.name, c.flags)...)
		// Each count has a line, so that to take more only adds one.
		for n := c.least; n <= min(c.most, c.least+3); n++ {
			lines = append(lines, fmt.Sprintf("command %s arguments %d", c.name, n))
		}
		if c.most == many {
			lines = append(lines, fmt.Sprintf("command %s arguments more", c.name))
		}
	}
	return lines, err
}

func flagFacts(command string, flags []cli.Flag) (lines []string) {
	for _, f := range flags {
		kind := strings.ToLower(strings.TrimSuffix(reflect.TypeOf(plain(f)).Elem().Name(), "Flag"))
		lines = append(lines, fmt.Sprintf("command %s flag %s %s", command, f.Names()[0], kind))
		for _, alias := range f.Names()[1:] {
			lines = append(lines, fmt.Sprintf("command %s flag %s is also %s", command, f.Names()[0], alias))
		}
		choices, _ := f.(choice)
		for _, value := range choices.values {
			lines = append(lines, fmt.Sprintf("command %s flag %s takes %s", command, f.Names()[0], value))
		}
	}
	return lines
}

func commandKeys(t *testing.T) ([]string, error) {
	lines := moduleSource(t).CommandKeys()
	keys := promise.NewKeys(lines)
	for _, c := range allCommands() {
		// What pipe prints is for the Python client of the same release.
		if keys[c.name] == nil && c.name != "pipe" {
			t.Errorf("no JSON key of %s was found; see printers in internal/promise/keys.go", c.name)
		}
	}
	return lines, nil
}

func routeFacts(t *testing.T) ([]string, error) {
	lines := moduleSource(t).RouteKeys()
	keys := promise.NewKeys(lines)
	for _, r := range server.Routes() {
		if keys[r.Path] == nil {
			t.Errorf("no JSON key of %s was found; see RouteKeys in internal/promise/keys.go", r.Path)
		}
		lines = append(lines, r.Path+" method "+r.Method)
		for _, name := range r.Parameters {
			lines = append(lines, r.Path+" parameter "+name)
		}
	}
	return append(lines, moduleSource(t).RouteRights()...), nil
}

// The page may say more than the code stores, but no less.
func TestFormatPageNamesWhatIsStored(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile(moduleRoot + "/docs/format.md")
	stored, storedErr := moduleSource(t).Stored()
	if err := errors.Join(err, storedErr); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(string(page), fmt.Sprintf("describes format %d,", storedFormat)) {
		t.Errorf("it does not say that it describes format %d", storedFormat)
	}
	for _, line := range stored {
		parts := strings.Split(line, `"`)
		name := parts[1]
		if key := regexp.MustCompile(`\.(\w+) `).FindStringSubmatch(parts[2]); key != nil {
			name = key[1]
		}
		if !strings.Contains(string(page), "`"+name+"`") && !strings.Contains(string(page), `"`+name+`":`) {
			t.Errorf("it does not name %s, of: %s", name, line)
		}
	}
}
