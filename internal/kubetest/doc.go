// Package kubetest runs a real one-node Kubernetes cluster inside a test's box,
// with imagetest's images. It asks the cluster through kubectl and ctr, so that
// a test's view owes nothing to the product's client.
//
//	if !testbox.Enter(t, testbox.Kubernetes) {
//		return
//	}
//	c := kubetest.Start(t, kubetest.Options{})
//	c.Apply(t, deployment)
//	pods := c.WaitPods(t, "default", "app=agent", 3)
//	c.Compromise(t, pods[0])
//	c.Outside.Flowing(t, pods[0].IP)
//
// NetworkPolicy is stored and not enforced. There is no DNS and no kube-proxy:
// of the Services, only the API's own address answers. Under cgroup version 1,
// a pod with a memory limit does not start.
package kubetest
