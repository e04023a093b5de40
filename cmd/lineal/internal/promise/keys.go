package promise

import (
	"go/ast"
	"go/types"
	"iter"
	"maps"
	"slices"
	"strings"
)

// This file knows where documents leave the code: the types command and Route, the
// functions in printers, the server's reply, and Tx.Add.

// Every stands for all commands or routes, in the lines of what they share.
const Every = "*"

func isProgram(p *types.Package) bool { return p != nil && strings.HasPrefix(p.Path(), mainPackage) }

// literal returns what a literal of the named struct of the program gives to each field.
func (s *Source) literal(n ast.Node, name string) map[string]value {
	literal, ok := n.(*ast.CompositeLit)
	if !ok {
		return nil
	}
	t, ok := types.Unalias(deref(s.info.TypeOf(literal))).(*types.Named)
	if !ok || t.Obj().Name() != name || !isProgram(t.Obj().Pkg()) {
		return nil
	}
	given := map[string]value{}
	for field, e := range s.fields(literal) {
		given[field.Name()] = value{expr: e}
	}
	return given
}

func (s *Source) literals(name string) iter.Seq2[ast.Node, map[string]value] {
	return func(yield func(ast.Node, map[string]value) bool) {
		for f, decl := range s.funcs {
			if !isProgram(f.Pkg()) {
				continue
			}
			for n := range ast.Preorder(decl) {
				if given := s.literal(n, name); given != nil && !yield(n, given) {
					return
				}
			}
		}
	}
}

// printers are the functions through which commands print JSON, with the meaning of
// each argument.
var printers = map[string][]string{
	"answer":      {"doc"},
	"answerBytes": {"doc", "key", "bytes"},
	"answerList":  {"", "doc", "key", "items"},
}

// printed lists the documents that can be printed from a place in the code on, short of
// any other command.
func (s *Source) printed(from ast.Node) *shape {
	reached := map[*ast.FuncDecl]bool{}
	var calls []*ast.CallExpr
	var visit func(ast.Node) bool
	visit = func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.CallExpr:
			if f, ok := s.object(n.Fun).(*types.Func); ok && printers[f.Name()] != nil && f.Pkg().Path() == mainPackage {
				calls = append(calls, n)
			}
		case *ast.Ident:
			if f, ok := s.info.Uses[n].(*types.Func); ok && isProgram(f.Pkg()) && printers[f.Name()] == nil {
				if decl := s.funcs[f.Origin()]; decl != nil && !reached[decl] {
					reached[decl] = true
					ast.Inspect(decl, visit)
				}
			}
		}
		return n == from || s.literal(n, "command") == nil
	}
	ast.Inspect(from, visit)
	for _, decl := range s.funcs {
		if decl.Pos() <= from.Pos() && from.Pos() < decl.End() {
			reached[decl] = true
		}
	}
	doc := s.newShape(reached)
	for _, call := range calls {
		var keys []string
		for i, role := range printers[s.object(call.Fun).Name()] {
			arg := value{expr: call.Args[i]}
			if role == "doc" {
				doc.value("", arg, false)
			} else if role == "key" {
				keys = doc.texts(arg)
				continue
			}
			for _, key := range keys {
				if role == "bytes" {
					doc.add("."+key, "string", false)
					continue
				}
				yield := s.typeOf(arg).Underlying().(*types.Signature).Params().At(0).Type().Underlying().(*types.Signature)
				doc.add("."+key, "array", false)
				doc.typed("."+key+"[]", deref(yield.Params().At(0).Type()), false)
			}
		}
	}
	return doc
}

// CommandKeys lists the keys that each command can print under --json, with their types.
// Those of failures, help and the version are under [Every].
func (s *Source) CommandKeys() []string {
	lines := s.printed(s.funcs[s.packages[mainPackage].Scope().Lookup("main").(*types.Func)]).lines(Every)
	for n, given := range s.literals("command") {
		for _, name := range (flow{Source: s}).texts(given["name"]) {
			lines = append(lines, s.printed(n).lines(name)...)
		}
	}
	return lines
}

// routes returns the fields of each route, by its path.
func (s *Source) routes() map[string]map[string]value {
	all := map[string]map[string]value{}
	for _, given := range s.literals("Route") {
		if given["Path"].expr == nil {
			continue
		}
		if path := (flow{Source: s}).texts(given["Path"])[0]; strings.HasPrefix(path, "/") {
			all[path] = given
		}
	}
	return all
}

