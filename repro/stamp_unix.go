//go:build unix

package repro

import "golang.org/x/sys/unix"

func stampOf(name string) (stamp, error) {
	var st unix.Stat_t
	err := unix.Lstat(name, &st)
	return stamp{size: st.Size, modified: st.Mtim.Nano(), changed: st.Ctim.Nano(), inode: st.Ino}, err
}
