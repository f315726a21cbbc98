// Package systemdtest runs the real systemd as a system manager inside a test's
// box. The manager is PID 1 of nested PID, mount and cgroup namespaces, and
// knows no unit but those that the test gives it. It shares the box's network,
// /run and /tmp.
//
//	if !testbox.Enter(t, testbox.Root, testbox.Cgroups, testbox.Systemd) {
//		return
//	}
//	sd := systemdtest.Start(t)
//	pid := sd.Run("worker.service", "[Service]\nExecStart=/bin/sleep 600\nRestart=always\n")
//	out, err := sd.Command(testbox.Self, "triage").Output()
package systemdtest
