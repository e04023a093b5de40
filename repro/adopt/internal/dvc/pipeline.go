package dvc

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A pipeline is a dvc.yaml. The lock beside it has the commands and paths with their
// templates filled in, but neither a stage's folder nor which outputs are metrics.
type pipeline struct {
	Stages  map[string]*definition
	Vars    []any
	Metrics []any
}

type definition struct {
	Wdir                 string
	Outs, Metrics, Plots []any
	Vars                 []any
	Foreach              any
	Matrix               yaml.Node
	Do                   *definition
}

// body is the part that describes one stage, if the definition is a loop.
func (d *definition) body() *definition {
	if d.Do != nil {
		return d.Do
	}
	return d
}

// declares reports whether a list of outputs has a path, whatever its templates stood for,
// and returns its options.
func declares(list []any, name string) (options map[string]any, ok bool) {
	for _, out := range list {
		named, hasOptions := plain(out).(map[string]any)
		if !hasOptions {
			named = map[string]any{fmt.Sprint(out): nil}
		}
		for template, value := range named {
			if fits(path.Clean(template), path.Clean(name)) {
				options, _ = value.(map[string]any)
				return options, true
			}
		}
	}
	return nil, false
}

// fits reports whether some values for each ${...} in a template give the text.
func fits(template, text string) bool {
	literal, template, more := strings.Cut(template, "${")
	text, ok := strings.CutPrefix(text, literal)
	for ok && more {
		_, template, _ = strings.Cut(template, "}")
		if literal, template, more = strings.Cut(template, "${"); !more {
			return strings.HasSuffix(text, literal)
		}
		_, text, ok = strings.Cut(text, literal)
	}
	return ok && text == ""
}

// A scope has the values that templates may name, the first to count first.
type scope []any

// get returns the value of a name such as train.dirs[0], or nil.
func (s scope) get(name string) any {
	parts := strings.FieldsFunc(strings.TrimSpace(name), func(r rune) bool { return strings.ContainsRune(".[]", r) })
	for _, v := range s {
		for _, part := range parts {
			list, _ := v.([]any)
			named, _ := plain(v).(map[string]any)
			if i, err := strconv.Atoi(part); err == nil && i >= 0 && i < len(list) {
				v = list[i]
			} else {
				v = named[part]
			}
		}
		if v != nil {
			return v
		}
	}
	return nil
}

// resolve returns the value of a text that is only a template, and any other as it is.
func (s scope) resolve(v any) any {
	if text, ok := v.(string); ok && strings.HasPrefix(text, "${") {
		return s.get(strings.TrimSuffix(text[2:], "}"))
	}
	return plain(v)
}

// folderOf returns the folder of a stage, from that of the pipeline. Item is what follows
// the @ in its name, and load reads a file of values.
func (p *pipeline) folderOf(d *definition, item string, load func(name string) any) (string, error) {
	template, folder := d.body().Wdir, ""
	if !strings.Contains(template, "${") {
		return template, nil
	}
	var values scope
	for _, v := range slices.Concat([]any{"params.yaml"}, p.Vars, d.body().Vars) {
		if name, ok := v.(string); ok {
			name, _, _ = strings.Cut(name, ":")
			v = load(name)
		}
		values = append(values, v)
	}
	values = slices.Insert(values, 0, any(map[string]any{"key": item, "item": d.item(values, item)}))
	for {
		literal, rest, more := strings.Cut(template, "${")
		if folder += literal; !more {
			return folder, nil
		}
		name, rest, _ := strings.Cut(rest, "}")
		switch v := plain(values.get(name)).(type) {
		case string, int:
			folder, template = folder+fmt.Sprint(v), rest
		default:
			return "", fmt.Errorf("its wdir has ${%s}, whose value was not found", name)
		}
	}
}

// item returns the value of a loop's variable in the stage with the given suffix.
func (d *definition) item(values scope, suffix string) any {
	switch over := plain(values.resolve(d.Foreach)).(type) {
	case map[string]any:
		return over[suffix]
	case []any:
		if i, err := strconv.Atoi(suffix); err == nil && i >= 0 && i < len(over) && slices.ContainsFunc(over, isComposite) {
			return over[i]
		}
		return suffix
	}
	// A matrix joins a value of each variable with dashes, or its name and place if it has parts.
	item := map[string]any{}
	for i := 0; i+1 < len(d.Matrix.Content); i += 2 {
		name, best := d.Matrix.Content[i].Value, ""
		var over any
		_ = d.Matrix.Content[i+1].Decode(&over) // then nothing is found
		list, _ := values.resolve(over).([]any)
		for place, v := range list {
			label := fmt.Sprint(v)
			if isComposite(v) {
				label = name + strconv.Itoa(place)
			}
			if strings.HasPrefix(suffix+"-", label+"-") && len(label) > len(best) {
				item[name], best = v, label
			}
		}
		suffix = strings.TrimPrefix(suffix[len(best):], "-")
	}
	return item
}

func isComposite(v any) bool {
	switch plain(v).(type) {
	case map[string]any, []any:
		return true
	}
	return false
}
