// Package team has only tests. They share a store among several workspaces,
// through the public API of package snapshot, and break things on purpose.
//
// Start at fixture_test.go for the scenarios, and at sim_test.go for the seeded
// simulation.
package team
