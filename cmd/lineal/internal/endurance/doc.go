// Package endurance holds only tests. They run the real program as processes, and
// then kill it, interrupt it, stall its connections and fill its disk.
//
// Start at user_test.go, which runs the program. A fault is placed by counting
// requests (proxy_test.go) or system calls (trace_linux_test.go), never by the clock.
// The tag slow adds a MinIO cluster and a full disk, each in namespaces of its own.
package endurance
