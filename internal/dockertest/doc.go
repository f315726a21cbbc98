// Package dockertest runs a real dockerd inside a test's box, with imagetest's
// images. It asks the daemon through the docker command, so that a test's view
// owes nothing to the product's client.
//
//	if !testbox.Enter(t, testbox.Docker) {
//		return
//	}
//	d := dockertest.Start(t)
//	d.CLI(t, "run", "-d", "--name=agent", "-e", "COMPROMISE="+d.Outside.Addr, imagetest.Agent)
//	d.Outside.Flowing(t, d.IP(t, "agent"))
//
// With testbox.GVisor, the runtime "runsc" has no network, and "runsc-hostnet"
// uses the kernel's stack in the container's network namespace.
package dockertest
