package repro

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"lineal/repro/internal/redact"
	"lineal/repro/internal/settings"
)

// ErrSecret reports a command that cannot be run again without a secret.
var ErrSecret = errors.New("needs secrets that were not stored")

const paramPrefix = "LINEAL_PARAM_"

// withParams returns the variables with the given parameters and no others. Each is
// there as it was typed, and in a form that a shell can name.
func withParams(vars []string, dir string, params map[string]string) []string {
	all := slices.DeleteFunc(slices.Clone(vars), func(v string) bool { return strings.HasPrefix(v, paramPrefix) })
	forShell := func(r rune) rune {
		if r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
			return unicode.ToUpper(r)
		}
		return '_'
	}
	keys := slices.Sorted(maps.Keys(params))
	for _, key := range keys {
		all = append(all, paramPrefix+strings.Map(forShell, key)+"="+params[key])
	}
	for _, key := range keys { // of two with one name, the later counts
		all = append(all, paramPrefix+key+"="+params[key])
	}
	return append(all, "PWD="+dir)
}

func getVariable(vars []string, name string) string {
	for _, entry := range slices.Backward(vars) {
		if key, value, _ := strings.Cut(entry, "="); key == name || runtime.GOOS == "windows" && strings.EqualFold(key, name) {
			return value
		}
	}
	return ""
}

// setVariables notes those of vars that can matter, given the ones that the code names.
func (m *Manifest) setVariables(vars, named []string, secrets *redact.Secrets) {
	named = slices.Concat(slices.DeleteFunc(slices.Clone(named), settings.Personal), m.Declared.Variables, m.Declared.Secrets)
	m.Named, m.Variables = slices.Compact(slices.Sorted(slices.Values(named))), map[string]string{}
	for _, entry := range vars {
		if name, value, _ := strings.Cut(entry, "="); m.names(name) || settings.WellKnown(name) || settings.Placement(name) {
			m.Variables[name] = secrets.Mask(value, name)
		}
	}
}

func (m *Manifest) names(variable string) bool {
	_, found := slices.BinarySearch(m.Named, variable)
	return found
}

// restoredVariables returns this process's variables with those that can matter as
// they were. One that says where a job runs stays as it is, unless the code named it.
func (m *Manifest) restoredVariables() (vars []string) {
	recorded := func(name string) bool { return m.names(name) || settings.WellKnown(name) && !settings.Placement(name) }
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if !recorded(name) || len(lacking(m.Variables[name])) > 0 {
			vars = append(vars, entry)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(m.Variables)) {
		if value := m.Variables[name]; recorded(name) && len(lacking(value)) == 0 {
			vars = append(vars, name+"="+unmask(value))
		}
	}
	return vars
}

func unmask(text string) string { return redact.Fill(text, os.LookupEnv) }

// lacking returns the secrets that some texts need, and that are not set.
func lacking(texts ...string) []string {
	return slices.DeleteFunc(redact.Needs(texts...), func(name string) bool { _, ok := os.LookupEnv(name); return ok })
}

// checkSecrets fails unless the command can be filled in. It returns the secrets that
// only variables lack, since a command often does without those.
func (r *Run) checkSecrets() (unset []string, err error) {
	texts := slices.AppendSeq(slices.Clone(r.Command), maps.Values(r.Given))
	if b := r.block(); b != nil {
		texts = append(texts, mapped(b.Secrets, func(name string) string { return "{secret:" + name + "}" })...)
	}
	if names := lacking(texts...); len(names) > 0 {
		return nil, fmt.Errorf("the command of %s %w; set %s", r, ErrSecret, strings.Join(names, ", "))
	}
	return slices.DeleteFunc(lacking(slices.Collect(maps.Values(r.Variables))...), func(secret string) bool {
		// The variable that held a secret may have been set again, whole.
		for name, value := range r.Variables {
			if _, isSet := os.LookupEnv(name); !isSet && slices.Contains(redact.Needs(value), secret) {
				return false
			}
		}
		return true
	}), nil
}

// changedVariables says which of the named variables are now set to something else.
// One that is not set has not changed: it was given for that one command.
func (m *Manifest) changedVariables() (changes []string) {
	for _, name := range m.Named {
		now, isSet := os.LookupEnv(name)
		was, wasSet := m.Variables[name]
		if isSet && (!wasSet || now != was) && !settings.Placement(name) && !redact.SecretVariable(name) && len(redact.Needs(was)) == 0 {
			changes = append(changes, name)
		}
	}
	return changes
}
