// Package cells turns what a kernel has executed into a notebook, less its secrets.
// Start at [Encode].
package cells

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"lineal/repro/internal/redact"
)

// A Cell is one execution.
type Cell struct {
	Source string `json:"source"`
	// Status is "ok", "failed", "interrupted", "running" or "unknown".
	Status string `json:"status"`
	// Line is where it stopped, in the Python that IPython made of it, or 0.
	Line int `json:"line"`
}

// Encode returns a notebook in format 4.5, and the secrets that its placeholders need.
func Encode(all []Cell, secrets *redact.Secrets) (notebook []byte, needs []string) {
	type object = map[string]any
	for _, c := range all {
		mask(c.Source, secrets) // a later cell may give away a secret of an earlier one
	}
	encoded := []object{}
	for i, c := range all {
		source, own := mask(c.Source, secrets), object{"status": c.Status}
		metadata := object{"lineal": own}
		if source != c.Source {
			own["masked"], needs = true, append(needs, redact.Needs(source)...)
		}
		if c.Status == "failed" || c.Status == "interrupted" {
			own["line"], metadata["tags"] = c.Line, []string{"raises-exception"}
		}
		encoded = append(encoded, object{
			"cell_type": "code", "id": strconv.Itoa(i + 1), "execution_count": i + 1, "metadata": metadata, "outputs": []object{},
			"source": slices.AppendSeq([]string{}, strings.Lines(source)),
		})
	}
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", " ")
	_ = encoder.Encode(object{"cells": encoded, "nbformat": 4, "nbformat_minor": 5, "metadata": object{"language_info": object{"name": "python"}}}) // all is text and numbers
	slices.Sort(needs)
	return text.Bytes(), slices.Compact(needs)
}

// SpellsSecret reports whether source seems to spell out a secret, which it learns.
func SpellsSecret(source string, secrets *redact.Secrets) bool {
	return mask(source, secrets) != source
}

// mask changes only the lines that spell a secret out. In code, most of what follows a
// name such as token is an expression, and a replay cannot do without it.
func mask(source string, secrets *redact.Secrets) string {
	if strings.Contains(source, "PRIVATE KEY") && secrets.Holds([]byte(source)) != "" || strings.Contains(source, "{secret:") {
		return secrets.Mask(source, "")
	}
	var masked strings.Builder
	quotes := 0
	for line := range strings.Lines(source) {
		isText := quotes%2 == 1 || isOtherLanguage(source)
		if quotes += strings.Count(line, `"""`) + strings.Count(line, "'''"); spellsSecret(line, isText, secrets) {
			line = secrets.Mask(line, "")
		}
		masked.WriteString(line)
	}
	return masked.String()
}

func isOtherLanguage(source string) bool {
	return strings.HasPrefix(source, "%%") && !strings.HasPrefix(source, "%%time") && !strings.HasPrefix(source, "%%capture")
}

func spellsSecret(line string, isText bool, secrets *redact.Secrets) bool {
	starred := secrets.Text(line)
	if starred == line {
		return false
	}
	code := strings.TrimSpace(line)
	if isText || strings.HasPrefix(code, "%") || strings.HasPrefix(code, "!") || secrets.Holds([]byte(line)) != "" {
		return true
	}
	// It is in a string or a comment if one has begun before it.
	for i := range len(starred) {
		if before := starred[:i]; strings.HasPrefix(starred[i:], "***") && (strings.Count(before, `"`)%2 == 1 || strings.Count(before, "'")%2 == 1 || strings.Contains(before, "#")) {
			return true
		}
	}
	return false
}
