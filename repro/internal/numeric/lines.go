package numeric

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

func (c *comparison) lines(recorded, replayed *bufio.Reader) error {
	a, b := bufio.NewScanner(recorded), bufio.NewScanner(replayed)
	a.Buffer(nil, maxPiece)
	b.Buffer(nil, maxPiece)
	for line := 1; ; line++ {
		moreA, moreB := a.Scan(), b.Scan()
		if err := cmp.Or(a.Err(), b.Err()); errors.Is(err, bufio.ErrTooLong) {
			return errTooLong
		} else if err != nil || !moreA && !moreB {
			return err
		}
		if moreA != moreB {
			return onlyIn(fmt.Sprint("line ", line), moreA)
		}
		if err := c.line(line, a.Text(), b.Text()); err != nil {
			return err
		}
	}
}

func (c *comparison) line(number int, a, b string) error {
	var name string // the last word that is not a number, as in "loss: 0.31"
	place := func() string {
		if name == "" {
			return fmt.Sprint("line ", number)
		}
		return fmt.Sprintf("line %d, %s", number, short(name))
	}
	for restA, restB := a, b; restA != restB; {
		x, y := firstPiece(restA), firstPiece(restB)
		if x != y && !c.numerals(x, y, place) {
			return differ(fmt.Sprint("line ", number), a, b)
		}
		if _, ok := parse(x); !ok && (inWord(x, 0) || x[0] == '"') {
			name = strings.Trim(x, `"`)
		}
		restA, restB = restA[len(x):], restB[len(y):]
	}
	return nil
}

// firstPiece returns a word, a quoted string or one other byte. A number counts only
// if it is a whole word, so those in v1.5, 1.2.3, a/0.5 and 10:30:15.2 do not.
func firstPiece(text string) string {
	end := 0
	if strings.HasPrefix(text, `"`) {
		for end = 1; end < len(text) && text[end] != '"'; end++ {
			if text[end] == '\\' {
				end++
			}
		}
		return text[:min(end+1, len(text))]
	}
	for end < len(text) && inWord(text, end) {
		end++
	}
	if end > 1 && text[end-1] == '.' && strings.Contains(text[:end-1], ".") {
		end-- // a full stop
	}
	return text[:min(max(end, 1), len(text))]
}

func inWord(text string, i int) bool {
	b := text[i]
	if b == ':' {
		return i > 0 && i+1 < len(text) && isDigit(text[i+1]) && isClock(text[:i])
	}
	return isDigit(b) || 'a' <= b|0x20 && b|0x20 <= 'z' || b >= utf8.RuneSelf || strings.IndexByte(`_.+-/\`, b) >= 0
}

// isClock tells the start of a time from a name that ends in a digit, as f1 does.
func isClock(word string) bool { return isDigit(word[0]) && isDigit(word[len(word)-1]) }
