//go:build !slow

package team

// The build tag slow gives the full sizes.
const manyFiles, longJournal = 2000, 300
