package trial

import (
	"tcserve/internal/agent"
	"tcserve/internal/agent/llm"
)

// A Mode says what keeps a model's calls valid.
type Mode string

// The modes.
const (
	Unconstrained Mode = "unconstrained" // Nothing.
	Guarded       Mode = "guarded"       // The agent's guard, with the grammar off where a server can turn it off.
	Default       Mode = "default"       // Whatever the server does unasked.
	Strict        Mode = "strict"        // The server, given strict tools.
)

// The values of a variant's other fields.
const (
	Native, Prompted = "native", "prompted"
	On, Off          = "on", "off"
	Loop, Plan, Code = "loop", "plan", "code"
)

var agentModes = map[string]agent.Mode{Loop: agent.Loop, Plan: agent.Plan, Code: agent.Code}

// A Variant is one way of putting cases to a model.
type Variant struct {
	Mode Mode `json:"mode"`
	// An empty Format or Thinking leaves the choice to the server.
	Format   string `json:"format,omitzero"`
	Thinking string `json:"thinking,omitzero"`
	Agent    string `json:"agent"`
}

// A Server is what answered.
type Server struct {
	Model string `json:"model"`
	// TCServe says that it knows the fields that turn the grammar off and choose the call format.
	TCServe bool `json:"tcserve"`
	// Files is a digest of those that it was started with.
	Files string `json:"files,omitzero"`
}

// Refusal says why a server cannot run the variant, if it cannot.
func (v Variant) Refusal(s Server) string {
	switch {
	case s.TCServe:
	case v.Mode == Unconstrained:
		return "only tcserve can be told to turn its grammar off"
	case v.Format == Prompted:
		return "only tcserve can be told to prompt for calls"
	}
	return ""
}

// Unguarded returns the variant whose first request is the same as this one's.
func (v Variant) Unguarded(s Server) Variant {
	switch {
	case v.Mode == Guarded && s.TCServe:
		v.Mode = Unconstrained
	case v.Mode == Guarded:
		v.Mode = Default
	}
	return v
}

func (v Variant) configure(client *llm.Client) *llm.Client {
	if v.Mode == Unconstrained {
		client = client.With("constrained", false)
	}
	if v.Format == Prompted {
		client = client.With("tool_format", Prompted)
	}
	if v.Thinking != "" {
		client = client.WithThinking(v.Thinking == On)
	}
	return client
}
