package page

import (
	"encoding/json"
	"html/template"
	"reflect"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"lineal/repro/audit/internal/words"
	"lineal/snapshot/table"
)

// maxListed bounds each list of the page.
const maxListed = 200

// functions returns those of the template. Each gives plain text, which the template escapes.
func functions() template.FuncMap {
	number := func(n any) int64 { return reflect.ValueOf(n).Int() }
	return template.FuncMap{
		"when": words.When, "join": strings.Join, "command": command, "fields": fields,
		"size":   func(bytes int64) string { return humanize.IBytes(uint64(max(bytes, 0))) },
		"number": func(n any) string { return humanize.Comma(number(n)) },
		"count": func(n any, thing string) string {
			if number(n) != 1 {
				thing += "s"
			}
			return humanize.Comma(number(n)) + " " + thing
		},
		"sentence": func(text string) string {
			if strings.HasPrefix(text, "the ") || strings.HasPrefix(text, "there ") || strings.HasPrefix(text, "only ") {
				text = strings.ToUpper(text[:1]) + text[1:]
			}
			return text + "."
		},
		"estimated": func(c *table.Column, what string) bool { return slices.Contains(c.Estimated, what) },
		// first gives the start of a list, and rest counts what that leaves out.
		"first": func(list any) any {
			return reflect.ValueOf(list).Slice(0, min(reflect.ValueOf(list).Len(), maxListed)).Interface()
		},
		"rest": func(list any) int { return max(0, reflect.ValueOf(list).Len()-maxListed) },
	}
}

// command writes arguments as a shell reads them.
func command(args []string) string {
	args = slices.Clone(args)
	for i, arg := range args {
		if arg == "" || strings.ContainsAny(arg, " \t\r\n'\"\\$`|&;<>()[]{}*?!#~^") {
			args[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(args, " ")
}

// fields returns those of a JSON object as text, or else the whole value under no name.
func fields(value json.RawMessage) map[string]string {
	var object map[string]json.RawMessage
	if json.Unmarshal(value, &object) != nil || len(object) == 0 {
		object = map[string]json.RawMessage{"": value}
	}
	texts := map[string]string{}
	for name, raw := range object {
		text := string(raw)
		_ = json.Unmarshal(raw, &text) // what is no string stays as it was written
		texts[name] = text
	}
	return texts
}