// RouteKeys lists the keys that each route can answer with, or that its body is not JSON.
// Those of a refusal are under [Every].
func (s *Source) RouteKeys() (lines []string) {
	reply := s.packages[mainPackage+"/internal/server"].Scope().Lookup("reply").(*types.Func).Signature().Params()
	for _, st := range s.stores[reply.At(reply.Len()-1)] {
		doc := s.newShape(map[*ast.FuncDecl]bool{st.in: true})
		doc.value("", st.value, false)
		lines = append(lines, doc.lines(Every)...)
	}
	for path, given := range s.routes() {
		doc := s.newShape(nil)
		doc.gather("", false, func(f flow, visit func(value)) {
			f.results(given["answer"], nil, 0, func(v value) {
				if t, ok := s.typeOf(v).(*types.Named); ok && slices.Contains([]string{"document", "download"}, t.Obj().Name()) {
					doc.add("body", "is not JSON", false)
				} else {
					visit(v)
				}
			})
		})
		lines = append(lines, doc.lines(path)...)
	}
	return lines
}

// RouteRights lists who may use each route.
func (s *Source) RouteRights() (lines []string) {
	for path, given := range s.routes() {
		rights := []string{"anyone", "reader", "writer"}
		for _, right := range rights[slices.Index(rights, types.ExprString(given["needs"].expr)):] {
			lines = append(lines, path+" admits "+right)
		}
	}
	return lines
}

// recordKinds returns what is put in the field Kind of a record, unless that is another's.
func (s *Source) recordKinds() []store {
	record := s.packages[module+"/snapshot"].Scope().Lookup("Record")
	kind, _, _ := types.LookupFieldOrMethod(record.Type(), true, nil, "Kind")
	return slices.DeleteFunc(slices.Clone(s.stores[kind.(*types.Var)]), func(st store) bool { return s.object(st.expr) == kind })
}

// RecordKinds returns the kinds of record that the code can write.
func (s *Source) RecordKinds() (kinds []string) {
	for _, st := range s.recordKinds() {
		kinds = append(kinds, flow{Source: s}.texts(st.value)...)
	}
	return sorted(kinds)
}

// Stored lists the contexts of hashes, and the keys of each kind of record's body. A
// body goes with the kind that was last named before it in its function.
func (s *Source) Stored() ([]string, error) {
	contexts, err := s.quoted(`("lineal \d+ [a-z ]+")`)
	lines := prefixed("hash ", contexts)
	for _, kind := range s.recordKinds() {
		doc, isNext := s.newShape(nil), true
		for n := range ast.Preorder(kind.in) {
			if call, ok := n.(*ast.CallExpr); ok && isNext && call.End() > kind.expr.Pos() && s.addsRecord(call) {
				doc.value("", value{expr: call.Args[2]}, false)
				isNext = false
			}
		}
		for _, name := range doc.texts(kind.value) {
			lines = append(append(lines, `record "`+name+`"`), doc.lines(`record "`+name+`"`)...)
		}
	}
	return lines, err
}

func (s *Source) addsRecord(call *ast.CallExpr) bool {
	f, ok := s.object(call.Fun).(*types.Func)
	return ok && strings.HasPrefix(f.FullName(), "(*"+module+"/snapshot.Tx).Add") && len(call.Args) == 4
}

// Keys has the types of each command's or route's keys.
type Keys map[string]map[string][]string

// NewKeys reads the lines of [Source.CommandKeys] or [Source.RouteKeys].
func NewKeys(lines []string) Keys {
	keys := Keys{}
	for _, line := range lines {
		parts := strings.SplitN(strings.TrimSuffix(line, optional), " ", 3)
		if keys[parts[0]] == nil {
			keys[parts[0]] = map[string][]string{}
		}
		keys[parts[0]][parts[1]] = append(keys[parts[0]][parts[1]], strings.Split(parts[2], "|")...)
	}
	return keys
}

// Unlisted returns the keys of a real document that are not listed, or not with their type.
func (k Keys) Unlisted(name string, doc any) (faults []string) {
	kinds := maps.Collect(maps.All(k[Every]))
	maps.Copy(kinds, k[name])
	var check func(path string, v any)
	check = func(path string, v any) {
		for _, kind := range kinds[path] {
			if above, ok := strings.CutPrefix(kind, "as "); ok {
				path = strings.TrimSuffix(above, ".")
			}
		}
		if v == nil || slices.Contains(kinds[path], "any") {
			return
		}
		kind := "string"
		switch v := v.(type) {
		case bool:
			kind = "boolean"
		case float64:
			if kind = "number"; v == float64(int64(v)) && slices.Contains(kinds[path], "integer") {
				return
			}
		case []any:
			kind = "array"
			for _, item := range v {
				check(path+"[]", item)
			}
		case map[string]any:
			kind = "object"
			for key, item := range v {
				if kinds[path+"."+key] == nil && kinds[path+".*"] != nil {
					key = "*"
				}
				check(path+"."+key, item)
			}
		}
		if path != "" && !slices.Contains(kinds[path], kind) {
			faults = append(faults, path+" "+kind)
		}
	}
	check("", doc)
	return sorted(faults)
}
