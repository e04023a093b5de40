package dvc

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A spec is a stage in dvc.lock, or all of a .dvc file.
type spec struct {
	Cmd        commands
	Wdir       string
	Deps, Outs []data
	Params     map[string]any
}

// A data is an output or a dependency, or one file of a folder.
type data struct {
	Path    string `json:"-"`
	Relpath string `json:"relpath"`
	MD5     string `json:"md5"`
	// Hash is empty before DVC 3, whose md5 of a text file is that of it with LF for CRLF.
	Hash   string `json:"-"`
	Isexec bool   `json:"isexec"`
	Cache  *bool  `json:"-"`
	// Files stands for the .dir object, if a remote keeps versions.
	Files []data `json:"-"`
	// The rest says which state of an outside source was read.
	Etag      string `json:"-"`
	Checksum  string `json:"-"`
	VersionID string `json:"-" yaml:"version_id"`
	Repo      struct {
		URL     string
		RevLock string `yaml:"rev_lock"`
	} `json:"-"`
}

// A sum names an object.
type sum struct {
	md5    string
	legacy bool
}

func (s sum) isFolder() bool { return strings.HasSuffix(s.md5, ".dir") }

func (s sum) isValid() bool {
	digits := strings.TrimSuffix(s.md5, ".dir")
	return len(digits) == 32 && strings.Trim(digits, "0123456789abcdef") == ""
}

func (d data) sum() sum {
	if d.MD5 == "" && d.Files != nil {
		return sum{folderSum(d.Files), d.Hash == ""}
	}
	return sum{strings.ToLower(d.MD5), d.Hash == "" || d.Hash == "md5-dos2unix"}
}

// revision is whatever tells this state of a dependency from others.
func (d data) revision() string {
	return cmp.Or(d.Repo.RevLock, d.VersionID, d.sum().md5, strings.Trim(d.Etag, `"`), strings.Trim(d.Checksum, `"`))
}

// commands are run one after another, each in a shell of its own.
type commands []string

func (c *commands) UnmarshalYAML(n *yaml.Node) error {
	if n.Kind != yaml.ScalarNode {
		return n.Decode((*[]string)(c))
	}
	for line := range strings.Lines(n.Value) {
		if line = strings.TrimSpace(line); line != "" {
			*c = append(*c, line)
		}
	}
	return nil
}

// script returns one line of shell that does the same.
func (c commands) script() string {
	if len(c) == 1 {
		return c[0]
	}
	steps := make([]string, len(c))
	for i, line := range c {
		steps[i] = "( " + line + " )"
		if strings.Contains(line, "#") {
			steps[i] = "( " + line + "\n)"
		}
	}
	return strings.Join(steps, " && ")
}

func parseDotDVC(text []byte) (*spec, error) {
	s := &spec{}
	return s, yaml.Unmarshal(text, s)
}

func parseLock(text []byte) (stages map[string]*spec, err error) {
	var lock struct {
		Schema string
		Stages yaml.Node
	}
	switch err = yaml.Unmarshal(text, &lock); {
	case err != nil:
	case lock.Schema == "": // DVC 1 had nothing but stages
		err = yaml.Unmarshal(text, &stages)
	case lock.Schema != "2.0":
		err = fmt.Errorf("its schema is %q, and only 2.0 is known", lock.Schema)
	case !lock.Stages.IsZero():
		err = lock.Stages.Decode(&stages)
	}
	return stages, err
}

// maxValues bounds the parameters of a stage.
const maxValues = 10_000

// flatten adds each value under v to all, with nested names joined by dots.
func flatten(all map[string]string, name string, v any) error {
	if len(all) > maxValues || len(name) > 1024 {
		return fmt.Errorf("it is above the limit of %d values, or of 1024 bytes in a name", maxValues)
	}
	var err error
	switch v := plain(v).(type) {
	case map[string]any:
		for key, inner := range v {
			err = cmp.Or(err, flatten(all, strings.TrimPrefix(name+"."+key, "."), inner))
		}
	case string:
		all[name] = v
	default:
		text, notJSON := json.Marshal(v)
		if all[name] = string(text); notJSON != nil {
			all[name] = fmt.Sprint(v)
		}
	}
	return err
}

// plain gives a mapping keys that are all text.
func plain(v any) any {
	mixed, ok := v.(map[any]any)
	if !ok {
		return v
	}
	named := map[string]any{}
	for key, value := range mixed {
		named[fmt.Sprint(key)] = value
	}
	return named
}

var errNoSum = errors.New("DVC has no md5 for it, so it was never in the cache")
