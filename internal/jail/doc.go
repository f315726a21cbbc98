// Package jail furnishes a new set of Linux namespaces. The drill's range and
// the test harness are both built from it. Call it only after the namespaces
// have been made: on a host, its mounts would be the host's.
package jail
