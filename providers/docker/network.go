package docker

import (
	"context"
	"errors"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/moby/moby/api/types/network"
	"github.com/moby/moby/client"
)

// An Endpoint is a container's place on one network, with all that is needed to put it back.
type Endpoint struct {
	Network  string            `json:"network"`
	Aliases  []string          `json:"aliases,omitempty"`
	Links    []string          `json:"links,omitempty"`
	Options  map[string]string `json:"options,omitempty"`
	Priority int               `json:"priority,omitempty"`
	MAC      string            `json:"mac,omitempty"`
	// Fixed are the addresses that were asked for, and Has those in use. Connect goes by Fixed.
	Fixed     Addresses    `json:"fixed,omitzero"`
	Has       Addresses    `json:"has,omitzero"`
	LinkLocal []netip.Addr `json:"link_local,omitempty"`
}

// Addresses are one of each family. Either may be unset.
type Addresses struct {
	V4 netip.Addr `json:"v4,omitzero"`
	V6 netip.Addr `json:"v6,omitzero"`
}

func (a Addresses) String() string {
	var set []string
	for _, addr := range []netip.Addr{a.V4, a.V6} {
		if addr.IsValid() {
			set = append(set, addr.String())
		}
	}
	return strings.Join(set, " and ")
}

func endpointsOf(networks map[string]*network.EndpointSettings) (all []Endpoint) {
	for _, name := range slices.Sorted(maps.Keys(networks)) {
		in := networks[name]
		if in == nil || name == network.NetworkHost || name == network.NetworkNone {
			continue
		}
		e := Endpoint{Network: name, Aliases: in.Aliases, Links: in.Links, Options: in.DriverOpts, Priority: in.GwPriority,
			Has: Addresses{in.IPAddress, in.GlobalIPv6Address}}
		// Docker makes these from the IP address, which may by then be another container's.
		if mac := in.MacAddress.String(); !strings.HasPrefix(mac, "02:42:") {
			e.MAC = mac
		}
		if asked := in.IPAMConfig; asked != nil {
			e.Fixed, e.LinkLocal = Addresses{asked.IPv4Address, asked.IPv6Address}, asked.LinkLocalIPs
		}
		all = append(all, e)
	}
	return all
}

// Connect implements Writer.
func (c *Client) Connect(ctx context.Context, id string, e Endpoint) error {
	mac, _ := net.ParseMAC(e.MAC)
	settings := &network.EndpointSettings{Aliases: e.Aliases, Links: e.Links, DriverOpts: e.Options, GwPriority: e.Priority,
		MacAddress: network.HardwareAddr(mac)}
	if e.Fixed != (Addresses{}) || len(e.LinkLocal) > 0 {
		settings.IPAMConfig = &network.EndpointIPAMConfig{IPv4Address: e.Fixed.V4, IPv6Address: e.Fixed.V6, LinkLocalIPs: e.LinkLocal}
	}
	_, err := call(ctx, c, callLimit, "connect the container to "+e.Network, func(ctx context.Context, api *client.Client) (any, error) {
		return api.NetworkConnect(ctx, e.Network, client.NetworkConnectOptions{Container: id, EndpointConfig: settings})
	})
	return err
}

// Disconnect implements Writer.
func (c *Client) Disconnect(ctx context.Context, id, name string) error {
	_, err := call(ctx, c, callLimit, "disconnect the container from "+name, func(ctx context.Context, api *client.Client) (any, error) {
		return api.NetworkDisconnect(ctx, name, client.NetworkDisconnectOptions{Container: id})
	})
	return err
}

// HasNetwork implements Reader.
func (c *Client) HasNetwork(ctx context.Context, name string) (bool, error) {
	_, err := call(ctx, c, callLimit, "inspect the network "+name, func(ctx context.Context, api *client.Client) (any, error) {
		return api.NetworkInspect(ctx, name, client.NetworkInspectOptions{})
	})
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, err
}

// Guests implements Reader.
func (c *Client) Guests(ctx context.Context, of Container) ([]Guest, error) {
	return call(ctx, c, callLimit, "list the containers", func(ctx context.Context, api *client.Client) (guests []Guest, err error) {
		list, err := api.ContainerList(ctx, client.ContainerListOptions{})
		for _, other := range list.Items {
			joined, ok := strings.CutPrefix(other.HostConfig.NetworkMode, "container:")
			if ok && (joined == of.Name || strings.HasPrefix(of.ID, joined)) && len(other.Names) > 0 {
				guests = append(guests, Guest{ID: other.ID, Name: strings.TrimPrefix(other.Names[0], "/")})
			}
		}
		return guests, err
	})
}
