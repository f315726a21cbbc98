//go:build !linux

package farside

// Serve does nothing: helpers run on Linux.
func Serve() {}
