package repro

import (
	"slices"

	"lineal/repro/internal/refs"
	"lineal/repro/internal/slash"
)

// addRefs makes inputs of the versions that the program has read by name. One that it
// read before the run is none if the name has been read again since, with another meaning.
func (e *execution) addRefs(reader *refs.Reader) {
	var superseded []string
	pins := reader.Pins()
	for i, p := range pins {
		again := slices.ContainsFunc(pins[i+1:], func(later Pin) bool { return later.Name == p.Name && !later.Used.IsZero() })
		earlier := p.Used.Before(e.Started)
		switch {
		case p.Used.IsZero():
		case earlier && again:
			superseded = append(superseded, p.Dataset+"@"+p.Version.Short())
		case !slices.ContainsFunc(e.Inputs, func(in Input) bool { return in.Version == p.Version && in.Ref != "" }):
			e.Inputs = append(e.Inputs, Input{Dataset: p.Dataset, Version: p.Version, Ref: p.Name, Late: true, Earlier: earlier})
			fallthrough
		default:
			pins[i].Input = true
		}
	}
	e.Client.Refs = pins
	e.warnOfSuperseded(superseded)
	for i, in := range e.Inputs {
		if in.Late {
			e.Inputs[i].Parts = reader.Parts.Of(in.Version)
		}
		if in.Earlier && slices.ContainsFunc(e.Inputs, func(other Input) bool { return other.Dataset == in.Dataset && other.Version != in.Version }) {
			e.warn("%s is an input in several versions, since the program may still hold one that it read before the run", in.Dataset)
		}
	}
}

func (e *execution) warnOfSuperseded(versions []string) {
	versions = slices.DeleteFunc(versions, func(name string) bool {
		return slices.ContainsFunc(e.Inputs, func(in Input) bool { return in.Dataset+"@"+in.Version.Short() == name })
	})
	if len(versions) > 0 {
		e.warn("before the run the program also read %s, which is no input, since it has read another version since", slash.Some(slices.Compact(versions)))
	}
}
