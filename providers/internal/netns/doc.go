// Package netns finds a network namespace by its inode, and works inside it.
package netns
