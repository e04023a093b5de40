package redact

import "strings"

// A shape is the form of one issuer's tokens.
type shape struct {
	name     string
	prefixes string // between spaces
	alphabet string // of what follows the prefix
	min, max int    // its length
}

const urlSafe = alphanumeric + "_-"

var shapes = [...]shape{
	{"AWS access key", "AKIA ASIA", upperLetters + digits, 16, 16},
	{"GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", alphanumeric, 30, 255},
	{"GitHub token", "github_pat_", alphanumeric + "_", 40, 255},
	{"GitLab token", "glpat- gldt- glrt-", urlSafe, 20, 255},
	{"Hugging Face token", "hf_ api_org_", alphanumeric, 30, 64},
	{"API key", "sk-", urlSafe, 32, 512}, // OpenAI, Anthropic and their imitators
	{"API key", "gsk_ r8_ xai- pplx-", alphanumeric, 36, 255},
	{"API key", "nvapi- wandb_v1_ lsv2_ pcsk_", urlSafe, 36, 255},
	{"Stripe key", "sk_live_ rk_live_", alphanumeric, 20, 255},
	{"Slack token", "xoxb- xoxp- xoxa- xoxs- xoxr- xapp-", alphanumeric + "-", 20, 255},
	{"Google API key", "AIza", urlSafe, 35, 35},
	{"Google token", "ya29. GOCSPX-", urlSafe + ".", 24, 4096},
	{"PyPI token", "pypi-AgE", urlSafe, 50, 1024},
	{"npm token", "npm_", alphanumeric, 36, 36},
	{"Docker token", "dckr_pat_", urlSafe, 24, 255},
	{"Databricks token", "dapi", digits + "abcdef", 32, 32},
	{"Vault token", "hvs.", urlSafe, 24, 512},
}

func shapeRules() []rule {
	rules := []rule{
		{prefix: armourStart, find: findPrivateKey},
		{prefix: "eyJ", find: findJWT},
		{prefix: "Bearer ", find: findBearer},
	}
	for i := range shapes {
		for prefix := range strings.FieldsSeq(shapes[i].prefixes) {
			rules = append(rules, rule{prefix: prefix, find: func(before, text string) (span, bool) {
				return shapes[i].find(before, text, len(prefix))
			}})
		}
	}
	return rules
}

func (s *shape) find(before, text string, prefixLen int) (span, bool) {
	if !startsWord(before) {
		return span{}, false
	}
	rest := text[prefixLen:]
	body := rest[:leading(head(rest, s.max+1), s.alphabet)]
	if len(body) < s.min || len(body) > s.max || leading(head(rest[len(body):], 1), alphanumeric) > 0 {
		return span{}, false
	}
	// Names such as sk-learn-random-forest-baseline-model have the same form.
	isName := consistsOf(body, lowerLetters+digits+"_-") && strings.ContainsAny(body, "_-") &&
		prefixLen <= len("sk-") && !looksRandom(body)
	isCall := strings.HasPrefix(rest[len(body):], "(")
	return span{end: prefixLen + len(body), kind: byShape, hint: s.name}, !isName && !isCall
}

// startsWord reports whether a word can start after before. An escape such as
// \n, %3D or a colour code ends in a letter but is no part of one.
func startsWord(before string) bool {
	n := len(before)
	if n == 0 || !isAlphanumeric(before[n-1]) || n >= 2 && before[n-2] == '\\' || n >= 3 && before[n-3] == '%' {
		return true
	}
	escape := strings.LastIndexByte(before, '\x1b')
	return escape >= 0 && escape+colourLen(before[escape:]) == n
}

func findJWT(before, text string) (span, bool) {
	if !startsWord(before) {
		return span{}, false
	}
	end := 0
	for part := range 3 {
		if part > 0 {
			if !strings.HasPrefix(text[end:], ".") {
				return span{}, false
			}
			end++
		}
		n := leading(text[end:], urlSafe)
		if n < 10 {
			return span{}, false
		}
		end += n
	}
	return span{end: end, kind: byShape, hint: "JWT"}, true
}

func findBearer(_, text string) (span, bool) {
	const start = len("Bearer ")
	end := start + leading(text[start:], urlSafe+".+/=~")
	return span{start: start, end: end, kind: byShape, hint: "bearer token"}, looksRandom(text[start:end])
}

const armourStart = "-----BEGIN "

// findPrivateKey finds PEM or PGP armour with a body. Code that only names the
// armour has none.
func findPrivateKey(_, text string) (span, bool) {
	const (
		maxHeaders = 512 // between the armour and the body
		minBody    = 48  // a full line has 64 bytes or more
		base64     = alphanumeric + "+/"
	)
	label, body, _ := strings.Cut(head(text, maxHeaders)[len(armourStart):], "-----")
	if !strings.HasSuffix(strings.TrimSuffix(label, " BLOCK"), "PRIVATE KEY") {
		return span{}, false
	}
	body, _, _ = strings.Cut(body, "-----END")
	for run := range strings.FieldsFuncSeq(body, func(r rune) bool { return !strings.ContainsRune(base64, r) }) {
		if len(run) < minBody || !strings.ContainsAny(run[1:], lowerLetters) || !strings.ContainsAny(run, upperLetters) {
			continue
		}
		closing := "-----END " + label + "-----"
		end := strings.Index(text, closing) + len(closing)
		if end < len(closing) { // the key was cut short
			end = strings.Index(text, run)
			end += leading(text[end:], base64+"=\r\n\\")
		}
		return span{end: end, kind: byArmour, hint: "private key"}, true
	}
	return span{}, false
}
