package promise

import (
	"cmp"
	"go/ast"
	"go/types"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// A shape collects the keys of JSON documents. A path is as for jq, with * for any key.
type shape struct {
	flow
	// kinds has each path with its type, and whether it may be absent or null.
	kinds map[[2]string]bool
	// above has the path of each struct that is being listed, and depth counts values.
	above map[types.Type]string
	depth int
}

func (s *Source) newShape(within map[*ast.FuncDecl]bool) *shape {
	return &shape{flow: flow{Source: s, within: within, follows: isLoose}, kinds: map[[2]string]bool{}, above: map[types.Type]string{}}
}

// isLoose reports whether a type leaves its keys untold.
func isLoose(t types.Type) bool {
	if list, ok := t.Underlying().(*types.Slice); ok {
		return isLoose(list.Elem())
	}
	return is[*types.Map](t) || types.IsInterface(t)
}

func (s *shape) add(path, kind string, maybe bool) {
	if path != "" {
		s.kinds[[2]string{path, kind}] = s.kinds[[2]string{path, kind}] || maybe
	}
}

func (s *shape) lines(prefix string) (all []string) {
	for key, maybe := range s.kinds {
		all = append(all, prefix+" "+key[0]+" "+key[1]+map[bool]string{true: optional}[maybe])
	}
	return all
}

func (s *shape) value(path string, v value, maybe bool) {
	s.gather(path, maybe, func(f flow, visit func(value)) { f.origins(v, visit) })
}

// gather lists the values that find visits.
func (s *shape) gather(path string, maybe bool, find func(flow, func(value))) {
	if s.depth++; s.depth > 20 {
		panic("a document holds itself at " + path)
	}
	defer func() { s.depth-- }()
	f := s.flow
	f.item = func(key, item value) { s.entry(path, key, item, true) }
	find(f, func(origin value) {
		t := s.typeOf(origin)
		literal, isLiteral := origin.expr.(*ast.CompositeLit)
		call, isCall := origin.expr.(*ast.CallExpr)
		if isNew := isLiteral || isCall && s.object(call.Fun) == types.Universe.Lookup("make"); !isNew || !isLoose(t) {
			s.typed(path, t, maybe)
			return
		}
		s.add(path, map[bool]string{true: "object", false: "array"}[is[*types.Map](t)], maybe)
		for i := 0; isLiteral && i < len(literal.Elts); i++ {
			if pair, ok := literal.Elts[i].(*ast.KeyValueExpr); ok {
				s.entry(path, value{expr: pair.Key, call: origin.call}, value{expr: pair.Value, call: origin.call}, false)
			} else {
				s.entry(path, value{}, value{expr: literal.Elts[i], call: origin.call}, false)
			}
		}
	})
}

// entry lists an item of a map, or of a list if its key is no string.
func (s *shape) entry(path string, key, item value, maybe bool) {
	if key.expr == nil || jsonKind(s.typeOf(key)) != "string" {
		s.add(path, "array", false)
		s.value(path+"[]", item, false)
		return
	}
	for _, name := range s.texts(key) {
		s.value(path+"."+name, item, maybe)
	}
}

func hasMethod(t types.Type, name string) bool {
	method, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	return method != nil
}

func jsonKind(t types.Type) string {
	under := t.Underlying()
	basic, _ := under.(*types.Basic)
	list, _ := under.(*types.Slice)
	switch {
	case hasMethod(t, "MarshalText") || list != nil && !hasMethod(t, "MarshalJSON") && types.Identical(list.Elem().Underlying(), types.Typ[types.Byte]):
		return "string"
	case hasMethod(t, "MarshalJSON") && basic != nil && basic.Info()&types.IsFloat != 0:
		return "number|string" // as for NaN
	case hasMethod(t, "MarshalJSON") || types.IsInterface(t):
		return "any"
	case list != nil || is[*types.Array](t):
		return "array"
	case basic == nil:
		return "object"
	case basic.Info()&types.IsBoolean != 0:
		return "boolean"
	case basic.Info()&types.IsString != 0:
		return "string"
	case basic.Info()&types.IsInteger != 0:
		return "integer"
	}
	return "number"
}

// typed lists what encoding/json writes for a type.
func (s *shape) typed(path string, t types.Type, maybe bool) {
	for is[*types.Pointer](t) {
		t, maybe = deref(t), true
	}
	t = types.Unalias(t)
	if at, ok := s.above[t]; ok {
		s.add(path, "as "+cmp.Or(at, "."), maybe)
		return
	}
	kind := jsonKind(t)
	if s.add(path, kind, maybe); kind != "array" && kind != "object" {
		return
	}
	switch under := t.Underlying().(type) {
	case *types.Map:
		s.typed(path+".*", under.Elem(), false)
	case *types.Struct:
		s.above[t] = path
		defer delete(s.above, t)
		fields := jsonFields(under)
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			s.field(path+"."+name, fields[name])
		}
	case interface{ Elem() types.Type }:
		s.typed(path+"[]", deref(under.Elem()), false)
	}
}

func (s *shape) field(path string, f jsonField) {
	known := false
	if isLoose(f.Type()) {
		s.gather(path, f.maybe, func(from flow, visit func(value)) { known = from.stored(f.Var, nil, visit) })
	}
	if !known {
		s.typed(path, f.Type(), f.maybe)
	}
}

type jsonField struct {
	*types.Var
	maybe bool
	depth int
}

// jsonFields returns a struct's fields by their keys. The shallowest of a name counts.
func jsonFields(t *types.Struct) map[string]jsonField {
	fields := map[string]jsonField{}
	add := func(name string, f jsonField) {
		if other, ok := fields[name]; !ok || f.depth < other.depth {
			fields[name] = f
		}
	}
	for i := range t.NumFields() {
		f, tag := t.Field(i), reflect.StructTag(t.Tag(i)).Get("json")
		name, options, _ := strings.Cut(tag, ",")
		if inner, ok := deref(f.Type()).Underlying().(*types.Struct); ok && f.Embedded() && name == "" {
			for name, promoted := range jsonFields(inner) {
				promoted.depth++
				add(name, promoted)
			}
		} else if f.Exported() && tag != "-" {
			add(cmp.Or(name, f.Name()), jsonField{Var: f, maybe: strings.Contains(options, "omit")})
		}
	}
	return fields
}
