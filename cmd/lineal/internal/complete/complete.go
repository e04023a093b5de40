// Package complete finishes the word that is being typed in a shell. Each shell's [Script] hands
// over the command line, which [Split] reads; [Names] and [Files] find candidates; and [Write]
// answers. With no answer, the shell offers its own names of files.
package complete

import (
	"cmp"
	"embed"
	"fmt"
	"io"
	"slices"
	"strings"

	"lineal/cmd/lineal/internal/term"
)

//go:embed lineal.*
var scripts embed.FS

// Shells returns the names of those that have a script.
func Shells() []string { return []string{"bash", "zsh", "fish", "powershell"} }

// Script returns what makes a shell ask lineal, or false if the shell is unknown.
func Script(shell string) (string, bool) {
	text, err := scripts.ReadFile("lineal." + strings.Replace(shell, "powershell", "ps1", 1))
	return string(text), err == nil && slices.Contains(Shells(), shell)
}

// A Candidate is a whole word, with no quoting.
type Candidate struct {
	Word string
	// About describes it, in the shells that show that.
	About string
	// Open is set if more may follow in the same word.
	Open bool
}

// Words makes candidates that are complete as they are.
func Words(words ...string) (all []Candidate) {
	for _, word := range words {
		all = append(all, Candidate{Word: word})
	}
	return all
}

// most bounds the candidates from one folder.
const most = 2000

// Write gives a shell's script the candidates that fit the end of a line. Bash replaces only the
// part of a word that follows an "@", a ":" or a quote, and tail is that part as it was typed.
func Write(w io.Writer, shell, line, tail string, all []Candidate) {
	typed, seen := Split(shell, line), map[string]bool{}
	kept := Split(shell, strings.TrimSuffix(line, tail))
	var last Candidate
	for _, c := range all {
		// A control character would end the answer's line, or command the terminal.
		if seen[c.Word] || !strings.HasPrefix(c.Word, typed.Last()) || string(term.Escape(c.Word)) != c.Word {
			continue
		}
		seen[c.Word], last = true, c
		switch about := term.Escape(c.About); shell {
		case "bash":
			fmt.Fprintln(w, kept.finish(c))
		case "fish":
			fmt.Fprintf(w, "%s\t%s\n", c.Word, about)
		default:
			fmt.Fprintf(w, "%s\t%s\t%s\n", map[bool]string{true: "open", false: "whole"}[c.Open], c.Word, cmp.Or(about, " "))
		}
	}
	// Fish puts a space after a word that is alone, unless it ends in a slash.
	if shell == "fish" && len(seen) == 1 && last.Open && !strings.HasSuffix(last.Word, "/") {
		fmt.Fprintln(w, last.Word+map[bool]string{true: ":", false: "@"}[strings.Contains(last.Word, "@")])
	}
}
