// Package verify holds the checks that say whether an agent may go back to
// production, and the step that lets it.
package verify
