//go:build !slow

package endurance

// stride is the distance between the changes to the disk at which a command is killed.
const stride = 3
