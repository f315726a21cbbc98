package podhelper

import (
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"firebreak/internal/incident"
	"firebreak/steps"
)

// A Sighting is a helper's last word on a change. The helper is gone by the
// time that a proof or a status is asked for, so the case keeps it.
type Sighting struct {
	At       time.Time `json:"at"`
	Proved   bool      `json:"proved"`
	Detail   string    `json:"detail"`
	Captured bool      `json:"captured,omitempty"`
	Lifted   bool      `json:"lifted,omitempty"`
	// IPs and Containers are what the pod had then.
	IPs        []string `json:"ips,omitempty"`
	Containers []string `json:"containers,omitempty"`
}

const withCapture = ", with its executables and agent state"

func sightingOf(target string) string { return "what a helper saw of " + target }

// Record stores the sighting as the latest of a change.
func (s Sighting) Record(env *steps.Env, c incident.Change) error {
	s.At = env.Clock.Now().UTC()
	source := sightingOf(c.Targets[0])
	if s.Captured {
		source += withCapture
	}
	_, err := env.Artifact("seen.json", source, func(w io.Writer) error { return json.NewEncoder(w).Encode(s) })
	return err
}

// LastSeen returns the latest sighting of a change, or nil if no helper has begun on it.
func LastSeen(env *steps.Env, c incident.Change) (*Sighting, error) {
	for _, a := range slices.Backward(env.Case.Artifacts.All()) {
		if a.Step != c.Step || !strings.HasPrefix(a.Source, sightingOf(c.Targets[0])) {
			continue
		}
		file, err := env.Open(a.Path)
		if err != nil {
			return nil, err
		}
		// Only a read to the end checks the hash.
		data, err := io.ReadAll(file)
		if _ = file.Close(); err != nil {
			return nil, err
		}
		var s Sighting
		return &s, json.Unmarshal(data, &s)
	}
	return nil, nil
}

// Prove returns the proof that the helper gave for a change.
func Prove(env *steps.Env, c incident.Change) incident.Proof {
	switch s, err := LastSeen(env, c); {
	case err != nil:
		return incident.Unproved("what the helper saw cannot be read: %v", err)
	case s == nil:
		return incident.Unproved("no helper has run")
	default:
		return incident.Proof{Proved: s.Proved, Detail: s.Detail}
	}
}
