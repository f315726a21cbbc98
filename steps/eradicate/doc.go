// Package eradicate holds the steps that take away what the intruder gained:
// the credentials that it could read, and the state that could bring it back.
package eradicate
