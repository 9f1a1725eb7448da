// Package mcptools turns the tools of MCP servers into the agent's.
//
// Every call asks first. A server's word that a tool only reads lets calls run at once, and no more.
package mcptools

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tcserve/internal/agent/process"
	"tcserve/internal/agent/tool"
)

const (
	stopGrace   = time.Second
	stderrBytes = 400
	maxTools    = 1000 // Stops a list whose pages never end.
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
			failures = append(failures, fmt.Errorf("MCP server %q is left out: %w", servers[i].Name, errs[i]))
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

func (s Server) transport() (transport mcp.Transport, stop func() string, err error) {
	switch {
	case s.Command != "":
		return s.start()
	case s.URL == "":
		return nil, nil, errors.New(`it has neither "command" nor "url"`)
	}
	endpoint, err := url.Parse(expand(s.URL))
	if err != nil {
		return nil, nil, err
	}
	client := &http.Client{Transport: headerTransport{endpoint.Host, s.Headers}}
	transport = &mcp.StreamableClientTransport{Endpoint: endpoint.String(), HTTPClient: client, DisableStandaloneSSE: true}
	if s.Type == "sse" {
		transport = &mcp.SSEClientTransport{Endpoint: endpoint.String(), HTTPClient: client}
	}
	return transport, func() string { return "" }, nil
}

// start does without the SDK's command transport, which would leave npx's children running.
func (s Server) start() (mcp.Transport, func() string, error) {
	command := exec.Command(expand(s.Command))
	for _, argument := range s.Args {
		command.Args = append(command.Args, expand(argument))
	}
	stderr := &tool.Clipper{Room: stderrBytes}
	command.Dir, command.Env, command.Stderr = expand(s.Dir), os.Environ(), stderr
	for name, value := range s.Env {
		command.Env = append(command.Env, name+"="+expand(value))
	}
	running, pipes, err := process.StartPiped(command)
	if err != nil {
		return nil, nil, err
	}
	return &mcp.IOTransport{Reader: pipes.Output, Writer: pipes.Input}, func() string {
		running.Stop(stopGrace)
		pipes.Close()
		return stderr.String()
	}, nil
}

// A headerTransport adds headers to requests for one host, so that a redirect takes no token elsewhere.
type headerTransport struct {
	host    string
	headers map[string]string
}

func (t headerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Host == t.host {
		r = r.Clone(r.Context())
		for name, value := range t.headers {
			r.Header.Set(name, expand(value))
		}
	}
	return http.DefaultTransport.RoundTrip(r)
}
