// Package cgroupfs finds the folder of a cgroup.
package cgroupfs
