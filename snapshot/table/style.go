package table

import (
	"bytes"
	"fmt"

	"lineal/snapshot/internal/scalar"
)

// evidence is a set of the ways in which a column's fields were seen to be written.
type evidence uint8

const (
	notNumber   evidence = 1 << iota
	onlyPoint            // 12.5 or 1,234.5
	onlyComma            // 12,5 or 1.234,5
	eitherPoint          // 1.234
	eitherComma          // 1,234
)

func evidenceOf(text []byte) evidence {
	if k, _, _ := new(classifier).classify(field, text); k == null || k == marker || k == integer {
		return 0
	}
	reads := func(style scalar.Style) bool {
		k, _, _ := (&classifier{style: style}).classify(field, text)
		return k == integer || k == number
	}
	asPoint, asComma := reads(scalar.DecimalPoint), reads(scalar.DecimalComma)
	switch point, comma := bytes.ContainsRune(text, '.'), bytes.ContainsRune(text, ','); {
	case !asPoint && !asComma:
		return notNumber
	case point && !asComma:
		return onlyPoint
	case comma && !asPoint:
		return onlyComma
	case comma:
		return eitherComma
	case point && asPoint:
		return eitherPoint
	case point:
		return notNumber // such as the address 192.168.100.200
	}
	return 0
}

// chooseStyles decides how to read each column's numbers. Where the first rows leave a
// doubt it warns, and text stays text.
func (t *Table) chooseStyles() {
	t.styles = make([]scalar.Style, len(t.columns))
	seen, commaSeparates := make([]evidence, len(t.columns)), false
	for _, p := range t.parts {
		commaSeparates = commaSeparates || p.separator == ','
		for column, index := range p.fields {
			if index < len(p.evidence) {
				seen[column] |= p.evidence[index]
			}
		}
	}
	var all evidence
	for _, e := range seen {
		if e&notNumber == 0 {
			all |= e
		}
	}
	// Where commas separate, "12,5" is as likely a list.
	commaTable := !commaSeparates && all&(onlyPoint|onlyComma) == onlyComma
	doubt := func(i int, text string) {
		t.note(note{text, "", fmt.Sprintf("column %s %s; --decimal point or comma settles it", t.columns[i], text)})
	}
	for i, e := range seen {
		switch {
		case t.opts.Decimal == "comma":
			t.styles[i] = scalar.DecimalComma
		case t.opts.Decimal == "point", e&(notNumber|onlyPoint|onlyComma) == onlyPoint:
			t.styles[i] = scalar.DecimalPoint
		case e&notNumber != 0:
		case commaTable, !commaSeparates && e&(onlyPoint|onlyComma) == onlyComma:
			if t.styles[i] = scalar.DecimalComma; e == eitherPoint {
				doubt(i, "has values like 1.234, which were read as thousands")
			}
		case e&(onlyComma|eitherComma) != 0:
			doubt(i, "has commas in what may be numbers, and was read as text")
		}
	}
}
