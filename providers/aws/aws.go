// Package aws revokes and replaces IAM user keys.
package aws

// A Reader looks at keys.
type Reader interface{}

// A Writer changes keys.
type Writer interface{}
