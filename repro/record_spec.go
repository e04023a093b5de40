package repro

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"lineal/repro/internal/redact"
	"lineal/repro/internal/settings"
	"lineal/repro/internal/slash"
)

// A Spec describes a command to record. Only Command is needed. It runs in the
// workspace's Dir.
type Spec struct {
	// Job defaults to the name of the command's script.
	Job     string
	Command []string
	// Params replace each {K} in Command and in paths, and are set as LINEAL_PARAM_K.
	Params map[string]string
	// Group makes this one of several processes that count as one run.
	Group string
	Declarations
	Console
}

// Declarations add to what is observed of a run. Paths are taken from its folder.
type Declarations struct {
	Inputs []string `json:"inputs,omitempty"`
	// Models and Metrics are outputs too. An output with * or ? in it is a pattern.
	Outputs []string `json:"outputs,omitempty"`
	Models  []string `json:"models,omitempty"`
	Metrics []string `json:"metrics,omitempty"`
	// Predictions are outputs too: tables in which the columns of Key have each one's id.
	Predictions []string `json:"predictions,omitempty"`
	Key         []string `json:"key,omitempty"`
	// Capture are inputs outside the workspace, to be stored whatever their size.
	Capture []string `json:"capture,omitempty"`
	// Variables are recorded, and the values of Secrets are masked.
	Variables []string `json:"variables,omitempty"`
	Secrets   []string `json:"secrets,omitempty"`
	NoTrace   bool     `json:"no_trace,omitempty"`
	// MaxOutput and MaxOutside bound the bytes that are stored of undeclared outputs,
	// and of what is read outside the workspace. Past them files are only hashed.
	// Zero means 1 GiB, and a negative one nothing.
	MaxOutput  int64 `json:"max_output,omitempty"`
	MaxOutside int64 `json:"max_outside,omitempty"`
}

// budget returns the bytes that a MaxOutput or MaxOutside allows.
func budget(bytes int64) int64 { return cmp.Or(bytes, 1<<30) }

const maxJobName = 200

func (s Spec) check() error {
	if len(s.Command) == 0 {
		return errors.New("there is no command to run")
	}
	for _, name := range []string{s.Job, s.Group} {
		if !slash.IsPlain(name) || len(name) > maxJobName {
			return fmt.Errorf("%q cannot name a job or a group: use up to %d bytes of text", name, maxJobName)
		}
	}
	for _, name := range slices.Concat(s.Variables, s.Secrets) {
		if name, _, hasValue := strings.Cut(name, "="); hasValue || name == "" || !slash.IsPlain(name) {
			return fmt.Errorf("give only the name of the variable %q, and set it before lineal starts", name)
		}
	}
	for key, value := range s.Params {
		if key == "" || strings.ContainsAny(key, "{}= ") || !slash.IsPlain(key) || !utf8.ValidString(value) || strings.Contains(value, "\x00") {
			return fmt.Errorf("the parameter %q needs a name with no space or brace, and a value that is UTF-8 text", key)
		}
	}
	return nil
}

// filled returns the spec with each {K} replaced, once.
func (s Spec) filled() Spec {
	var pairs []string
	for key, value := range s.Params {
		pairs = append(pairs, "{"+key+"}", value)
	}
	return s.mapped(strings.NewReplacer(pairs...).Replace)
}

// mapped returns the spec with its arguments and paths changed.
func (s Spec) mapped(change func(string) string) Spec {
	for _, list := range []*[]string{&s.Command, &s.Inputs, &s.Outputs, &s.Models, &s.Metrics, &s.Predictions, &s.Capture} {
		*list = mapped(*list, change)
	}
	return s
}

func mapped(texts []string, change func(string) string) (changed []string) {
	for _, text := range texts {
		changed = append(changed, change(text))
	}
	return changed
}

func mappedValues(m map[string]string, change func(string) string) map[string]string {
	changed := map[string]string{}
	for key, value := range m {
		changed[key] = change(value)
	}
	return changed
}

// setCommand notes the command and parameters, less their secrets.
func (m *Manifest) setCommand(spec Spec, secrets *redact.Secrets) {
	m.Given = map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(spec.Params)) {
		m.Given[key] = secrets.Mask(spec.Params[key], key)
	}
	m.Command, m.Params = secrets.MaskArgs(spec.Command), map[string]string{}
	maps.Copy(m.Params, settings.Options(m.Command))
	maps.Copy(m.Params, m.Given)
	if !utf8.ValidString(strings.Join(m.Command, " ")) {
		for _, arg := range m.Command {
			m.Exact = append(m.Exact, []byte(arg))
		}
	}
}

// defaultJob names a job after the script that the command runs, or its program.
func defaultJob(args []string) string {
	name := args[0]
	isScript := func(arg string) bool {
		return slices.Contains([]string{".py", ".sh", ".r", ".jl", ".js", ".ipynb", ".go"}, strings.ToLower(path.Ext(arg))) && !strings.ContainsAny(arg, " =:")
	}
	if i := slices.IndexFunc(args, isScript); i >= 0 {
		name = strings.TrimSuffix(args[i], path.Ext(args[i]))
	} else if len(args) > 2 && args[1] == "-m" {
		name = args[2]
	}
	if name = filepath.Base(name); !slash.IsPlain(name) || len(name) > maxJobName {
		return "job"
	}
	return name
}
