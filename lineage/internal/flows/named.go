package flows

import (
	"encoding/hex"
	"strings"

	"github.com/zeebo/blake3"

	"lineal/lineage"
	"lineal/lineage/sql"
)

func (c *Catalog) addNamed(to map[origin]bool, st sql.Statement) {
	for _, named := range st.Named {
		if !named.Table.Temporary {
			to[origin{table: c.Name(named.Table), column: c.field(named.Table, named.Name).Name}] = true
		}
	}
}

// Needed returns all the columns that a query needs, given its normalized text. It is nil if
// any is in doubt, or a star may stand for columns that are added later.
func (c *Catalog) Needed(st sql.Statement, text string) *lineage.Columns {
	if !st.Complete() || strings.Contains(strings.ReplaceAll(text, "(*)", ""), "*") {
		return nil
	}
	needed := map[origin]bool{}
	c.addNamed(needed, st)
	for _, outputs := range [][]sql.Output{st.Outputs, st.Influences} {
		for _, o := range outputs {
			for _, from := range o.Sources {
				needed[origin{table: c.Name(from.Table), column: c.field(from.Table, from.Name).Name}] = true
			}
		}
	}
	return &lineage.Columns{Whole: sources(needed)}
}

// Definition returns a digest of the query in a normalized statement that makes a table or a view.
func Definition(text string) string {
	if strings.HasPrefix(text, "create ") || strings.HasPrefix(text, "alter ") {
		if _, query, ok := strings.Cut(text, " as "); ok {
			text = query
		}
	}
	sum := blake3.Sum256([]byte(text))
	return hex.EncodeToString(sum[:8])
}
