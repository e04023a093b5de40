// Package term writes for people: text that cannot command the terminal, colour,
// tables, progress bars and drawings of graphs. Start at [Writer].
package term

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"reflect"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"
)

// A Writer is a buffered stream that escapes all that is formatted into it.
type Writer struct {
	*bufio.Writer
	terminal, color bool
}

// IsTerminal reports whether a person is at the other end of f.
func IsTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

// NewWriter returns a writer that uses colour only on a terminal, and obeys NO_COLOR.
func NewWriter(f *os.File) *Writer {
	w := &Writer{Writer: bufio.NewWriterSize(f, 32<<10), terminal: IsTerminal(f)}
	w.color = w.terminal && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb" && enableEscapes(f)
	return w
}

// Text is safe to print, and may be coloured.
type Text string

// Escape spells out control characters, and bytes that are not UTF-8.
func Escape(s string) Text {
	odd := func(r rune) bool {
		return unicode.IsControl(r) || r >= 0x2000 && unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	}
	if utf8.ValidString(s) && !strings.ContainsFunc(s, odd) {
		return Text(s)
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		if odd(r) || r == utf8.RuneError && size == 1 {
			b.WriteString(strings.Trim(strconv.QuoteToASCII(s[:size]), `"`))
		} else {
			b.WriteString(s[:size])
		}
		s = s[size:]
	}
	return Text(b.String())
}

// Sprintf formats, escaping each argument that is not a number or a Text.
func Sprintf(format string, args ...any) Text {
	safe := make([]any, len(args))
	for i, arg := range args {
		_, isText := arg.(Text)
		_, isNamed := arg.(fmt.Stringer)
		if v := reflect.ValueOf(arg); isText || !isNamed && (v.CanInt() || v.CanUint() || v.CanFloat()) {
			safe[i] = arg
		} else {
			safe[i] = Escape(fmt.Sprint(arg))
		}
	}
	return Text(fmt.Sprintf(format, safe...))
}

// Line prints as Sprintf does, and ends the line.
func (w *Writer) Line(format string, args ...any) {
	fmt.Fprintln(w, strings.TrimRight(string(Sprintf(format, args...)), " "))
}

// A Style is a colour or weight.
type Style string

// The styles.
const (
	Bold   Style = "1"
	Dim    Style = "2"
	Red    Style = "31"
	Green  Style = "32"
	Yellow Style = "33"
	Cyan   Style = "36"
)

// Paint returns v in a style, if the writer has colour.
func (w *Writer) Paint(style Style, v any) Text {
	var text Text
	switch v := v.(type) { // a large tree paints thousands of these
	case Text:
		text = v
	case string:
		text = Escape(v)
	default:
		text = Sprintf("%v", v)
	}
	if !w.color || text == "" {
		return text
	}
	return "\x1b[" + Text(style) + "m" + text + "\x1b[0m"
}

// Join joins the texts that are not empty.
func Join(separator Text, texts ...Text) (joined Text) {
	for _, text := range texts {
		if joined != "" && text != "" {
			joined += separator
		}
		joined += text
	}
	return joined
}

// Quote returns a command as it could be typed into a POSIX shell or fish. Backslashes stay
// outside the quotes, since fish takes them for escapes inside.
func Quote(args ...string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		plain := func(r rune) bool {
			return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-./:@=,+%", r)
		}
		if quoted[i] = arg; arg == "" || strings.TrimFunc(arg, plain) != "" {
			quoted[i] = "'" + strings.NewReplacer("'", `'\''`, `\`, `'\\'`).Replace(arg) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

// Tame returns to, unless that is w and a terminal. There it escapes the control
// characters in someone else's text, apart from those that lay out lines.
func (w *Writer) Tame(to io.Writer) io.Writer {
	if to != io.Writer(w) || !w.terminal {
		return to
	}
	return tamer{w}
}

type tamer struct{ w *Writer }

func (t tamer) Write(p []byte) (int, error) {
	for _, b := range p {
		if (b < ' ' || b == 0x7f) && b != '\n' && b != '\r' && b != '\t' {
			fmt.Fprintf(t.w, `\x%02x`, b)
		} else if err := t.w.WriteByte(b); err != nil {
			return 0, err
		}
	}
	return len(p), nil
}
