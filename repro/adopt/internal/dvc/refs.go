package dvc

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"lineal/snapshot"
)

// A gitRef is a branch or tag, by its name in lineal.
type gitRef struct {
	name, commit string
	tag          bool
}

// refs returns the branches and then the tags. A remote's branch counts unless one here has
// its name. If there is no main, the default branch is that too.
func (g *git) refs(ctx context.Context) (refs []gitRef, err error) {
	lines, err := g.ask(ctx, "", "for-each-ref", "--format=%(refname) %(objecttype) %(objectname) %(*objecttype) %(*objectname) %(symref)", "refs/heads", "refs/remotes", "refs/tags")
	if err != nil {
		return nil, err
	}
	branches, fallbacks := map[string]string{}, []string{"master"}
	for _, line := range lines {
		fields := strings.Split(line, " ")
		if len(fields) != 6 {
			return nil, fmt.Errorf("git lists a ref as %q", line)
		}
		kind, name, _ := strings.Cut(strings.TrimPrefix(fields[0], "refs/"), "/")
		if kind == "remotes" {
			_, name, _ = strings.Cut(name, "/")
		}
		switch {
		case fields[5] != "":
			if parts := strings.SplitN(fields[5], "/", 4); len(parts) == 4 {
				fallbacks = slices.Insert(fallbacks, 0, parts[3])
			}
		case fields[3] == "commit":
			refs = append(refs, gitRef{name, fields[4], true})
		case fields[1] != "commit":
		case kind == "tags":
			refs = append(refs, gitRef{name, fields[2], true})
		case branches[name] == "":
			branches[name], refs = fields[2], append(refs, gitRef{name, fields[2], false})
		default:
			refs = append(refs, gitRef{commit: fields[2]}) // its commits count, though it has no name
		}
	}
	head, _ := g.ask(ctx, "", "rev-parse", "--verify", "--quiet", "HEAD^{commit}") // there may be no commit yet
	main := ""
	for _, id := range head {
		main, refs = id, append(refs, gitRef{commit: id})
	}
	for _, name := range slices.Backward(fallbacks) {
		if branches[name] != "" {
			main = branches[name]
		}
	}
	if branches[snapshot.DefaultBranch] == "" && main != "" {
		refs = slices.Insert(refs, 0, gitRef{name: snapshot.DefaultBranch, commit: main})
	}
	return refs, nil
}

// commits returns all that lead to the refs, oldest first but each after its parents.
func (g *git) commits(ctx context.Context, refs []gitRef) (commits []*commit, err error) {
	var tips strings.Builder
	for _, ref := range refs {
		tips.WriteString(ref.commit + "\n")
	}
	if len(refs) == 0 {
		return nil, nil
	}
	lines, err := g.ask(ctx, tips.String(), "rev-list", "--stdin", "--parents", "--author-date-order", "--reverse")
	byID := map[string]*commit{}
	for _, line := range lines {
		ids := strings.Split(line, " ")
		c := &commit{id: ids[0]}
		for _, id := range ids[1:] {
			c.parents = append(c.parents, byID[id])
		}
		byID[c.id], commits = c, append(commits, c)
	}
	return commits, err
}
