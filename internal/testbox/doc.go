// Package testbox runs a test inside a box: new PID, network, mount, UTS, IPC
// and cgroup namespaces with no route out, a read-only view of the machine,
// empty /root, /home, /tmp, /run, /var/lib and /var/log, read-only sysctls, and
// a clean environment. Whatever the test starts ends with the box.
//
//	func TestSomethingLive(t *testing.T) {
//		if !testbox.Enter(t, testbox.Root, testbox.Nft) {
//			return
//		}
//		...
//	}
//
// With Docker, Kubernetes or Daemons the box also has a cgroup subtree in every
// hierarchy but version 1's memory, its own read-only sysfs, writable net.*
// sysctls and shared mounts. At most two such boxes run at once.
package testbox
