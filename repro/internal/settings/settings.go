// Package settings says which variables and options can matter to a run.
package settings

func Named(source []byte, isSet func(name string) bool) []string { return nil }
func WellKnown(name string) bool                                 { return false }
func Personal(name string) bool                                  { return false }
func Placement(name string) bool                                 { return false }
func Options(args []string) map[string]string                    { return nil }
func Determinism(packages []string, gpu bool) []string           { return nil }
func Handoff(program string, args []string) string               { return "" }
func Debugger(args []string) string                              { return "" }
