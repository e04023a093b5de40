package promise

import (
	"slices"
	"testing"
)

func TestOnlyAddingKeepsAPromise(t *testing.T) {
	broken, added := compare(
		[]string{".kept string", ".gone string", ".retyped string", ".loosened string", ".tightened string optional"},
		[]string{".kept string", ".new string", ".retyped integer", ".loosened string optional", ".tightened string"},
	)
	if !slices.Equal(broken, []string{".gone string", ".loosened string", ".retyped string"}) {
		t.Errorf("broken: %q", broken)
	}
	if !slices.Equal(added, []string{".loosened string optional", ".new string", ".retyped integer", ".tightened string"}) {
		t.Errorf("added: %q", added)
	}
}

func TestUnlistedKeys(t *testing.T) {
	keys := NewKeys([]string{"* .error string", "log .n integer", "log .by object optional", "log .by.* array", "log .by.*[] as .", "log .raw any"})
	doc := map[string]any{"error": "x", "n": 1.5, "raw": []any{true}, "new": true, "by": map[string]any{"k": []any{map[string]any{"n": 2.0, "more": "x"}}}}
	if got := keys.Unlisted("log", doc); !slices.Equal(got, []string{".more string", ".n number", ".new boolean"}) {
		t.Errorf("unlisted: %q", got)
	}
}
