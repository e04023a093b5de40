package main

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
)

// A pyproject has the values of pyproject.toml by table and key. A string is a list of one.
type pyproject map[string]map[string][]string

// readPyproject reads as much of TOML as that file uses, and refuses the rest.
func readPyproject(path string) (pyproject, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	project, table := pyproject{}, map[string][]string{}
	for i, line := range strings.Split(string(data), "\n") {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[' && strings.HasSuffix(line, "]"):
			table = map[string][]string{}
			project[strings.ReplaceAll(line[1:len(line)-1], `"`, "")] = table
		default:
			key, value, found := strings.Cut(line, " = ")
			if !strings.HasPrefix(value, "[") {
				value = "[" + value + "]"
			}
			var values []string
			if !found || json.Unmarshal([]byte(value), &values) != nil {
				return nil, fmt.Errorf(`%s:%d: write it on one line, as key = "text" or key = ["text", ...]`, path, i+1)
			}
			table[key] = values
		}
	}
	return project, nil
}

func (p pyproject) text(table, key string) string { return strings.Join(p[table][key], "") }
