package kube

// Helpers reads what a helper needs.
type Helpers interface{}

// HelperWriter starts and removes helpers.
type HelperWriter interface{}
