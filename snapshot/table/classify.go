package table

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"lineal/snapshot/internal/scalar"
)

// A classifier reads the cells of one column.
type classifier struct {
	style  scalar.Style
	buffer []byte
}

// classify returns what a cell holds. A number or a time also has a value, in seconds
// for a time, and a text with no spaces or grouping that is valid until the next call.
func (c *classifier) classify(k kind, text []byte) (_ kind, x float64, plain []byte) {
	if k == field {
		if c.style != scalar.DecimalComma && len(text) < len("2006-01-02") { // the commonest case, taken early
			if x, whole, ok := scalar.Number(text); ok && whole {
				return integer, x, text
			} else if ok {
				return number, x, text
			}
		}
		if len(text) > 0 && (text[0] == ' ' || text[len(text)-1] == ' ') {
			text = bytes.Trim(text, " ")
		}
		if len(text) == 0 {
			return marker, 0, text
		}
		if text[0] > '9' || text[0] < '+' {
			return word(text)
		}
	}
	if k == field || k == jsonString || k == date || k == timestamp {
		if at, onlyDate, ok := scalar.Time(text); ok {
			if k = timestamp; onlyDate {
				k = date
			}
			return k, float64(at.Seconds) + float64(at.Nanos)/1e9, text
		} else if k != field {
			return plainText, 0, text
		}
	}
	if k != field && k != integer && k != number {
		return k, 0, text
	}
	plain, ok, whole := text, true, false
	if k == field && (c.style == scalar.DecimalComma || c.style == scalar.DecimalPoint && !isPlain(text)) {
		c.buffer, ok = c.style.AppendPlain(c.buffer[:0], text)
		plain = c.buffer
	}
	if ok {
		x, whole, ok = scalar.Number(plain)
	}
	switch {
	case !ok:
		return word(text)
	case whole && k != number:
		return integer, x, plain
	}
	return number, x, plain
}

func isPlain(text []byte) bool {
	for _, c := range text {
		if c < '-' || c > '9' {
			return false
		}
	}
	return true
}

// word classifies a field that is no finite number or time.
func word(text []byte) (kind, float64, []byte) {
	switch string(text) {
	case "true", "True", "TRUE", "false", "False", "FALSE":
		return boolean, 0, text
	case "NA", "N/A", "n/a", "#N/A", "<NA>", "null", "NULL", "None", "NaT", `\N`:
		return marker, 0, text
	case "NaN", "nan", "NAN":
		return number, math.NaN(), text
	case "inf", "Inf", "+Inf", "Infinity", "infinity":
		return number, math.Inf(1), text
	case "-inf", "-Inf", "-Infinity", "-infinity":
		return number, math.Inf(-1), text
	}
	return plainText, 0, text
}

func isFinite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }

// family returns the kind whose values can be compared with those of k.
func (k kind) family() kind {
	switch k {
	case integer:
		return number
	case date:
		return timestamp
	case list:
		return structure
	case binaryText, field, jsonString, marker:
		return plainText
	}
	return k
}

// bare reports whether JSON would write a cell with no quotes.
func (k kind) bare() bool { return k >= boolean && k <= number || k == list || k == structure }

// A spelling writes the cells of one column so that equal values have equal bytes.
type spelling struct {
	classifier
	// family is what the column is compared as. Text is compared exactly.
	family kind
	// strict tells null from empty text, and 1 from "1", which a CSV cannot.
	strict bool
	// binary is set if one side has floats, whose digits beyond a float's do not count.
	binary bool
}

func (s *spelling) append(dst []byte, stated kind, text []byte) []byte {
	if stated == null || len(text) == 0 && !s.strict {
		return append(dst, byte(null))
	}
	family := s.family
	if s.strict && stated.bare() {
		family = stated.family()
	}
	if family == plainText {
		return append(append(dst, byte(plainText)), text...)
	}
	switch k, x, plain := s.classify(stated, text); {
	case k == marker:
		return append(dst, byte(null))
	case family == structure:
		return scalar.AppendJSON(append(dst, byte(family)), text)
	case k.family() != family:
		return append(append(dst, byte(plainText)), text...)
	case k == boolean:
		return append(dst, byte(family), plain[0]|0x20)
	case family == timestamp:
		at, _, _ := scalar.Time(plain)
		return binary.AppendVarint(binary.AppendVarint(append(dst, byte(family)), at.Seconds), at.Nanos)
	case !isFinite(x):
		return strconv.AppendFloat(append(dst, byte(family)), x, 'g', -1, 64)
	case s.binary && k == number && len(plain) > 15 && math.Abs(x) < 1<<53:
		var digits [32]byte
		return scalar.AppendNumber(append(dst, byte(family)), strconv.AppendFloat(digits[:0], x, 'e', -1, 64))
	default:
		return scalar.AppendNumber(append(dst, byte(family)), plain)
	}
}
