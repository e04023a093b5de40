package trace

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_X86_64

// ownCalls are the older calls, which take no folder descriptor.
var ownCalls = map[uint64]func(*call){
	unix.SYS_OPEN:     func(c *call) { c.open(c.path(0), c.args[1]) },
	unix.SYS_CREAT:    func(c *call) { c.open(c.path(0), unix.O_WRONLY|unix.O_CREAT|unix.O_TRUNC) },
	unix.SYS_GETDENTS: func(c *call) { c.list(int32(c.args[0])) },
	unix.SYS_RENAME:   func(c *call) { c.rename(c.path(0), c.path(1), 0) },
	unix.SYS_LINK:     func(c *call) { c.link(c.path(0), c.path(1), 0) },
	unix.SYS_SYMLINK:  func(c *call) { c.create(Replace, c.path(1)) },
	unix.SYS_MKDIR:    func(c *call) { c.create(MakeFolder, c.path(0)) },
	unix.SYS_UNLINK:   func(c *call) { c.remove(c.path(0), 0) },
	unix.SYS_RMDIR:    func(c *call) { c.remove(c.path(0), unix.AT_REMOVEDIR) },
}
