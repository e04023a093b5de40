package promise

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	module      = "lineal"
	mainPackage = module + "/cmd/lineal"
)

// A Source is the module's code, less its tests, with its types.
type Source struct {
	root     string
	packages map[string]*types.Package
	info     *types.Info
	funcs    map[*types.Func]*ast.FuncDecl
	// stores has all that is put in each variable, field and parameter.
	stores map[*types.Var][]store
}

type listed struct {
	ImportPath, Dir, Export string
	GoFiles, Imports        []string
}

func goList(root string, args ...string) (all []listed, err error) {
	var stderr bytes.Buffer
	c := exec.Command("go", append([]string{"list", "-json=ImportPath,Dir,Export,GoFiles,Imports"}, args...)...)
	c.Dir, c.Stderr = root, &stderr
	out, err := c.Output()
	for d := json.NewDecoder(bytes.NewReader(out)); err == nil && d.More(); {
		var p listed
		err = d.Decode(&p)
		all = append(all, p)
	}
	if err != nil {
		return nil, fmt.Errorf("go list: %w\n%s", err, &stderr)
	}
	return all, nil
}

func isOwn(path string) bool { return strings.HasPrefix(path, module+"/") }

func isPublic(path string) bool {
	return isOwn(path) && !strings.HasPrefix(path, module+"/cmd/") && !slices.Contains(strings.Split(path, "/"), "internal")
}

type importFunc func(path string) (*types.Package, error)

func (f importFunc) Import(path string) (*types.Package, error) { return f(path) }

// Load reads the program and the public packages of the module at root.
func Load(root string) (*Source, error) {
	all, err := goList(root, "./...")
	if err != nil {
		return nil, err
	}
	own, foreign := map[string]listed{}, []string{}
	for _, p := range all {
		own[p.ImportPath], foreign = p, append(foreign, slices.DeleteFunc(p.Imports, isOwn)...)
	}
	compiled, err := goList(root, append([]string{"-export"}, sorted(foreign)...)...)
	if err != nil {
		return nil, err
	}
	files := token.NewFileSet()
	others := importer.ForCompiler(files, "gc", func(path string) (io.ReadCloser, error) {
		return os.Open(compiled[slices.IndexFunc(compiled, func(p listed) bool { return p.ImportPath == path })].Export)
	})
	s := &Source{
		root: root, packages: map[string]*types.Package{}, funcs: map[*types.Func]*ast.FuncDecl{}, stores: map[*types.Var][]store{},
		info: &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}},
	}
	var load importFunc
	load = func(path string) (p *types.Package, err error) {
		if !isOwn(path) {
			return others.Import(path)
		} else if s.packages[path] != nil {
			return s.packages[path], nil
		}
		var parsed []*ast.File
		for _, name := range own[path].GoFiles {
			file, err := parser.ParseFile(files, filepath.Join(own[path].Dir, name), nil, parser.SkipObjectResolution)
			if parsed = append(parsed, file); err != nil {
				return nil, err
			}
		}
		if s.packages[path], err = (&types.Config{Importer: load}).Check(path, files, parsed, s.info); err == nil {
			s.index(parsed)
		}
		return s.packages[path], err
	}
	for _, p := range all {
		if isPublic(p.ImportPath) || p.ImportPath == mainPackage {
			if _, err := load(p.ImportPath); err != nil {
				return nil, err
			}
		}
	}
	return s, nil
}

// quoted returns the first group of each match of a pattern in the product's Go and
// Python files, for whichever system they are built.
func (s *Source) quoted(pattern string) (found []string, err error) {
	expression := regexp.MustCompile(pattern)
	for path := range s.packages {
		dir := filepath.Join(s.root, strings.TrimPrefix(path, module))
		if strings.HasSuffix(path, "test") {
			continue
		}
		goFiles, _ := fs.Glob(os.DirFS(dir), "*.go")
		pythonFiles, _ := fs.Glob(os.DirFS(dir), "lineal/*.py")
		for _, name := range append(goFiles, pythonFiles...) {
			if strings.HasSuffix(name, "_test.go") {
				continue
			}
			text, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				return nil, err
			}
			for _, match := range expression.FindAllSubmatch(text, -1) {
				found = append(found, string(match[1]))
			}
		}
	}
	return sorted(found), nil
}

// Variables lists the LINEAL_ variables that the product reads or sets.
func (s *Source) Variables() ([]string, error) {
	names, err := s.quoted(`"(LINEAL_[A-Z0-9_]+)["=]`)
	return prefixed("variable ", names), err
}

// ExitCodes lists the program's constants whose names begin with "exit".
func (s *Source) ExitCodes() (lines []string) {
	scope := s.packages[mainPackage].Scope()
	for _, name := range scope.Names() {
		if c, ok := scope.Lookup(name).(*types.Const); ok && strings.HasPrefix(name, "exit") {
			lines = append(lines, fmt.Sprintf("exit %s %s", c.Val(), strings.TrimPrefix(name, "exit")))
		}
	}
	return lines
}

func prefixed(prefix string, lines []string) (all []string) {
	for _, line := range lines {
		all = append(all, prefix+line)
	}
	return all
}
