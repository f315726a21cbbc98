// Package agentstate finds what an agent remembers, where its framework really
// keeps it, and archives it in the case.
//
// The suspect chose its own environment and working directory, so they only say
// where to look. What counts as state is decided by known names and by content,
// and no file is ever loaded as what it claims to be.
package agentstate
