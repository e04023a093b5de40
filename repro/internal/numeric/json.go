package numeric

import (
	"bufio"
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A walk goes through two JSON texts in step.
type walk struct {
	*comparison
	a, b *tokens
	path []step
}

// A step leads to the member with a key, or else to the element at an index.
type step struct {
	key   token
	index int
}

// json compares any number of values in a row, so it serves JSON Lines too.
func (c *comparison) json(recorded, replayed *bufio.Reader) (err error) {
	w := walk{comparison: c, a: &tokens{stream: recorded}, b: &tokens{stream: replayed}}
	for err == nil {
		x, y := w.a.next(), w.b.next()
		if x.text == "" && y.text == "" {
			break
		} else if x.text == "" {
			err = onlyIn(w.place(y), false)
		} else if y.text == "" {
			err = onlyIn(w.place(x), true)
		} else {
			err = w.value(x, y)
		}
	}
	return cmp.Or(w.a.err, w.b.err, err)
}

// place returns words such as "line 3, folds[2].loss".
func (w walk) place(at token) string {
	var path strings.Builder
	for _, s := range w.path {
		if s.key.text == "" {
			fmt.Fprintf(&path, "[%d]", s.index)
		} else {
			path.WriteString("." + short(strings.Trim(s.key.text, `"`)))
		}
	}
	return strings.TrimSuffix(fmt.Sprintf("line %d, %s", at.line, strings.TrimPrefix(path.String(), ".")), ", ")
}

func (w walk) into(s step) walk {
	w.path = append(w.path, s)
	return w
}

// value compares the values that start with x and y.
func (w walk) value(x, y token) error {
	for _, t := range []token{x, y} {
		if !t.opens() && !t.isScalar() {
			return malformed(t)
		}
	}
	switch {
	case len(w.path) > maxDepth:
		return fmt.Errorf("line %d: it nests more than %d levels deep", x.line, maxDepth)
	case x.text == "[" && y.text == "[":
		return w.list()
	case x.text == "{" && y.text == "{":
		return w.object()
	case x.text == y.text || x.meaning() == y.meaning() || w.numerals(x.text, y.text, func() string { return w.place(x) }):
		return nil
	case x.isString() && y.isString():
		return differ(w.place(x), x.text, y.text)
	}
	return other(contrast(w.place(x), short(x.text), short(y.text)))
}

// item passes the comma before the item at index, and returns the item's first
// token. If the closing mark comes instead, more is false.
func (s *tokens) item(index int, closing string) (t token, more bool, err error) {
	if t = s.next(); t.text == closing {
		return t, false, nil
	}
	if index > 0 {
		if t.text != "," {
			return t, false, malformed(t)
		}
		t = s.next()
	}
	if t.text == "" || t.closes() || closing == "}" && (!t.isString() || !t.isScalar()) {
		return t, false, malformed(t)
	}
	return t, true, nil
}

func (w walk) list() error {
	w = w.into(step{})
	for i := 0; ; i++ {
		w.path[len(w.path)-1].index = i
		x, moreA, errA := w.a.item(i, "]")
		y, moreB, errB := w.b.item(i, "]")
		if err := cmp.Or(errA, errB); err != nil || !moreA && !moreB {
			return err
		} else if moreA != moreB {
			return onlyIn(w.place(x), moreA)
		} else if err := w.value(x, y); err != nil {
			return err
		}
	}
}

// object streams for as long as the keys come in the same order.
func (w walk) object() error {
	w.path = slices.Grow(w.path, 1)
	for i := 0; ; i++ {
		x, moreA, errA := w.a.item(i, "}")
		y, moreB, errB := w.b.item(i, "}")
		switch err := cmp.Or(errA, errB); {
		case err != nil || !moreA && !moreB:
			return err
		case !moreB:
			return onlyIn(w.into(step{key: x}).place(x), true)
		case !moreA:
			return onlyIn(w.into(step{key: y}).place(x), false)
		case x.meaning() != y.meaning():
			return w.reordered(x, y)
		}
		if err := w.member(x); err != nil {
			return err
		}
	}
}

// member compares what follows a key in both files.
func (w walk) member(key token) error {
	for _, colon := range []token{w.a.next(), w.b.next()} {
		if colon.text != ":" {
			return malformed(colon)
		}
	}
	return w.into(step{key: key}).value(w.a.next(), w.b.next())
}
