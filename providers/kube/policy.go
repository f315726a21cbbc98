package kube

// Policies reads network policies.
type Policies interface{}

// PolicyWriter isolates a pod.
type PolicyWriter interface{}
