package mcptools

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"tcserve/internal/agent/process"
	"tcserve/internal/agent/tool"
)

const stderrBytes = 400

func (s Server) transport() (transport mcp.Transport, stop func() string, err error) {
	switch s, err = s.expanded(); {
	case err != nil:
		return nil, nil, err
	case s.Command != "":
		return s.start()
	case s.URL == "":
		return nil, nil, errors.New(`it has neither "command" nor "url"`)
	}
	endpoint, err := url.Parse(s.URL)
	if err != nil {
		return nil, nil, err
	}
	client := &http.Client{Transport: headerTransport{endpoint, s.Headers}}
	transport = &mcp.StreamableClientTransport{Endpoint: endpoint.String(), HTTPClient: client, DisableStandaloneSSE: true}
	if s.Type == "sse" {
		transport = &mcp.SSEClientTransport{Endpoint: endpoint.String(), HTTPClient: client}
	}
	return transport, func() string { return "" }, nil
}

// start does without the SDK's command transport, which would leave npx's children running.
func (s Server) start() (mcp.Transport, func() string, error) {
	if _, err := os.Stat(cmp.Or(s.Dir, ".")); err != nil { // Or the command would be what is reported as missing.
		return nil, nil, fmt.Errorf("cwd: %w", err)
	}
	command := exec.Command(s.Command, s.Args...)
	stderr := &tool.Clipper{Room: stderrBytes}
	command.Dir, command.Env, command.Stderr = s.Dir, process.Environ(), stderr
	for name, value := range s.Env {
		command.Env = append(command.Env, name+"="+value)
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

// A headerTransport adds headers to requests for one origin, so that a redirect takes no token elsewhere.
type headerTransport struct {
	origin  *url.URL
	headers map[string]string
}

func (t headerTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme == t.origin.Scheme && r.URL.Host == t.origin.Host {
		r = r.Clone(r.Context())
		for name, value := range t.headers {
			r.Header.Set(name, value)
		}
	}
	return http.DefaultTransport.RoundTrip(r)
}
