// Package launch works out how to start another maker's coding agent against a running server.
//
// A [Plan] lays its settings over the user's own, so their permission rules still hold. It grants
// no permission, and writes only in a folder of its own. Making one changes nothing.
package launch

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	// neutralName reaches a server's first model. Clients change their prompts and tools for names that they know.
	neutralName = "local-model"
	// keyVariable holds the server's key for clients that are told a variable's name.
	keyVariable = "TCSERVE_API_KEY"
	// noKey stands in when the server needs none. Without a key, clients use the user's login.
	noKey = "tcserve"
	// patience replaces every time-out. Some cover a whole reply, after a cold prefill.
	patience = 4 * time.Hour
)

var patienceMillis = strconv.FormatInt(patience.Milliseconds(), 10)

// A Server is what a client is to use.
type Server struct {
	OpenAI *url.URL // The base of that API, which ends in /v1.
	Key    string   // Empty if it needs none.
	Model  string   // Empty for its first.
	Window int      // That model's, in tokens.
}

// root is the base of the other APIs.
func (s Server) root() string { return strings.TrimSuffix(s.OpenAI.String(), "/v1") }

// reserve is the part of the window that a client is not told of. A request to compact holds the
// whole history and more, and must still fit.
func (s Server) reserve() int { return s.Window / 8 }

func (s Server) usable() int { return s.Window - s.reserve() }

// A Client is an agent that can be launched.
type Client struct {
	command, title, npmPackage string
	// opening is about the size of its first request in tokens, and roomy the least window in
	// which it gets some work done between compactions.
	opening, roomy int
	configure      func(*Plan, Server, Host) error
}

var clients = []Client{
	{"claude", "Claude Code", "@anthropic-ai/claude-code", 12_000, 49_152, configureClaude},
	{"codex", "Codex", "@openai/codex", 6_000, 16_384, configureCodex},
	{"gemini", "Gemini CLI", "@google/gemini-cli", 10_000, 32_768, configureGemini},
	{"opencode", "OpenCode", "opencode-ai", 8_000, 24_576, configureOpenCode},
	{"qwen", "Qwen Code", "@qwen-code/qwen-code", 15_000, 40_960, configureQwen},
}

// Names lists the clients' commands.
func Names() []string {
	names := make([]string, len(clients))
	for i, c := range clients {
		names[i] = c.command
	}
	return names
}

// Find returns the client with a command.
func Find(name string) (Client, error) {
	i := slices.Index(Names(), name)
	if i < 0 {
		return Client{}, fmt.Errorf("there is no client %q; choose one of %s", name, strings.Join(Names(), ", "))
	}
	return clients[i], nil
}

// Plan returns how to start the client with the user's arguments.
func (c Client) Plan(s Server, h Host, args []string) (*Plan, error) {
	s.Key, s.Model = cmp.Or(s.Key, noKey), cmp.Or(s.Model, neutralName)
	p := &Plan{client: c, args: args, key: s.Key, inherited: maps.Clone(h.Env), env: h.bypassProxy(s.OpenAI.Hostname())}
	for _, name := range slices.Sorted(maps.Keys(h.Env)) {
		if isVendorVariable(name) {
			p.removed = append(p.removed, name)
			delete(p.inherited, name)
		}
	}

	advice := fmt.Sprintf("start the server with --ctx-size %d or more", c.roomy)
	switch {
	case s.Window <= 0:
		return nil, fmt.Errorf("the server at %s does not give its window; is it tcserve?", s.OpenAI)
	case s.usable() < c.opening:
		return nil, fmt.Errorf("a window of %d tokens is too small for %s, whose first request has about %d; %s", s.Window, c.title, c.opening, advice)
	case s.Window < c.roomy:
		p.note("a window of %d tokens is small for %s, which will soon fill it; %s", s.Window, c.title, advice)
	}
	if err := c.configure(p, s, h); err != nil {
		return nil, err
	}
	return p, nil
}
