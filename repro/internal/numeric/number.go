package numeric

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Close reports whether |a-b| <= tolerance * max(1, |a|, |b|). NaN is close only to
// NaN, and an infinity only to itself.
func Close(a, b, tolerance float64) bool { return gap(a, b) <= tolerance }

// gap returns the least tolerance at which a and b are close, or NaN if none is.
func gap(a, b float64) float64 {
	if a == b || math.IsNaN(a) && math.IsNaN(b) {
		return 0
	}
	scale := max(1, math.Abs(a), math.Abs(b))
	if math.IsInf(a-b, 0) {
		return math.Abs(a/scale - b/scale)
	}
	return math.Abs(a-b) / scale
}

// parse reads a decimal number. It refuses what is more likely an id: one with a
// leading zero, or one beyond the range of a float, as the hash 12e4567 is.
func parse(text string) (float64, bool) {
	switch digits := strings.TrimLeft(text, "+-"); digits {
	case "nan", "NaN", "NAN":
		return math.NaN(), true
	case "inf", "Inf", "INF", "Infinity":
	default:
		if strings.Trim(digits, "0123456789.eE+-") != "" || len(digits) > 1 && digits[0] == '0' && isDigit(digits[1]) {
			return 0, false
		}
	}
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isInteger(text string) bool { return strings.Trim(text, "0123456789+-") == "" }

// numerals reports whether a and b are numbers that some tolerance accepts, and
// if so notes how they differ. It calls place only to name a new largest gap.
func (c *comparison) numerals(a, b string, place func() string) bool {
	x, okX := parse(a)
	y, okY := parse(b)
	if !okX || !okY || isInteger(a) && isInteger(b) && a != b {
		return false
	}
	return c.numbers(x, y, func() string { return contrast(place(), short(a), short(b)) })
}

func (c *comparison) numbers(x, y float64, describe func() string) bool {
	g := gap(x, y)
	if g > 0 {
		c.Numbers++
	}
	if g > c.Largest {
		c.Largest, c.Where = g, describe()
	}
	return !math.IsNaN(g)
}

func contrast(place, a, b string) string { return fmt.Sprintf("%s: was %s, now %s", place, a, b) }

// differ describes two texts, from shortly before the point where they part.
func differ(place, a, b string) other {
	same := 0
	for same < min(len(a), len(b)) && a[same] == b[same] {
		same++
	}
	if cut := same - maxShown/2; cut > 0 {
		for cut < same && !utf8.RuneStart(a[cut]) {
			cut++
		}
		a, b = "..."+a[cut:], "..."+b[cut:]
	}
	return other(contrast(place, shown(a), shown(b)))
}

// maxShown is how many characters of a value go into a message.
const maxShown = 60

// short returns the start of a text, made safe for a terminal.
func short(text string) string {
	if utf8.RuneCountInString(text) > maxShown {
		text = fmt.Sprintf("%.*s...", maxShown, text)
	}
	quoted := strconv.Quote(text)
	return strings.NewReplacer(`\"`, `"`, `\\`, `\`).Replace(quoted[1 : len(quoted)-1])
}

// shown is short, in quotation marks unless it has them or is a number.
func shown(text string) string {
	if _, ok := parse(text); ok || strings.HasPrefix(text, `"`) {
		return short(text)
	}
	return `"` + short(text) + `"`
}

// onlyIn describes a part that one file has where the other has ended.
func onlyIn(place string, recorded bool) other {
	if recorded {
		return other(place + ": only in the recorded file")
	}
	return other(place + ": only in the replayed file")
}
