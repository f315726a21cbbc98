package kube

// Lifecycle reads controllers, nodes and service accounts.
type Lifecycle interface{}

// LifecycleWriter changes them, and deletes pods.
type LifecycleWriter interface{}
