// Package statetest lays out and describes real files, for tests inside a box.
package statetest
