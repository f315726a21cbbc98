package docker

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"
)

// A Container is what the daemon says of one, now.
type Container struct {
	ID, Name, Image string
	// Status is the daemon's word: running, paused, exited and so on.
	Status string
	// Running stays set while it is paused, or waits for a restart.
	Running, Paused, Restarting bool
	// Started tells one run of the container from the next.
	Created, Started time.Time

	Command, Environ []string
	User, Workdir    string
	Labels           map[string]string
	TTY              bool
	LogDriver        string
	LogOptions       map[string]string

	Restart Restart
	// AutoRemove says that the daemon deletes it when it stops, and with it the Anonymous volumes.
	AutoRemove bool
	// Anonymous and Tmpfs are the places where such mounts are.
	Anonymous, Tmpfs []string
	// Reaches lists what it was given that lets it act outside itself.
	Reaches []string

	// NetworkMode is host, none, container:ID, or the first network that it was given.
	NetworkMode string
	// Networks are those that it can be disconnected from, sorted by name.
	Networks []Endpoint

	// JSON is the whole answer, and may hold secrets.
	JSON []byte
}

// Restart is a restart policy.
type Restart struct {
	Name    string `json:"name"`
	Retries int    `json:"retries,omitempty"`
}

// Off reports whether the daemon never starts the container by itself.
func (r Restart) Off() bool { return r.Name == "" || r.Name == "no" }

// Inspect implements Reader.
func (c *Client) Inspect(ctx context.Context, name string) (Container, error) {
	return call(ctx, c, callLimit, "inspect the container "+name, func(ctx context.Context, api *client.Client) (Container, error) {
		r, err := api.ContainerInspect(ctx, name, client.ContainerInspectOptions{})
		if err != nil {
			return Container{}, err
		}
		if in := r.Container; len(in.ID) < 12 || in.State == nil || in.Config == nil || in.HostConfig == nil {
			return Container{}, errors.New("the answer does not describe a container")
		}
		return containerOf(r.Container, r.Raw), nil
	})
}

func containerOf(in container.InspectResponse, raw []byte) Container {
	state, config, host := in.State, in.Config, in.HostConfig
	c := Container{ID: in.ID, Name: strings.TrimPrefix(in.Name, "/"), Image: config.Image, JSON: raw,
		Status: string(state.Status), Running: state.Running, Paused: state.Paused, Restarting: state.Restarting,
		Command: append([]string{in.Path}, in.Args...), Environ: config.Env, User: config.User, Workdir: config.WorkingDir,
		Labels: config.Labels, TTY: config.Tty, LogDriver: host.LogConfig.Type, LogOptions: host.LogConfig.Config,
		Restart:    Restart{Name: string(host.RestartPolicy.Name), Retries: host.RestartPolicy.MaximumRetryCount},
		AutoRemove: host.AutoRemove, Tmpfs: slices.Sorted(maps.Keys(host.Tmpfs)), NetworkMode: string(host.NetworkMode)}
	c.Created, _ = time.Parse(time.RFC3339Nano, in.Created)
	c.Started, _ = time.Parse(time.RFC3339Nano, state.StartedAt)
	if host.Privileged {
		c.Reaches = append(c.Reaches, "privileged mode")
	}
	if host.PidMode.IsHost() {
		c.Reaches = append(c.Reaches, "the host's processes")
	}
	for _, m := range in.Mounts {
		switch {
		case m.Type == mount.TypeTmpfs && !slices.Contains(c.Tmpfs, m.Destination):
			c.Tmpfs = append(c.Tmpfs, m.Destination)
		case m.Type == mount.TypeVolume && len(m.Name) == 64 && strings.Trim(m.Name, "0123456789abcdef") == "":
			c.Anonymous = append(c.Anonymous, m.Destination)
		case m.Type == mount.TypeBind && (strings.HasSuffix(m.Source, "/docker.sock") || slices.Contains([]string{"/", "/run", "/var/run"}, m.Source)):
			c.Reaches = append(c.Reaches, "the host's "+m.Source)
		}
	}
	slices.Sort(c.Anonymous)
	if in.NetworkSettings != nil {
		c.Networks = endpointsOf(in.NetworkSettings.Networks)
	}
	return c
}

// SetRestart implements Writer.
func (c *Client) SetRestart(ctx context.Context, id string, policy Restart) error {
	_, err := call(ctx, c, callLimit, "set the restart policy", func(ctx context.Context, api *client.Client) (any, error) {
		_, err := api.ContainerUpdate(ctx, id, client.ContainerUpdateOptions{
			RestartPolicy: &container.RestartPolicy{Name: container.RestartPolicyMode(policy.Name), MaximumRetryCount: policy.Retries}})
		// The daemon passes every update on to the runtime, and answers with that program's usage text.
		if errdefs.IsNotImplemented(err) || (errdefs.IsInternal(err) && strings.Contains(err.Error(), "did not terminate successfully")) {
			err = ErrRunning
		}
		return nil, err
	})
	return err
}

// Pause implements Writer.
func (c *Client) Pause(ctx context.Context, id string) error {
	_, err := call(ctx, c, callLimit, "pause the container", func(ctx context.Context, api *client.Client) (any, error) {
		return api.ContainerPause(ctx, id, client.ContainerPauseOptions{})
	})
	return err
}

// Unpause implements Writer.
func (c *Client) Unpause(ctx context.Context, id string) error {
	_, err := call(ctx, c, callLimit, "unpause the container", func(ctx context.Context, api *client.Client) (any, error) {
		return api.ContainerUnpause(ctx, id, client.ContainerUnpauseOptions{})
	})
	return err
}

// Kill implements Writer.
func (c *Client) Kill(ctx context.Context, id string) error {
	_, err := call(ctx, c, slowLimit, "kill the container", func(ctx context.Context, api *client.Client) (any, error) {
		return api.ContainerKill(ctx, id, client.ContainerKillOptions{Signal: "SIGKILL"})
	})
	return err
}
