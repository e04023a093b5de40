//go:build slow

package endurance

const stride = 1
