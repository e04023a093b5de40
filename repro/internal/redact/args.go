package redact

import (
	"path"
	"strings"
)

// maxNesting bounds how many scripts within scripts are looked into.
const maxNesting = 3

// MaskArgs masks each argument as [Secrets.Mask] does. It also knows a secret by
// its place on a command line: --api-key X, --password=X, db.token=X,
// curl -u user:X, and the same within an argument that is a shell script.
func (s *Secrets) MaskArgs(args []string) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	spans := make([][]span, len(args))
	var line commandLine
	for i, arg := range args {
		if found, ok := line.next(s, arg); ok {
			spans[i] = []span{found}
		}
		spans[i] = append(spans[i], s.inScript(arg, maxNesting)...)
	}
	masked := make([]string, len(args))
	for range 2 { // the first round learns what may also be in an earlier argument
		for i, arg := range args {
			masked[i] = s.replace(arg, "", spans[i])
		}
	}
	return masked
}

// A commandLine is what the words so far say about the next one.
type commandLine struct {
	program  string // the last word that names a program with ways of its own
	previous string
	isLogin  bool
	inShell  bool // words still have their inner quotes and expansions
}

// next returns the secret that word is, or ends in.
func (c *commandLine) next(s *Secrets, word string) (span, bool) {
	defer c.note(word)
	if start, hint := c.byProgram(word); hint != "" {
		found, value := c.value(word, start, hint)
		return found, !isBlank(value)
	}
	isValue := !strings.HasPrefix(word, "-") || !strings.HasPrefix(word, "--") && len(word) > 6
	if name := strings.TrimLeft(c.previous, "-"); name != c.previous && consistsOf(name, nameBytes) && isValue {
		if found, value := c.value(word, 0, name); s.isSecret(name, value) {
			return found, true
		}
	}
	// Each name in --env=API_KEY=X is tried in turn.
	for start := 0; ; {
		name, _, ok := strings.Cut(word[start:], "=")
		start += len(name) + 1
		if name = strings.TrimLeft(name, "-+"); !ok || !consistsOf(name, nameBytes) {
			return span{}, false
		}
		if found, value := c.value(word, start, name); s.isSecret(name, value) {
			return found, true
		}
	}
}

func (c *commandLine) note(word string) {
	if name := path.Base(word); among(name, "curl mysql mysqldump mariadb sshpass redis-cli wandb docker podman az helm") {
		c.program, c.isLogin = name, false
	}
	if c.program == "sshpass" && c.previous == "-p" { // the next -p is ssh's port
		c.program = ""
	}
	c.isLogin = c.isLogin || word == "login"
	c.previous = word
}

// byProgram returns where a secret starts in word and what to call it, for the
// programs that take one under a name that does not say so.
func (c *commandLine) byProgram(word string) (start int, hint string) {
	switch c.program {
	case "curl":
		follows := among(c.previous, "--user --proxy-user") ||
			leading(c.previous, "-") == 1 && hasSuffixFold(c.previous, "u") && consistsOf(c.previous[1:], letters)
		if follows || strings.HasPrefix(word, "-u") || strings.HasPrefix(word, "--user=") {
			if colon := userEnd(word); colon >= 0 {
				return colon + 1, "password"
			}
		}
	case "mysql", "mysqldump", "mariadb", "sshpass":
		if c.program == "sshpass" && c.previous == "-p" {
			return 0, "password"
		}
		if strings.HasPrefix(word, "-p") {
			return len("-p"), "password"
		}
	case "redis-cli":
		if c.previous == "-a" {
			return 0, "password"
		}
	case "wandb":
		if c.isLogin && looksRandom(word) {
			return 0, "WANDB_API_KEY"
		}
	case "docker", "podman", "az", "helm":
		if c.isLogin && c.previous == "-p" {
			return 0, "password"
		}
	}
	return 0, ""
}

// value returns the span of word[start:] and its text, which is empty if a
// shell will take the value from elsewhere.
func (c *commandLine) value(word string, start int, hint string) (span, string) {
	end := len(word)
	if c.inShell {
		isLiteral := strings.HasPrefix(word[start:], "'")
		start, end = unquoted(word, start, end)
		value := word[start:end]
		// The script may be python -c "login(token=args.token)".
		isExpression := start > 0 && end == len(word) && value != "" && isLower(word[0]) && isCode(value)
		if isExpression || !isLiteral && (isExpansion(value) || strings.Contains(value, "${")) {
			return span{}, ""
		}
	}
	return span{start: start, end: end, kind: byName, hint: hint}, word[start:end]
}

// inScript returns the secrets that text has by their place, if it is read as a
// shell script.
func (s *Secrets) inScript(text string, depth int) []span {
	if depth == 0 || !strings.ContainsAny(text, " \t\n") {
		return nil
	}
	var spans []span
	line := commandLine{inShell: true}
	for at := 0; at < len(text); {
		if strings.HasPrefix(text[at:], "\\\n") {
			at += 2
			continue
		}
		end := wordEnd(text, at)
		if end == at {
			if text[at] != ' ' && text[at] != '\t' {
				line = commandLine{inShell: true}
			}
			at++
			continue
		}
		start, stop := unquoted(text, at, end)
		inner := s.inScript(text[start:stop], depth-1)
		if found, ok := line.next(s, text[start:stop]); ok {
			inner = append(inner, found)
		}
		for _, found := range inner {
			found.start, found.end = start+found.start, start+found.end
			spans = append(spans, found)
		}
		at = end
	}
	return spans
}

// wordEnd returns where the shell word at script[at:] ends.
func wordEnd(script string, at int) int {
	var quote byte
	for ; at < len(script); at++ {
		switch b := script[at]; {
		case b == '\\' && quote != '\'':
			at++
		case quote != 0:
			if b == quote {
				quote = 0
			}
		case b == '\'' || b == '"':
			quote = b
		case strings.IndexByte(" \t\r\n;&|<>()", b) >= 0:
			if b != '(' || at == 0 || script[at-1] != '$' {
				return at
			}
			quote = ')'
		}
	}
	return len(script)
}

// unquoted narrows text[start:end] to what is between its quotes, if it has any.
func unquoted(text string, start, end int) (int, int) {
	if end-start >= 2 && text[start] == text[end-1] && (text[start] == '"' || text[start] == '\'') {
		return start + 1, end - 1
	}
	return start, end
}
