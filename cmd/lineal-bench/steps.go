package main

import "slices"

// An action is something that a tool does with a dataset.
type action string

const (
	commit   action = "commit"
	status   action = "status"
	recommit action = "recommit"
	restore  action = "restore"
	upload   action = "upload"
	download action = "download"
)

// A route is where a trial's data goes. A step is an action on a route.
type route struct {
	prefix      string
	remote, far bool
	actions     []action
}

var routes = []route{
	{actions: []action{commit, status, recommit, restore}},
	{remote: true, actions: []action{upload, download}},
	{prefix: "far-", remote: true, far: true, actions: []action{upload, download}},
}

func (r route) step(a action) string { return r.prefix + string(a) }

func stepNames() (names []string) {
	for _, r := range routes {
		for _, a := range r.actions {
			names = append(names, r.step(a))
		}
	}
	return names
}

// fromFiles names the whole way from files to bucket. Some tools upload the
// files themselves, and others what a commit stored.
func fromFiles(uploadStep string) string { return "commit+" + uploadStep }

// plan returns the actions to record on this route, and all that must be done,
// in order. An action follows the same writes whichever steps were chosen, so
// a step that is run alone measures the same work.
func (r route) plan(t *tool, steps []string) (recorded, all []action) {
	var need func(a action)
	need = func(a action) {
		if before, ok := t.before(a); ok {
			need(before)
		}
		if !slices.Contains(all, a) {
			all = append(all, a)
		}
	}
	for _, a := range r.actions {
		if t.can(a) && slices.Contains(steps, r.step(a)) {
			recorded = append(recorded, a)
			need(a)
		}
	}
	return recorded, all
}

// before returns the action whose result a works on.
func (t *tool) before(a action) (action, bool) {
	switch {
	case a == restore && t.can(recommit):
		return recommit, true
	case a == status, a == recommit, a == restore, a == upload && t.uploadsCommit:
		return commit, true
	case a == download:
		return upload, true
	}
	return "", false
}
