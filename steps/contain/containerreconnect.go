package contain

import (
	"context"
	"errors"
	"slices"

	"firebreak/internal/incident"
	"firebreak/providers/docker"
	"firebreak/steps"
	"firebreak/steps/internal/dockerlook"
)

func (*containerDisconnect) Undo(ctx context.Context, env *steps.Env, w *steps.Writers, c incident.Change) (failures error) {
	var networks []docker.Endpoint
	n, err := containerOf(ctx, env, c, &networks)
	if err != nil {
		return containerUnlessRemoved(err)
	}
	for _, e := range containerMissing(n, networks) {
		exists, err := env.Docker.HasNetwork(ctx, e.Network)
		if exists {
			err = containerReconnect(ctx, env, w, n, e)
		} else if err == nil {
			dockerlook.Note(env, "the network %s has been removed, so %s cannot go back on it", e.Network, n.target.Label())
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

// containerReconnect connects it as it was configured. Only if Docker then picks
// another address does it ask for the old one, since asking makes an address fixed.
func containerReconnect(ctx context.Context, env *steps.Env, w *steps.Writers, n containerNow, was docker.Endpoint) error {
	if err := w.Docker.Connect(ctx, n.ID, was); err != nil || !n.Running || was.Has == (docker.Addresses{}) {
		return err
	}
	now, err := env.Docker.Inspect(ctx, n.ID)
	if err != nil || slices.ContainsFunc(now.Networks, func(e docker.Endpoint) bool { return e.Network == was.Network && e.Has == was.Has }) {
		return err
	}
	if err := w.Docker.Disconnect(ctx, n.ID, was.Network); err != nil {
		return err
	}
	fixed := was
	fixed.Fixed = was.Has
	if err := w.Docker.Connect(ctx, n.ID, fixed); err != nil {
		dockerlook.Note(env, "%s goes back on %s without its old address, %s: %v", n.target.Label(), was.Network, was.Has, err)
		return w.Docker.Connect(ctx, n.ID, was)
	}
	dockerlook.Note(env, "%s has %s back on %s, now as a fixed address", n.target.Label(), was.Has, was.Network)
	return nil
}

func (*containerDisconnect) Standing(ctx context.Context, env *steps.Env, c incident.Change) incident.Standing {
	var networks, off []docker.Endpoint
	n, err := containerOf(ctx, env, c, &networks)
	if err != nil {
		return containerUnseen(err)
	}
	for _, e := range containerMissing(n, networks) {
		if exists, err := env.Docker.HasNetwork(ctx, e.Network); err != nil {
			return containerUnseen(err)
		} else if exists {
			off = append(off, e)
		}
	}
	switch {
	case len(off) > 0 && len(n.Networks) > 0:
		// What is left of it is still to be undone.
		return incident.Stands(incident.InForce, "%s is off %s, but is on %s", n.target.Label(), containerNetworkNames(off), containerNetworkNames(n.Networks))
	case len(off) > 0:
		return incident.Stands(incident.InForce, "%s is on no network", n.target.Label())
	case len(n.Networks) == 0:
		return incident.Stands(incident.Lapsed, "the networks of %s have been removed", n.target.Label())
	}
	return incident.Stands(incident.Absent, "%s is on %s", n.target.Label(), containerNetworkNames(n.Networks))
}
