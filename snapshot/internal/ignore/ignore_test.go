package ignore

import (
	"strings"
	"testing"
)

func with(t *testing.T, r *Rules, dir, text string) *Rules {
	t.Helper()
	r, err := r.With(dir, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestPatterns(t *testing.T) {
	type paths = []string // a trailing slash marks a folder
	tests := []struct {
		name, text    string
		ignored, kept paths
	}{
		{"name at any depth", "a", paths{"a", "a/", "x/y/a"}, paths{"A", "ab", "a/x"}},
		{"leading slash", "/a", paths{"a"}, paths{"x/a"}},
		{"inner slash", "a/b", paths{"a/b"}, paths{"x/a/b"}},
		{"trailing slash", "a/", paths{"a/", "x/a/"}, paths{"a"}},
		{"last match wins", "*.log\n!k*.log\nkill.log", paths{"a.log", "kill.log"}, paths{"keep.log"}},
		{"star stops at a slash", "a/*.c", paths{"a/x.c", "a/.c"}, paths{"a/b/x.c"}},
		{"question mark is one byte", "?", paths{"a", "\xff"}, paths{"ab", "é"}},
		{"leading **", "**/a/b", paths{"a/b", "a/a/b", "x/y/a/b"}, paths{"a/x/b"}},
		{"inner **", "a/**/b", paths{"a/b", "a/x/y/b"}, paths{"a/xb", "x/a/b"}},
		{"trailing **", "a/**", paths{"a/x", "a/x/y"}, paths{"a/"}},
		{"** within a name", "a**/b", paths{"a/b", "ax/b"}, paths{"ab", "a/x/b"}},
		{"** before an escaped slash", `**\/a`, paths{"x/a", "x/y/a"}, paths{"a"}},
		{"comments", "#a\n #b\n\\#c", paths{" #b", "#c"}, paths{"#a"}},
		{"escapes", "\\!a\n\\*", paths{"!a", "*"}, paths{"a"}},
		{"trailing spaces", "a  \nb\\  \nc\\\\ \nd\t", paths{"a", "b ", `c\`, "d\t"}, paths{"a ", "b", "d"}},
		{"range", "[a-cx-]", paths{"b", "x", "-"}, paths{"d", "y"}},
		{"negated class", "[!a]\n[^a]x", paths{"b", "bx"}, paths{"a", "ax"}},
		{"bracket in a class", `[]a\]]`, paths{"]", "a"}, paths{`\`}},
		{"named class", "[[:digit:][:upper:]]", paths{"7", "Q"}, paths{"q", ":"}},
		{"class never matches a slash", "a[/x]b", paths{"axb"}, paths{"a/b", "d/axb"}},
		{"malformed", "[a\nb\\\n[[:nope:]c]\n!\n/", nil, paths{"[a", "a", "b", `b\`, "c", "!"}},
		{"BOM and CRLF", "\xef\xbb\xbfa\r\nb \r\n", paths{"a", "b"}, paths{"a\r"}},
		{"raw bytes", "\xe9*\n[\x80-\x90]", paths{"\xe9t\xe9", "\x85"}, paths{"\xe8t", "\x91"}},
		{
			"many stars", strings.Repeat("*a", 50) + "b\n" + strings.Repeat("**/a/", 50) + "b",
			paths{strings.Repeat("a", 200) + "b"},
			paths{strings.Repeat("a", 200), strings.Repeat("a/", 200)},
		},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := with(t, nil, "", tt.text)
			for want, list := range map[bool]paths{true: tt.ignored, false: tt.kept} {
				for _, path := range list {
					if got := r.Ignores(strings.CutSuffix(path, "/")); got != want {
						t.Errorf("Ignores(%q) = %v, want %v", path, got, want)
					}
				}
			}
		})
	}
}

func TestDeeperFileWinsInEitherOrder(t *testing.T) {
	const root, sub = "*.log", "!a.log\n/b\nsub"
	for _, r := range []*Rules{
		with(t, with(t, nil, "", root), "sub", sub),
		with(t, with(t, nil, "sub", sub), "", root),
	} {
		for path, want := range map[string]bool{
			"a.log": true, "sub/a.log": false, "subway/a.log": true, "sub/c.log": true,
			"b": false, "sub/b": true, "sub/x/b": false, "sub": false,
		} {
			if got := r.Ignores(path, false); got != want {
				t.Errorf("Ignores(%q) = %v, want %v", path, got, want)
			}
		}
	}
}

func TestWithLeavesItsReceiverAlone(t *testing.T) {
	var none *Rules
	base := with(t, none, "", "a")
	undone, more := with(t, base, "", "!a"), with(t, base, "", "b")
	if none.Ignores("a", false) || !base.Ignores("a", false) || base.Ignores("b", false) {
		t.Error("With changed the rules it was called on")
	}
	if undone.Ignores("a", false) || !more.Ignores("a", false) || !more.Ignores("b", false) {
		t.Error("rules made from one base are not independent")
	}
}

func TestSizeLimit(t *testing.T) {
	r := with(t, nil, "", "a"+strings.Repeat("\n", MaxSize-1))
	if _, err := r.With("", make([]byte, MaxSize+1)); err == nil {
		t.Error("a file over MaxSize was accepted")
	}
}
