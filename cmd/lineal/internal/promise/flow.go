package promise

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"slices"
)

// Most documents are maps, or are passed as any, so their types do not tell their keys.
// This file follows such a value back through variables, fields and calls, whatever the
// order of the statements, to the expressions that it can come from.

// A value is an expression, or the nth result of a call.
type value struct {
	expr ast.Expr
	nth  int
	call *frame
}

// A frame has the arguments of the calls that led to an expression.
type frame struct {
	body  *ast.BlockStmt
	args  map[*types.Var]value
	outer *frame
}

// A store puts a value in a variable, or under a key of it. With ranges, it puts there
// each key of the value (0) or each element (1).
type store struct {
	value
	key    ast.Expr
	ranges bool
	in     *ast.FuncDecl
}

func (s *Source) index(files []*ast.File) {
	for _, file := range files {
		for _, decl := range file.Decls {
			in, _ := decl.(*ast.FuncDecl)
			if in != nil && in.Body != nil {
				s.funcs[s.info.Defs[in.Name].(*types.Func)] = in
			}
			for n := range ast.Preorder(decl) {
				s.indexNode(n, func(to *types.Var, st store) {
					if st.in = in; to != nil {
						s.stores[to.Origin()] = append(s.stores[to.Origin()], st)
					}
				})
			}
		}
	}
}

func (s *Source) indexNode(n ast.Node, add func(*types.Var, store)) {
	assign := func(to ast.Expr, i int, from []ast.Expr, tuple bool) {
		st := store{value: value{expr: from[min(i, len(from)-1)]}}
		if tuple {
			st.nth = i
		}
		if item, ok := to.(*ast.IndexExpr); ok {
			to, st.key = item.X, item.Index
		}
		add(s.variable(to), st)
	}
	switch n := n.(type) {
	case *ast.AssignStmt:
		for i, to := range n.Lhs {
			assign(to, i, n.Rhs, len(n.Lhs) != len(n.Rhs))
		}
	case *ast.ValueSpec:
		for i := 0; i < len(n.Names) && n.Values != nil; i++ {
			assign(n.Names[i], i, n.Values, len(n.Names) != len(n.Values))
		}
	case *ast.RangeStmt:
		for i, to := range []ast.Expr{n.Key, n.Value} {
			add(s.variable(to), store{value: value{expr: n.X, nth: i}, ranges: true})
		}
	case *ast.CompositeLit:
		for field, from := range s.fields(n) {
			add(field, store{value: value{expr: from}})
		}
	case *ast.CallExpr:
		if f, ok := s.object(n.Fun).(*types.Func); ok {
			for parameter, v := range arguments(f.Origin().Signature(), n, nil) {
				add(parameter, store{value: v})
			}
		}
	}
}

// fields returns what a literal gives to each field, if it is of a struct.
func (s *Source) fields(literal *ast.CompositeLit) map[*types.Var]ast.Expr {
	t, ok := deref(s.info.TypeOf(literal)).Underlying().(*types.Struct)
	if !ok {
		return nil
	}
	given := map[*types.Var]ast.Expr{}
	for i, e := range literal.Elts {
		if pair, ok := e.(*ast.KeyValueExpr); ok {
			given[s.variable(pair.Key)] = pair.Value
		} else {
			given[t.Field(i)] = e
		}
	}
	return given
}

func arguments(f *types.Signature, call *ast.CallExpr, in *frame) map[*types.Var]value {
	args := map[*types.Var]value{}
	for i := range min(len(call.Args), f.Params().Len()) {
		if !f.Variadic() || i < f.Params().Len()-1 {
			args[f.Params().At(i)] = value{expr: call.Args[i], call: in}
		}
	}
	return args
}

func (s *Source) object(e ast.Expr) types.Object {
	switch e := ast.Unparen(e).(type) {
	case *ast.Ident:
		return s.info.ObjectOf(e)
	case *ast.SelectorExpr:
		return s.info.ObjectOf(e.Sel)
	}
	return nil
}

func (s *Source) variable(e ast.Expr) *types.Var {
	v, _ := s.object(e).(*types.Var)
	return v
}

func (s *Source) typeOf(v value) types.Type {
	if tuple, ok := s.info.TypeOf(v.expr).(*types.Tuple); ok {
		return tuple.At(v.nth).Type()
	}
	return s.info.TypeOf(v.expr)
}

// A flow follows values within some functions, or within all if that is nil.
type flow struct {
	*Source
	within map[*ast.FuncDecl]bool
	// follows says of which types it looks for the origins.
	follows func(types.Type) bool
	// item, if set, is told of each thing that is put in the value on its way.
	item func(key, item value)
	path []value
}

