//go:build slow

package rows_test

const manyParents = 10_000_000
