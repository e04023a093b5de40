//go:build slow

package team

const manyFiles, longJournal = 50_000, 10_000
