// Package mcptools turns the tools of MCP servers into the agent's.
//
// Every call asks first. A server's word that a tool only reads lets calls run at once, and no more.
package mcptools

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tcserve/internal/agent/tool"
)

const (
	stopGrace = time.Second
	maxTools  = 1000 // Stops a list whose pages never end.
)

// Timeouts bound the wait for a server.
type Timeouts struct{ Start, Call time.Duration }

type connection struct {
	name    string
	session *mcp.ClientSession
	tools   []*mcp.Tool
	// stop ends the server's process, if there is one, and returns what it wrote to standard error.
	stop func() string
}

// Connect starts the servers at once, and returns the given tools followed by theirs. It leaves out
// those that fail, with an error for each.
func Connect(ctx context.Context, servers []Server, tools []tool.Tool, timeouts Timeouts) (all []tool.Tool, closeAll func(), failures []error) {
	connections, errs := make([]*connection, len(servers)), make([]error, len(servers))
	var group sync.WaitGroup
	for i, s := range servers {
		group.Go(func() { connections[i], errs[i] = connect(ctx, s, timeouts.Start) })
	}
	group.Wait()
	for i, c := range connections {
		if errs[i] != nil {
			failures = append(failures, fmt.Errorf("MCP server %q is left out: %s", servers[i].Name, withoutURLs(errs[i])))
			continue
		}
		for _, listed := range c.tools {
			tools = append(tools, c.adapt(listed, freeName(tools, c.name, listed.Name), timeouts.Call))
		}
	}
	return tools, func() {
		for _, c := range connections {
			if c != nil {
				group.Go(c.close)
			}
		}
		group.Wait()
	}, failures
}

var pathAndQuery = regexp.MustCompile(`(https?://)(?:[^/"\s]*@)?([^/?"\s]*)[^"\s]*`)

// withoutURLs keeps only the host of a URL in an error, since the rest may hold a token.
func withoutURLs(err error) string { return pathAndQuery.ReplaceAllString(err.Error(), "$1$2") }

func connect(ctx context.Context, s Server, timeout time.Duration) (*connection, error) {
	transport, stop, err := s.transport()
	if err != nil {
		return nil, err
	}
	c := &connection{name: s.Name, stop: stop}
	// The SDK may keep the context for the life of the session, so only a failure cancels it.
	lasting, cancel := context.WithCancel(context.WithoutCancel(ctx))
	opened := make(chan error, 1)
	go func() { opened <- c.open(lasting, transport) }()
	select {
	case err = <-opened:
	case <-ctx.Done():
		err = context.Cause(ctx)
	case <-time.After(timeout):
		err = fmt.Errorf("it did not answer within %s", timeout)
	}
	if err == nil {
		c.stop = func() string { cancel(); return stop() }
		return c, nil
	}
	cancel()
	if said := strings.Join(strings.Fields(stop()), " "); said != "" {
		err = fmt.Errorf("%w; it said: %s", err, said)
	}
	return nil, err
}

func (c *connection) open(ctx context.Context, transport mcp.Transport) (err error) {
	client := mcp.NewClient(&mcp.Implementation{Name: "tcserve", Version: "1"}, nil)
	if c.session, err = client.Connect(ctx, transport, nil); err != nil {
		return err
	}
	for listed, err := range c.session.Tools(ctx, nil) {
		if err != nil {
			return err
		}
		if c.tools = append(c.tools, listed); len(c.tools) > maxTools {
			return fmt.Errorf("it has more than %d tools", maxTools)
		}
	}
	return nil
}

func (c *connection) close() {
	closed := make(chan error, 1)
	go func() { closed <- c.session.Close() }()
	select {
	case <-closed:
	case <-time.After(stopGrace):
	}
	c.stop()
}
