package page

import (
	"encoding/json"
	"html/template"
	"reflect"
	"slices"
	"strconv"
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
		"when": words.When, "join": strings.Join, "command": command, "fields": fields, "bars": bars, "figure": figure,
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

func figure(x *float64) string {
	if *x > -1e15 && *x < 1e15 && (*x >= 1000 || *x <= -1000) {
		return strconv.FormatFloat(*x, 'f', 0, 64)
	}
	return strconv.FormatFloat(*x, 'g', 4, 64)
}

// A bar is one of a histogram that is 96 wide and 22 high.
type bar struct{ X, Y, Width, Height int64 }

func bars(counts []int64) (all []bar) {
	width, most := 96/int64(len(counts)), max(1, slices.Max(counts))
	for i, n := range counts {
		height := (n*22 + most - 1) / most
		all = append(all, bar{int64(i) * width, 22 - height, width - 1, height})
	}
	return all
}
