package repro

import (
	"maps"
	"slices"
	"strings"

	"lineal/repro/internal/settings"
)

// paramCauses returns each parameter that differs, and the command line if more of it does.
func paramCauses(a, b *Run) (causes []*Cause) {
	rest := slices.Clone(a.Command)
	for _, name := range keysOf(a.Params, b.Params) {
		was, now := a.Params[name], b.Params[name]
		if was == now {
			continue
		}
		c := &Cause{Factor: FactorParams, Name: name, Was: was, Now: now, weight: weightOfParams}
		command := withParam(a.Command, b.Command, name, was, now)
		rest = withParam(rest, b.Command, name, was, now)
		if _, given := b.Given[name]; given || !slices.Equal(command, a.Command) {
			c.swap = func(r *Run, _ *trial) {
				if r.Command, r.Exact, r.Given = command, nil, mappedValues(a.Given, strings.Clone); given {
					r.Given[name] = now
				}
			}
		}
		causes = append(causes, c)
	}
	here := moves{{from: b.Root, to: a.Root}}.redirect
	if theirs := mapped(b.Command, here); !slices.Equal(rest, theirs) || a.Dir != b.Dir {
		causes = append(causes, &Cause{
			Factor: FactorParams, Name: "command", Was: strings.Join(a.Command, " "), Now: strings.Join(b.Command, " "), weight: weightOfParams - 0.01,
			swap: func(r *Run, _ *trial) { r.Command, r.Exact, r.Given, r.Dir = theirs, nil, b.Given, b.Dir },
		})
	}
	return causes
}

// withParam returns the arguments with one parameter as it is in other ones.
func withParam(args, other []string, name, was, now string) []string {
	changed := slices.Clone(args)
	if len(args) == len(other) && was != "" {
		for i, arg := range args {
			// Of two options with one value, only this one's may change.
			options := settings.Options(append([]string{"program"}, args[max(1, i-1):i+1]...))
			_, isOwn := options[name]
			if i > 0 && strings.ReplaceAll(arg, was, now) == other[i] && (isOwn || !slices.Contains(slices.Collect(maps.Values(options)), was)) {
				changed[i] = other[i]
			}
		}
	}
	return changed
}

func variableCauses(a, b *Run) (causes []*Cause) {
	for _, name := range keysOf(a.Variables, b.Variables) {
		was, wasSet := a.Variables[name]
		now, isSet := b.Variables[name]
		isNamed := a.names(name) || b.names(name)
		// A run that did not name a variable did not record it, set or not.
		known := a.names(name) && b.names(name) || settings.WellKnown(name)
		if was == now && wasSet == isSet || !known || !isNamed && settings.Placement(name) {
			continue
		}
		c := &Cause{Factor: FactorEnv, Name: name, Was: was, Now: now, weight: weightOfSoftware - 0.01}
		if isNamed {
			c.weight = weightOfVariable
		}
		c.swap = func(r *Run, _ *trial) {
			r.Variables = mappedValues(a.Variables, strings.Clone)
			if delete(r.Variables, name); isSet {
				r.Variables[name] = now
			}
		}
		causes = append(causes, c)
	}
	return causes
}
