package lineage

import (
	"cmp"
	"context"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"

	"lineal/lineage/internal/naming"
	"lineal/lineage/internal/nodes"
)

type oddNamespace struct {
	first *Node
	count int
}

type likeness struct {
	hash  uint64
	asset nodes.Number
}

func (c *checker) checkName(asset *nodes.Record) {
	name := c.nameOf(asset.Number)
	if name.Namespace == "" {
		return
	}
	if c.applies(ruleDuplicate) {
		key, _ := naming.Likeness(name.Namespace, name.Name)
		hash := fnv.New64a()
		hash.Write([]byte(key))
		c.likenesses = append(c.likenesses, likeness{hash.Sum64(), asset.Number})
	}
	if c.chief(asset.Number) != asset.Number {
		return
	}
	all := c.names(asset.Number)
	if !slices.ContainsFunc(all, func(n nodes.Number) bool { return c.Peek(n).Flags&nodes.Stated != 0 }) {
		if n := c.nodeAt(namedRef(asset.Number)); !c.feedsNone(all) {
			c.report(ruleUnnamed, []*Node{n}, "find its right name with lineal search, and join the two with lineal alias",
				"%s is a source of columns, but no job reads or writes that name", n)
		}
	}
	if !slices.ContainsFunc(all, func(n nodes.Number) bool { ns := c.nameOf(n).Namespace; return ns == "" || naming.Standard(ns) }) {
		if c.odd[name.Namespace] == nil {
			c.odd[name.Namespace] = &oddNamespace{}
		}
		odd := c.odd[name.Namespace]
		if odd.count++; odd.first == nil || name.Name < odd.first.Name {
			odd.first = c.nodeAt(namedRef(asset.Number))
		}
	}
}

// feedsNone reports whether no column comes from any of the names.
func (c *checker) feedsNone(names []nodes.Number) bool {
	for _, name := range names {
		for range c.Scan(keyFeeds + name.Key()) {
			return false
		}
	}
	return true
}

// maxAlike bounds the names that each is compared with.
const maxAlike = 256

func (c *checker) finishNames(ctx context.Context) error {
	for namespace, odd := range c.odd {
		c.report(ruleUnnamed, []*Node{odd.first}, "have their producer use a namespace such as postgres://host:5432, or join each to its full name with lineal alias",
			"the namespace %s does not say where its assets are, so other producers cannot name them; it has %d, such as %s", namespace, odd.count, odd.first.Name)
	}
	slices.SortFunc(c.likenesses, func(a, b likeness) int { return cmp.Compare(a.hash, b.hash) })
	for i, a := range c.likenesses {
		if i%256 == 0 && ctx.Err() != nil {
			return context.Cause(ctx)
		}
		for _, b := range c.likenesses[i+1 : min(i+maxAlike, len(c.likenesses))] {
			if b.hash != a.hash {
				break
			}
			c.checkAlike(a.asset, b.asset)
		}
	}
	return nil
}

// checkAlike passes over two names that a person has parted.
func (c *checker) checkAlike(a, b nodes.Number) {
	x, y := c.nameOf(a), c.nameOf(b)
	if x.String() > y.String() {
		x, y, a, b = y, x, b, a
	}
	keyX, foldedX := naming.Likeness(x.Namespace, x.Name)
	keyY, foldedY := naming.Likeness(y.Namespace, y.Name)
	if keyX != keyY || !strings.HasSuffix(foldedX, foldedY) && !strings.HasSuffix(foldedY, foldedX) || c.chief(a) == c.chief(b) || c.ties(a)[b].undone {
		return
	}
	remedy := fmt.Sprintf("if they are one: lineal alias %[1]s %[2]s; if not: lineal alias --undo %[1]s %[2]s", quoted(x), quoted(y))
	c.report(ruleDuplicate, []*Node{c.nodeAt(namedRef(a)), c.nodeAt(namedRef(b))}, remedy, "%s and %s look like one asset", x, y)
}

// quoted is a name as a POSIX shell takes it.
func quoted(name Name) string { return "'" + strings.ReplaceAll(name.String(), "'", `'\''`) + "'" }
