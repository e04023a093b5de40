package promise

import (
	"fmt"
	"go/types"
	"maps"
	"slices"
	"strings"
)

// An api is a listing of Go names. The names of parameters are no part of it.
type api struct {
	lines []string
	// names has what each type is called by its users: an internal one may have a
	// public alias. Those in queue are still to be listed.
	names map[*types.TypeName]string
	queue []*types.Named
	seen  map[*types.TypeName]bool
}

// GoNames lists all that the public packages export, with the internal types that this
// leads to.
func (s *Source) GoNames() []string {
	a := &api{names: map[*types.TypeName]string{}, seen: map[*types.TypeName]bool{}}
	var exported []types.Object
	for _, path := range slices.Sorted(maps.Keys(s.packages)) {
		for _, name := range s.packages[path].Scope().Names() {
			if o := s.packages[path].Scope().Lookup(name); o.Exported() && isPublic(path) {
				exported = append(exported, o)
			}
		}
	}
	for _, o := range exported {
		if alias, ok := o.(*types.TypeName); ok && alias.IsAlias() {
			if t, ok := types.Unalias(o.Type()).(*types.Named); ok && isHidden(t.Obj()) && a.names[t.Obj()] == "" {
				a.names[t.Obj()] = fullName(o)
			}
		}
	}
	for _, o := range exported {
		switch name, text := fullName(o), a.text(o.Type()); o := o.(type) {
		case *types.Const:
			a.add("%s const %s = %s", name, text, o.Val().ExactString())
		case *types.Var:
			a.add("%s var %s", name, text)
		case *types.Func:
			a.add("%s %s", name, text)
		default:
			if text != name {
				a.add("%s type = %s", name, text)
			}
		}
	}
	for i := 0; i < len(a.queue); i++ {
		a.describe(a.queue[i])
	}
	return a.lines
}

func isHidden(o types.Object) bool {
	return o.Pkg() != nil && isOwn(o.Pkg().Path()) && (!o.Exported() || !isPublic(o.Pkg().Path()))
}

func fullName(o types.Object) string {
	if o.Pkg() == nil {
		return o.Name()
	}
	return strings.TrimPrefix(o.Pkg().Path(), module+"/") + "." + o.Name()
}

func (a *api) add(format string, args ...any) {
	a.lines = append(a.lines, fmt.Sprintf(format, args...))
}

func (a *api) name(t *types.Named) string {
	o := t.Obj()
	if o.Pkg() != nil && isOwn(o.Pkg().Path()) && !a.seen[o] {
		a.seen[o], a.queue = true, append(a.queue, t.Origin())
	}
	if a.names[o] != "" {
		return a.names[o]
	}
	return fullName(o)
}

func (a *api) describe(t *types.Named) {
	name, parameters := a.name(t), a.typeParameters(t.TypeParams())
	switch under := t.Underlying().(type) {
	case *types.Struct:
		a.add("%s type%s struct", name, parameters)
		a.fields(name, under)
		// A struct that a program can spell out may be a key of its maps.
		if types.Comparable(t) && !slices.ContainsFunc(slices.Collect(under.Fields()), func(f *types.Var) bool { return !f.Exported() }) {
			a.add("%s type is comparable", name)
		}
	case *types.Interface:
		// One line has all the methods, since one more would break those who implement it.
		var methods []string
		for m := range under.Methods() {
			methods = append(methods, m.Name())
		}
		a.add("%s type%s interface {%s}", name, parameters, strings.Join(methods, " "))
	default:
		a.add("%s type%s %s", name, parameters, a.text(under))
	}
	// A method of the value is also one of the pointer, so to become that only adds a line.
	for receiver, of := range map[string]types.Type{"method": t, "pointer method": types.NewPointer(t)} {
		for m := range types.NewMethodSet(of).Methods() {
			if m.Obj().Exported() {
				a.add("%s.%s %s %s", name, m.Obj().Name(), receiver, a.text(m.Type()))
			}
		}
	}
}

func (a *api) fields(owner string, t *types.Struct) {
	for i := range t.NumFields() {
		f := t.Field(i)
		if f.Exported() {
			a.add("%s.%s field %s", owner, f.Name(), a.field(t, i))
		} else if inner, ok := deref(f.Type()).Underlying().(*types.Struct); ok && f.Embedded() {
			a.fields(owner, inner)
		}
	}
}

func (a *api) field(t *types.Struct, i int) string {
	text := a.text(t.Field(i).Type())
	if t.Field(i).Embedded() {
		text = "embedded " + text
	}
	if t.Tag(i) != "" {
		text += " `" + t.Tag(i) + "`"
	}
	return text
}

func deref(t types.Type) types.Type {
	if p, ok := t.Underlying().(*types.Pointer); ok {
		return p.Elem()
	}
	return t
}

func (a *api) text(t types.Type) string {
	switch t := types.Unalias(t).(type) {
	case *types.Named:
		if t.TypeArgs().Len() == 0 {
			return a.name(t)
		}
		return a.name(t) + "[" + joined(t.TypeArgs().Len(), func(i int) string { return a.text(t.TypeArgs().At(i)) }) + "]"
	case *types.Pointer:
		return "*" + a.text(t.Elem())
	case *types.Slice:
		return "[]" + a.text(t.Elem())
	case *types.Array:
		return fmt.Sprintf("[%d]%s", t.Len(), a.text(t.Elem()))
	case *types.Map:
		return "map[" + a.text(t.Key()) + "]" + a.text(t.Elem())
	case *types.Chan:
		return []string{"chan ", "chan<- ", "<-chan "}[t.Dir()] + a.text(t.Elem())
	case *types.Struct:
		return "struct{" + joined(t.NumFields(), func(i int) string { return t.Field(i).Name() + " " + a.field(t, i) }) + "}"
	case *types.Signature:
		text := "func" + a.typeParameters(t.TypeParams()) + "(" + joined(t.Params().Len(), func(i int) string {
			if text := a.text(t.Params().At(i).Type()); !t.Variadic() || i < t.Params().Len()-1 {
				return text
			}
			return "..." + a.text(t.Params().At(i).Type().(*types.Slice).Elem())
		}) + ")"
		if t.Results().Len() > 0 {
			text += " (" + joined(t.Results().Len(), func(i int) string { return a.text(t.Results().At(i).Type()) }) + ")"
		}
		return text
	case *types.Interface:
		if t.IsMethodSet() {
			return "interface{" + joined(t.NumMethods(), func(i int) string { return t.Method(i).Name() + " " + a.text(t.Method(i).Type()) }) + "}"
		}
	}
	return t.String()
}

func (a *api) typeParameters(list *types.TypeParamList) string {
	if list.Len() == 0 {
		return ""
	}
	return "[" + joined(list.Len(), func(i int) string { return list.At(i).String() + " " + a.text(list.At(i).Constraint()) }) + "]"
}

func joined(n int, item func(int) string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = item(i)
	}
	return strings.Join(items, ", ")
}
