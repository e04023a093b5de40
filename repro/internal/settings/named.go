package settings

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
)

const (
	maxVariableName = 128
	maxRemembered   = 1 << 14 // answers from isSet
)

// Named returns the environment variables that a source file, a configuration
// file or a command line names, sorted, in one pass over it.
//
// A name in a recognisable look-up, such as os.environ["X"], process.env.X, $X
// or ${oc.env:X}, counts whether or not it is set. Any other upper-case word,
// quoted word or field of pydantic settings counts only if isSet says so.
func Named(source []byte, isSet func(name string) bool) []string {
	found, unset := make(map[string]bool), make(map[string]bool)
	addIfSet := func(word []byte) {
		if found[string(word)] || unset[string(word)] {
			return
		}
		if name := string(word); isSet(name) {
			found[name] = true
		} else if len(unset) < maxRemembered {
			unset[name] = true
		}
	}
	prefixes := settingsPrefixes(source)
	for at := 0; at < len(source); at++ {
		start, hasUpper, hasLower := at, false, false
		for ; at < len(source) && isNameByte(source[at]); at++ {
			hasUpper, hasLower = hasUpper || isUpper(source[at]), hasLower || isLower(source[at])
		}
		if !hasUpper && !hasLower || isDigit(source[start]) || at-start > maxVariableName {
			continue
		}
		m := mention{before: source[:start], word: source[start:at], after: source[at:], isUpper: !hasLower}
		switch {
		case m.isLookUp():
			found[string(m.word)] = true
		case m.isUpper, m.isQuoted(), m.isExpanded():
			addIfSet(m.word)
		}
		if len(prefixes) > 0 && m.isField() {
			for _, prefix := range prefixes {
				addIfSet(bytes.ToUpper(slices.Concat(prefix, m.word)))
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}

var envPrefix = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`env_prefix["']?\s*[=:]\s*["'](\w{1,64})["']`)
})

// settingsPrefixes returns what pydantic may put before the name of a field to
// make that of a variable, or nil if source declares no settings class.
func settingsPrefixes(source []byte) [][]byte {
	if !bytes.Contains(source, []byte("BaseSettings")) {
		return nil
	}
	prefixes := [][]byte{nil}
	for _, match := range envPrefix().FindAllSubmatch(source, 32) {
		prefixes = append(prefixes, match[1])
	}
	return prefixes
}

// A mention is one word with the text on each side of it.
type mention struct {
	before, word, after []byte
	isUpper             bool
}

// What comes before a quoted name, less spaces and a bracket, in any case.
var (
	lookUps = strings.Fields("environ environb environ.get environb.get environ.pop environ.setdefault getenv getenvb " +
		"lookupenv process.env deno.env.get sys.env get_env fetch_env! env::var env::var_os getenvironmentvariable envvar=")
	// A program may call anything "env", so these need an upper-case name.
	likelyLookUps = strings.Fields("env env! env.get env.fetch env.str env.int env.float env.bool env.list get(env, haskey(env,")
)

// shellsOwn are the variables that a shell or make sets for itself.
const shellsOwn = "BASH* ZSH_* RANDOM SRANDOM SECONDS EPOCHSECONDS EPOCHREALTIME LINENO IFS OPTARG OPTIND " +
	"REPLY PPID EUID FUNCNAME PIPESTATUS OSTYPE MAKE MAKEFILE_LIST CURDIR NF NR"

func (m mention) isLookUp() bool {
	switch last(m.before) {
	case '"', '\'', '`':
		return m.isQuoted() && m.isArgument()
	case '.':
		return (endsIn(m.before, "process.env.") || endsIn(m.before, "meta.env.")) && first(m.after) != '('
	case ':':
		return endsIn(m.before, "${oc.env:") || endsIn(m.before, "${env:") || endsIn(m.before, "$env:")
	case '{':
		if endsIn(m.before, "$env{") { // Perl and CMake
			return true
		}
	}
	if !m.isUpper || !m.isExpanded() || matches(string(m.word), shellsOwn) {
		return false
	}
	if last(m.before) != '$' {
		return true
	}
	// Not R's table$COLUMN, Perl's $ENV{...}, or TeX's $R^2$ and $X$.
	lead, next := last(m.before[:len(m.before)-1]), first(m.after)
	isTeX := next == '^' || next == '$' && !isUpper(first(m.after[1:])) && first(m.after[1:]) != '{'
	return !isLower(lead) && lead != ']' && next != '{' && !isTeX
}

// isArgument reports whether a quoted word is all that a look-up is given.
func (m mention) isArgument() bool {
	after := m.after[1:]
	if bytes.HasPrefix(after, []byte(" in os.environ")) || bytes.HasPrefix(after, []byte(" not in os.environ")) {
		return true
	}
	if first(bytes.TrimLeft(after, " ")) == '+' {
		return false
	}
	call := m.before[:len(m.before)-1]
	if b := last(call); b == 'b' || b == 'r' || b == '\\' { // a string's prefix, or a notebook's \"
		call = call[:len(call)-1]
	}
	call = bytes.TrimRight(call, " \t\r\n")
	switch last(call) {
	case '(', '[', '{':
		call = call[:len(call)-1]
	case ',', '=':
	default:
		return false
	}
	ends := func(suffix string) bool { return endsIn(call, suffix) }
	return slices.ContainsFunc(lookUps, ends) || m.isUpper && slices.ContainsFunc(likelyLookUps, ends)
}

func (m mention) isQuoted() bool {
	quote := last(m.before)
	return (quote == '"' || quote == '\'' || quote == '`') && first(bytes.TrimPrefix(m.after, []byte(`\`))) == quote
}

// isExpanded reports whether the word is in $X, ${X...}, ${#X} or make's $(X).
func (m mention) isExpanded() bool {
	switch last(m.before) {
	case '$':
		return true
	case '{', '#', '!':
		return endsIn(m.before, "${") || endsIn(m.before, "${#") || endsIn(m.before, "${!")
	case '(':
		return endsIn(m.before, "$(") && (first(m.after) == ')' || first(m.after) == ':')
	}
	return false
}

// isField reports whether the word starts an indented line such as "depth: int".
func (m mention) isField() bool {
	if first(m.after) != ':' {
		return false
	}
	line := bytes.TrimRight(m.before, " \t")
	return len(line) < len(m.before) && last(line) == '\n'
}

// endsIn ignores case, and wants a suffix that starts with a letter to start a word.
func endsIn(text []byte, suffix string) bool {
	at := len(text) - len(suffix)
	if at < 0 || text[at]|0x20 != suffix[0]|0x20 || !bytes.EqualFold(text[at:], []byte(suffix)) {
		return false
	}
	return !isLower(suffix[0]) || !isLower(last(text[:at])|0x20)
}

func first(text []byte) byte {
	if len(text) == 0 {
		return 0
	}
	return text[0]
}

func last(text []byte) byte { return first(text[max(0, len(text)-1):]) }
