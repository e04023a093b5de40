package released

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

// prose are the keys whose strings are words for people, which a release may change.
var prose = strings.Fields("error hint text reason notes warnings gaps made replay basis left_out")

// growing are the keys of lists in which a later release may find more to say.
var growing = strings.Fields("findings gaps causes")

func (f fixture) compare(want, got Answer) {
	faults := lacks("", want.JSON, got.JSON)
	if got.Exit != want.Exit {
		faults = []string{fmt.Sprintf("it exits with %d, not %d", got.Exit, want.Exit)}
	}
	both := maps.Collect(maps.All(want.Files))
	maps.Copy(both, got.Files)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		if got.Files[name] != want.Files[name] {
			faults = append(faults, fmt.Sprintf("the file %s is %q, not %q", name, got.Files[name], want.Files[name]))
		}
	}
	if len(faults) > 0 {
		f.Errorf("broken promise: lineal %s\n%s\n%s", want.Command, strings.Join(faults[:min(len(faults), 5)], "\n"), got.stderr)
	}
}

func isWords(v any) bool {
	list, isList := v.([]any)
	_, isText := v.(string)
	return isText || isList && !slices.ContainsFunc(list, func(item any) bool { return !isWords(item) })
}

// lacks says what of a recorded document is not in a new one, which may have more keys.
func lacks(path string, want, got any) (faults []string) {
	key := path[strings.LastIndex(path, ".")+1:]
	if slices.Contains(prose, key) && isWords(want) && isWords(got) {
		return nil
	}
	switch want := want.(type) {
	case map[string]any:
		fields, ok := got.(map[string]any)
		if !ok {
			break
		}
		for _, name := range slices.Sorted(maps.Keys(want)) {
			faults = append(faults, lacks(path+"."+name, want[name], fields[name])...)
		}
		return faults
	case []any:
		items, ok := got.([]any)
		if !ok {
			break
		}
		grows := slices.Contains(growing, key)
		if !grows && len(items) != len(want) {
			return []string{fmt.Sprintf("%s has %d items, not %d", path, len(items), len(want))}
		}
		for i, item := range want {
			at := fmt.Sprintf("%s[%d]", path, i)
			if !grows {
				faults = append(faults, lacks(at, item, items[i])...)
			} else if !slices.ContainsFunc(items, func(other any) bool { return lacks(at, item, other) == nil }) {
				faults = append(faults, fmt.Sprintf("%s is gone: %.200v", at, item))
			}
		}
		return faults
	case float64:
		// Processors round a sum of products differently.
		if n, ok := got.(float64); ok && math.Abs(n-want) <= 1e-12*math.Abs(want) {
			return nil
		}
	default:
		if want == got {
			return nil
		}
	}
	return []string{fmt.Sprintf("%s is %.200s, not %.200s", path, fmt.Sprint(got), fmt.Sprint(want))}
}
