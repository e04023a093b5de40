package term

import (
	"bufio"
	"strings"
	"testing"

	"lineal/lineage"
)

func TestMarkupInANameStaysTextInADrawing(t *testing.T) {
	for name, labels := range map[string][2]string{
		`"]; x [URL="a"]\N`:    {`\"]; x [URL=\"a\"]\\N`, `#34;]; x [URL=#34;a#34;]#92;N`},
		"<b>&lt;\n%%{init}":    {`<b>&amp;lt;\\n%%{init}`, `#60;b#62;#38;lt;#92;n#37;#37;{init}`},
		"`**a**` [b](c) $$d$$": {"`**a**` [b](c) $$d$$", `#96;#42;#42;a#42;#42;#96; [b]#40;c) #36;#36;d#36;#36;`},
		"1. __a__ b_c fa:fa-d": {"1. __a__ b_c fa:fa-d", `1#46; #95;#95;a#95;#95; b_c fa#58;fa-d`},
	} {
		var text strings.Builder
		w, r := &Writer{Writer: bufio.NewWriter(&text)}, &lineage.Result{Nodes: []*lineage.Node{{Kind: "dataset", Name: name}}}
		w.Dot(r)
		w.Mermaid(r)
		if w.Flush(); !strings.Contains(text.String(), `[label="`+labels[0]+`", shape=box];`) || !strings.Contains(text.String(), `n0["`+labels[1]+`"]`) {
			t.Errorf("%q is drawn as\n%s", name, &text)
		}
	}
}
