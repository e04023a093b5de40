package main

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// notices lists the components, and then gives their files. A text that many share is given once.
func notices(t target, components []component) []byte {
	out := fmt.Appendf(nil, "lineal for %s contains this work of others. Their licences and notices follow.\n\n", t)
	for _, c := range components {
		out = fmt.Appendf(out, "  %s (%s)\n", c.name, strings.Join(c.licences, ", "))
	}
	rule := strings.Repeat("=", 79)
	first := map[string]string{}
	for _, c := range components {
		out = fmt.Appendf(out, "\n%s\n%s\n%[1]s\n", rule, c.name)
		if slices.Contains(c.licences, mozilla) {
			out = fmt.Appendf(out, "\nIts source is under the Mozilla Public License 2.0 (https://mozilla.org/MPL/2.0/).\nIt is at %s.\n", c.source)
		}
		for _, f := range c.files {
			text := string(bytes.TrimRight(f.data, " \r\n"))
			if earlier, ok := first[text]; ok {
				text = "The same text as " + earlier + ", above."
			} else {
				first[text] = f.name + " of " + c.name
			}
			out = fmt.Appendf(out, "\n--- %s\n\n%s\n", f.name, text)
		}
	}
	return out
}
