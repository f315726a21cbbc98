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
package testbox
