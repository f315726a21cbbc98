// Package systemd keeps a service from restarting, and starts it again.
package systemd

// A Reader looks at units.
type Reader interface{}

// A Writer changes units.
type Writer interface{}
