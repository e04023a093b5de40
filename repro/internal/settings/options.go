package settings

import (
	"maps"
	"strconv"
	"strings"
	"unicode/utf8"
)

const (
	maxOptions     = 100
	maxOptionName  = 100
	maxOptionValue = 256
)

// Options returns a command's own options by name, without dashes or Hydra's
// "+", or nil. It reads --lr 0.1, --lr=0.1, -b 32, lr=0.1 and +model.depth=3.
// An option with no value is "true". The values of a repeated option, and a row
// of numbers as in --layers 64 32, are joined with commas. A switch followed by
// an operand cannot be told from an option with a value, and is read as one.
//
// The options of launchers, such as python, uv run and torchrun, are skipped,
// and a script given as text has none. Only the first 100 names are kept. A
// name over 100 bytes, or a value over 256 or not in UTF-8, is left out rather
// than cut, so that no part of a secret escapes masking.
func Options(args []string) map[string]string {
	for len(args) > 0 {
		rest, ok := launched(args)
		if !ok {
			break
		}
		args = rest
	}
	options := make(map[string]string)
	for rest := args[min(1, len(args)):]; len(rest) > 0; {
		var name, value string
		name, value, rest = cutOption(rest)
		if earlier, isRepeated := options[name]; isRepeated {
			if len(earlier) <= maxOptionValue {
				options[name] = earlier + "," + value
			}
		} else if name != "" && len(options) < maxOptions {
			options[name] = value
		}
	}
	maps.DeleteFunc(options, func(_, value string) bool { return len(value) > maxOptionValue || !utf8.ValidString(value) })
	if len(options) == 0 {
		return nil
	}
	return options
}

// cutOption takes one option off args. name is "" if the first word is none.
func cutOption(args []string) (name, value string, rest []string) {
	name, value, isAssigned := splitOption(args[0])
	if rest = args[1:]; name == "" || isAssigned {
		return name, value, rest
	}
	if len(rest) == 0 || rest[0] == "--" {
		return name, "true", rest
	}
	if next, _, _ := splitOption(rest[0]); next != "" {
		return name, "true", rest
	}
	n := 1
	for n < len(rest) && isNumber(rest[0]) && isNumber(rest[n]) {
		n++
	}
	return name, strings.Join(rest[:n], ","), rest[n:]
}

// splitOption reads --name, --name=value or name=value.
func splitOption(word string) (name, value string, isAssigned bool) {
	name, value, isAssigned = strings.Cut(word, "=")
	if !isAssigned && (!strings.HasPrefix(word, "-") || isNumber(word)) {
		return "", "", false
	}
	// Hydra has group/option=value, but data/date=2024/a.csv is a path.
	isPath := strings.Contains(name, "/") && (!isAssigned || strings.ContainsAny(value, "/."))
	if name = strings.TrimLeft(name, "-+"); isPath || !isOptionName(name) {
		return "", "", false
	}
	return name, value, isAssigned
}

func isOptionName(name string) bool {
	if name == "" || len(name) > maxOptionName || !isNameByte(name[0]) || isDigit(name[0]) {
		return false
	}
	return !strings.ContainsFunc(name, func(r rune) bool {
		return r >= utf8.RuneSelf || !isNameByte(byte(r)) && !strings.ContainsRune("-./@", r)
	})
}

func isNumber(word string) bool {
	_, err := strconv.ParseFloat(word, 64)
	return err == nil
}
