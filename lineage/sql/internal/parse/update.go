package parse

import (
	"slices"

	"lineal/lineage/sql/internal/lex"
)

// target returns the write of a table that a FROM clause names.
func (p *Parser) target(t *Table) *Write {
	if t == nil || t.CTE != nil && p.Dialect == lex.TSQL {
		p.fail("a table to change, not a query")
	}
	t.Target, t.CTE = true, nil
	return p.addWrite(t)
}

// restated returns the entry of from that is the target itself, as in T-SQL's
// UPDATE t … FROM orders t.
func (p *Parser) restated(head From, from []From) *Table {
	if head.Table == nil || head.Alias != "" {
		return nil
	}
	if len(head.Table.Parts) == 1 {
		return p.mention(from, head.Table.Parts[0])
	}
	for _, f := range from[:min(len(from), maxTargets)] {
		if f.Table != nil && slices.Equal(f.Table.Parts, head.Table.Parts) {
			return f.Table
		}
	}
	return nil
}

func (p *Parser) update() *Write {
	p.i++
	p.modifiers()
	from := p.from()
	p.expect("set")
	actions := p.assignments(from)
	p.output()
	t := from[0].Table
	if actions[0].Table != nil {
		t = actions[0].Table
	}
	if p.take("from") {
		more := p.from()
		if same := p.restated(from[0], more); same != nil && p.Dialect == lex.TSQL {
			from[0].Table.Target, t, from = true, same, nil
			for i := range actions {
				actions[i].Table = nil
			}
		}
		from = append(from, more...)
	}
	w := p.target(t)
	for _, a := range actions {
		if a.Table != nil && !a.Table.Target {
			p.target(a.Table)
		}
	}
	w.From, w.Actions = from, actions
	p.where(w)
	return w
}

func (p *Parser) delete() *Write {
	p.i++
	p.modifiers()
	p.take("from")
	if p.isName(1) {
		p.take("table")
	}
	heads := p.from()
	p.output()
	var more []From
	restates := p.is("from") || p.Dialect == lex.MySQL
	if p.takeAny("from", "using") {
		more = p.from()
	}
	var w *Write
	var from []From
	for _, head := range heads {
		t := p.restated(head, more)
		if t != nil && restates {
			head.Table.Target = true
		} else {
			t, from = head.Table, append(from, head)
		}
		if head.Join == Comma {
			w = p.target(t)
		}
	}
	w.From = append(from, more...)
	p.where(w)
	return w
}

func (p *Parser) merge() *Write {
	p.i++
	p.modifiers()
	p.take("into")
	target := p.source()
	w := p.target(target.Table)
	p.expect("using")
	source := p.source()
	p.expect("on")
	source.Join, source.On = Left, []Expr{p.expr()}
	w.From = []From{target, source}
	for p.take("when") {
		p.take("not")
		p.expect("matched")
		_ = p.take("by", "source") || p.take("by", "target")
		if p.take("and") {
			w.Where = append(w.Where, p.expr())
		}
		p.expect("then")
		switch {
		case p.take("update", "set", "*"), p.take("insert", "*"):
			w.Actions = append(w.Actions, Action{All: true})
		case p.take("insert", "row"):
			w.Actions = append(w.Actions, Action{All: true, Row: true})
		case p.take("update", "set"):
			w.Actions = append(w.Actions, p.assignments(w.From[:1])...)
		case p.take("delete"), p.take("do", "nothing"), p.take("insert", "default", "values"):
		case p.take("insert"):
			a := Action{Insert: true, Columns: p.names()}
			p.expect("values")
			a.Query = p.row()
			w.Actions = append(w.Actions, a)
		default:
			p.fail("UPDATE, INSERT or DELETE")
		}
		p.where(w)
	}
	return w
}
