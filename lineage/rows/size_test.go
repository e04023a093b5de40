//go:build !slow

package rows_test

const manyParents = 40_000