// origins visits the expressions that a value comes from, as far back as can be told.
func (f flow) origins(v value, visit func(value)) {
	if v.expr = ast.Unparen(v.expr); slices.Contains(f.path, v) || f.info.Types[v.expr].IsNil() {
		return
	}
	f.path = append(slices.Clip(f.path), v)
	if f.info.Types[v.expr].Value != nil || !f.follows(f.typeOf(v)) {
		visit(v)
		return
	}
	known := false
	switch e := v.expr.(type) {
	case *ast.Ident, *ast.SelectorExpr:
		known = f.stored(f.variable(e), v.call, visit)
	case *ast.CallExpr:
		known = f.returned(e, v, visit)
	case *ast.TypeAssertExpr:
		known = true
		f.origins(value{expr: e.X, call: v.call}, visit)
	case *ast.SliceExpr:
		known = true
		f.origins(value{expr: e.X, call: v.call}, visit)
	}
	if !known {
		visit(v)
	}
}

func (f flow) stored(in *types.Var, call *frame, visit func(value)) (known bool) {
	// A library's fields are known by their types.
	if in == nil || in.IsField() && !isProgram(in.Pkg()) {
		return false
	}
	var argument value
	for c := call; c != nil && argument.expr == nil; c = c.outer {
		argument = c.args[in]
	}
	if known = argument.expr != nil; known {
		f.origins(argument, visit)
	}
	for _, st := range f.stores[in.Origin()] {
		isLocal := st.in != nil && st.in.Pos() <= in.Pos() && in.Pos() < st.in.End()
		if !isLocal && (argument.expr != nil || f.within != nil && st.in != nil && !f.within[st.in]) {
			continue
		} else if isLocal {
			st.call = call
		}
		switch {
		case st.key != nil && f.item != nil:
			f.item(value{expr: st.key, call: st.call}, st.value)
		case st.key != nil:
			continue
		case st.ranges:
			literal, ok := st.expr.(*ast.CompositeLit)
			if !ok {
				continue
			}
			for _, e := range literal.Elts {
				if pair, ok := e.(*ast.KeyValueExpr); ok {
					e = []ast.Expr{pair.Key, pair.Value}[st.nth]
				}
				f.origins(value{expr: e, call: st.call}, visit)
			}
		default:
			f.origins(st.value, visit)
		}
		known = true
	}
	return known
}

func (f flow) returned(call *ast.CallExpr, v value, visit func(value)) (known bool) {
	if builtin, ok := f.object(call.Fun).(*types.Builtin); ok && builtin.Name() == "append" {
		f.origins(value{expr: call.Args[0], call: v.call}, visit)
		for _, arg := range call.Args[1:] {
			if call.Ellipsis != token.NoPos {
				f.origins(value{expr: arg, call: v.call}, visit)
			} else if f.item != nil {
				f.item(value{}, value{expr: arg, call: v.call})
			}
		}
		return true
	}
	if f.info.Types[call.Fun].IsType() && types.IsInterface(f.typeOf(v)) {
		f.origins(value{expr: call.Args[0], call: v.call}, visit)
		return true
	}
	return f.results(value{expr: call.Fun, call: v.call}, call, v.nth, visit)
}

// results visits the origins of the nth result of a function. Call may be nil.
func (f flow) results(function value, call *ast.CallExpr, nth int, visit func(value)) (known bool) {
	callees := flow{Source: f.Source, within: f.within, follows: is[*types.Signature], path: f.path}
	callees.origins(function, func(callee value) {
		in := &frame{outer: callee.call}
		var signature *types.Signature
		if literal, ok := callee.expr.(*ast.FuncLit); ok {
			in.body, signature = literal.Body, f.info.TypeOf(literal).(*types.Signature)
		} else if named, ok := f.object(callee.expr).(*types.Func); ok && f.funcs[named.Origin()] != nil && isProgram(named.Pkg()) {
			in.body, signature = f.funcs[named.Origin()].Body, named.Origin().Signature()
		} else {
			return
		}
		if known = true; len(f.path) > 60 {
			return // it calls itself
		}
		if call != nil {
			in.args = arguments(signature, call, function.call)
		}
		ast.Inspect(in.body, func(n ast.Node) bool {
			switch r, _ := n.(*ast.ReturnStmt); {
			case r == nil:
			case len(r.Results) == 0:
				f.stored(signature.Results().At(nth), in, visit)
			case len(r.Results) == signature.Results().Len():
				f.origins(value{expr: r.Results[nth], call: in}, visit)
			default:
				f.origins(value{expr: r.Results[0], nth: nth, call: in}, visit)
			}
			_, isAnother := n.(*ast.FuncLit)
			return !isAnother
		})
	})
	return known
}

func is[T types.Type](t types.Type) bool {
	_, ok := t.Underlying().(T)
	return ok
}

// texts returns the strings that a value can be, with "*" for any that is no constant.
func (f flow) texts(v value) (all []string) {
	flow{Source: f.Source, within: f.within, follows: is[*types.Basic]}.origins(v, func(origin value) {
		if c := f.info.Types[origin.expr].Value; c != nil && c.Kind() == constant.String {
			all = append(all, constant.StringVal(c))
		} else {
			all = append(all, "*")
		}
	})
	return sorted(all)
}
