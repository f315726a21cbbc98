// Package pyenv finds out which crewai-tools a Python workload has, and what
// that version means. It reads through an fs.FS and runs nothing. Paths are
// absolute, as the workload sees them.
//
// It also holds the fail-closed probe and its protocol, for others to run.
package pyenv
