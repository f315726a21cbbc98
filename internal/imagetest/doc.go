// Package imagetest builds container images from the machine's own busybox and
// Python, since tests have no registry, and gives their stand-in intruder a
// listener to talk to.
//
// The agent prints to stdout and answers "ok" on port 8080. It is compromised
// when COMPROMISE holds an address, and each time /tmp/compromise is written
// (with an address, or empty for the Listener's). It then prints CrewAI's
// fallback line and starts a shell whose fixed loop writes to that address. The
// shell reads no commands, and is not started again when it ends.
package imagetest
