// Package redact keeps credentials out of what a run stores. Start with [New],
// which learns the secrets of an environment.
//
// What a replay must get back goes through [Secrets.Mask] and returns through
// [Fill]. What is only read goes through [Secrets.Text] or [Secrets.Writer].
// [SecretName], [CredentialPath] and [Secrets.Holds] say which files to leave
// out.
//
// A secret passes if it was never learned and has no telltale name or shape.
package redact

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Secrets holds the secret values learned so far. It is safe for concurrent use.
type Secrets struct {
	named map[string]bool // never changes

	mu        sync.Mutex
	values    map[string]string // by variable or placeholder name
	variables map[string]bool   // those whose whole value is a secret
	known     map[string]*known // by value
	compiled  *scanner          // nil when out of date
}

// A known is one secret value.
type known struct {
	name   string // in its placeholder
	origin string // for messages, such as "the value of HF_TOKEN"
	reach  reach
}

// A reach says where a known value is looked for. Each includes those before.
type reach int

const (
	inPlace reach = iota // only where a name or a shape gives it away
	inText
	inCode
)

// New learns the secrets in environ, a list of NAME=value: the values of the
// variables in named or with a secret's name, and the tokens and passwords
// inside the others. A value in named is masked everywhere, however short.
func New(environ []string, named []string) *Secrets {
	s := &Secrets{
		named:     make(map[string]bool),
		values:    make(map[string]string),
		variables: make(map[string]bool),
		known:     make(map[string]*known),
	}
	for _, name := range named {
		s.named[name] = true
	}
	for _, entry := range environ {
		if name, value, ok := strings.Cut(entry, "="); ok {
			s.values[name] = value
		}
	}
	var variables []variable
	for _, name := range slices.Sorted(maps.Keys(s.values)) {
		variables = append(variables, variable{name, s.values[name]})
	}
	s.learnVariables(variables)
	return s
}

// Has reports whether the variable's value is, or holds, a secret.
func (s *Secrets) Has(variable string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.variables[variable] || len(s.scannerLocked().stored(s.values[variable])) > 0
}

type variable struct{ name, value string }

// learnVariables takes whole values first, so that a secret is named after the
// variable that is it rather than one that holds it.
func (s *Secrets) learnVariables(variables []variable) {
	for _, v := range variables {
		if s.isSecret(v.name, v.value) || SecretVariable(v.name) && !isBlank(v.value) {
			s.variables[v.name] = true
			s.learn(v.value, span{kind: byName, hint: v.name}, v.name)
		}
	}
	for _, v := range variables {
		for _, found := range builtIn().stored(v.value) {
			s.learn(v.value[found.start:found.end], found, v.name)
		}
	}
}

// isSecret reports whether all of value is a secret, given what it is called.
func (s *Secrets) isSecret(name, value string) bool {
	if s.named[name] {
		return value != ""
	}
	if isBlank(value) {
		return false
	}
	switch classify(name) {
	case secretName:
		return true
	case tokenName:
		return !isSpecialToken(value)
	case vagueName:
		return isUpperName(name) && SecretVariable(name) || looksRandom(value)
	}
	return false
}

// learn records value, which was found in the variable or parameter called
// holder, and returns the name for its placeholder.
func (s *Secrets) learn(value string, found span, holder string) string {
	isWhole := found.kind == byName && found.hint == holder
	k := s.known[value]
	if k == nil {
		k = &known{name: s.nameFor(value, found, holder), origin: "a secret that the command was given"}
		if held, ok := s.values[holder]; ok && strings.Contains(held, value) {
			k.origin = "a secret from " + holder
		}
		if !strings.HasPrefix(k.name, madePrefix) {
			k.origin = "the value of " + k.name
		}
		s.known[value], s.values[k.name] = k, value
	}
	r := reachOf(value, found)
	if isWhole && s.named[holder] {
		r = inCode
	}
	if r > k.reach {
		k.reach, s.compiled = r, nil
	}
	if isWhole && isIdentifier(holder) && s.values[holder] == value {
		return holder
	}
	return k.name
}

func reachOf(value string, found span) reach {
	value = strings.TrimSpace(value)
	switch {
	case isOrdinary(value), found.kind == byURLUser && isWeak(value):
		return inPlace
	case isWeak(value), found.kind == byName && classify(found.hint) == vagueName && !looksRandom(value):
		return inText
	}
	return inCode
}

// madePrefix starts the name of a secret that no variable held.
const madePrefix = "LINEAL_SECRET_"

func (s *Secrets) nameFor(value string, found span, holder string) string {
	candidates := []string{holder}
	if !isOrdinary(value) { // or else a password "root" would be named USER
		candidates = append(candidates, slices.Sorted(maps.Keys(s.values))...)
	}
	for _, name := range candidates {
		if isIdentifier(name) && s.values[name] == value {
			return name
		}
	}
	hint := found.hint
	if found.kind == byURLPassword || found.kind == byURLUser {
		hint = holder + "_" + hint
	}
	parts := words(hint)
	if len(parts) == 0 || looksRandom(hint) { // a name may itself hold a secret
		parts = []string{"value"}
	}
	stem := madePrefix + strings.ToUpper(strings.Join(parts, "_"))
	for name, n := stem, 2; ; name, n = stem+"_"+strconv.Itoa(n), n+1 {
		if held, taken := s.values[name]; !taken || held == value {
			return name
		}
	}
}

// scanner returns a scanner for all that is known now.
func (s *Secrets) scanner() *scanner {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.scannerLocked()
}

func (s *Secrets) scannerLocked() *scanner {
	if s.compiled != nil {
		return s.compiled
	}
	rules := builtInRules()
	for _, value := range slices.Sorted(maps.Keys(s.known)) {
		if k := s.known[value]; k.reach >= inText {
			for _, form := range spellings(value) {
				rules = append(rules, rule{prefix: form, known: *k})
			}
		}
	}
	s.compiled = newScanner(rules)
	return s.compiled
}
