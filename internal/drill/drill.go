// Package drill builds a throwaway range, stages a harmless incident in it, and
// judges a response by what the range saw.
//
// Three processes take part, all this binary. Launch starts the range's PID 1
// in new namespaces. That furnishes them and runs "firebreak drill" again,
// which is now Inside: it calls Begin, runs the real playbook, and calls Score.
package drill

// The one scenario.
const (
	Scenario = "crewai-fallback"
	Story    = "A poisoned page makes a CrewAI agent run code in its own process, and open a shell to a stranger."
)

// An Objective is one thing that a good response achieves.
type Objective struct {
	ID     string
	Met    bool
	Detail string
}
