package kube

// Survey reads what triage needs.
type Survey interface{}
