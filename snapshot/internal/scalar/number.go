// Package scalar reads the numbers and times in a table's cells, and gives each
// value one spelling. It never passes an exact number through a float.
package scalar

import (
	"bytes"
	"strconv"
)

// exactDigits is how many decimal digits every float64 keeps.
const exactDigits = 15

var tens = [exactDigits + 1]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

func isDigit(c byte) bool { return c-'0' < 10 }

// Number reads a decimal number, and says whether it is written as an integer.
// Codes such as 007 and +4930 are not numbers.
func Number(text []byte) (x float64, integer, ok bool) {
	i := 0
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		i++
	}
	start, mantissa := i, uint64(0)
	for ; i < len(text) && isDigit(text[i]); i++ {
		mantissa = mantissa*10 + uint64(text[i]-'0')
	}
	whole, fraction := i-start, 0
	integer = i == len(text)
	if i < len(text) && text[i] == '.' {
		for i++; i < len(text) && isDigit(text[i]); i++ {
			mantissa = mantissa*10 + uint64(text[i]-'0')
			fraction++
		}
	}
	switch {
	case whole+fraction == 0, whole > 1 && text[start] == '0', integer && text[0] == '+':
		return 0, false, false
	case i == len(text) && whole+fraction <= exactDigits:
		if x = float64(int64(mantissa)); fraction > 0 {
			x /= tens[fraction]
		}
		if text[0] == '-' {
			x = -x
		}
		return x, integer, true
	case i < len(text) && (text[i]|0x20 != 'e' || len(text)-i > len("e+0308") || bytes.IndexByte(text, '_') >= 0):
		return 0, false, false
	}
	x, err := strconv.ParseFloat(string(text), 64)
	return x, integer, err == nil
}

// AppendNumber appends the one spelling that all equal numbers have. Text is one
// that Number accepts.
func AppendNumber(dst, text []byte) []byte {
	exponent := 0
	if i := bytes.IndexAny(text, "eE"); i >= 0 {
		exponent, _ = strconv.Atoi(string(text[i+1:]))
		text = text[:i]
	}
	start := len(dst)
	if text[0] == '-' {
		dst = append(dst, '-')
	}
	first, inFraction := len(dst), false
	for _, c := range text {
		if inFraction {
			exponent--
		}
		if c == '.' {
			inFraction = true
		} else if isDigit(c) && (c != '0' || len(dst) > first) {
			dst = append(dst, c)
		}
	}
	if len(dst) == first {
		return append(dst[:start], '0')
	}
	for ; dst[len(dst)-1] == '0'; exponent++ {
		dst = dst[:len(dst)-1]
	}
	return strconv.AppendInt(append(dst, 'e'), int64(exponent), 10)
}

// A Style is a way to write numbers.
type Style uint8

// The styles. Spaces and apostrophes may also group the digits of the last two.
const (
	Plain        Style = iota // 1234.5
	DecimalPoint              // 1,234.5
	DecimalComma              // 1.234,5
)

// AppendPlain appends a number in the Plain style. It fails if a separator is out
// of place, and leaves all else for Number to judge.
func (s Style) AppendPlain(dst, text []byte) ([]byte, bool) {
	if s == Plain {
		return append(dst, text...), true
	}
	point, group := byte('.'), ","
	if s == DecimalComma {
		point, group = ',', "."
	}
	digits, grouped := 0, false
	for len(text) > 0 && text[0] != point && text[0]|0x20 != 'e' {
		if c := text[0]; isDigit(c) || c == '-' || c == '+' {
			if dst, text = append(dst, c), text[1:]; isDigit(c) {
				digits++
			}
			continue
		}
		before := len(text)
		for _, mark := range [...]string{group, " ", "\u00a0", "\u202f", "'", "’"} {
			if len(text) == before && len(text) >= len(mark) && string(text[:len(mark)]) == mark {
				text = text[len(mark):]
			}
		}
		if len(text) == before || digits == 0 || digits > 3 || grouped && digits != 3 {
			return dst, false
		}
		digits, grouped = 0, true
	}
	if len(text) > 0 && text[0] == point {
		dst, text = append(dst, '.'), text[1:]
	}
	return append(dst, text...), !grouped || digits == 3
}
