// Package docker reads and changes containers through the Engine API.
package docker

import (
	"context"
	"net"

	_ "github.com/moby/moby/client" // The Engine API.
)

// A Reader looks at containers.
type Reader interface{}

// A Writer changes containers.
type Writer interface{}

// Settings say which daemon to use.
type Settings struct {
	// Host is empty for DOCKER_HOST, or else the usual socket.
	Host string
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Client is a Reader and a Writer.
type Client struct{}

// New returns a client. It touches nothing until it is used.
func New(Settings) *Client { return &Client{} }

// Ping says why the daemon cannot be used, or is nil.
func (*Client) Ping(context.Context) error { return nil }
