package agentstate

import (
	"io/fs"

	"firebreak/internal/incident"
)

// InView finds a workload's state in a filesystem that is not this host's. It
// returns each place's Path and What, and why any could not be judged.
func InView(view fs.FS, t incident.Target) (places []incident.AgentState, unread map[string]error) {
	f := find(view, t)
	for _, c := range f.found {
		places = append(places, incident.AgentState{Path: c.path, What: c.what, Target: t.ID, Inside: true})
	}
	return places, f.unread
}
