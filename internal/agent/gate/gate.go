// Package gate decides whether a risky action runs. It runs only if flags allow every one of its
// risks, or the user says so.
package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tcserve/internal/agent/tool"
)

// An Answer is the user's reply to an approval.
type Answer int

// The answers.
const (
	No Answer = iota
	Once
	Always
)

// An Asker puts an approval to the user.
type Asker func(context.Context, tool.Approval) Answer

// A Gate remembers a session's answers. One goroutine uses it at a time.
type Gate struct {
	allowed []tool.Risk
	ask     Asker
	always  map[grant]bool
}

type grant struct{ verb, subject string }

var risks = []tool.Risk{tool.Write, tool.Shell, tool.MCP, tool.Outside, tool.Secrets}

// ParseRisks reads the names of risks, or "all".
func ParseRisks(names []string) (parsed []tool.Risk, err error) {
	for _, name := range names {
		switch {
		case name == "all":
			parsed = append(parsed, risks...)
		case slices.Contains(risks, tool.Risk(name)):
			parsed = append(parsed, tool.Risk(name))
		default:
			return nil, fmt.Errorf("--allow takes %s or all, not %q", join(risks), name)
		}
	}
	return parsed, nil
}

func join(risks []tool.Risk) string {
	names := make([]string, len(risks))
	for i, risk := range risks {
		names[i] = string(risk)
	}
	return strings.Join(names, ",")
}

// New returns a gate that lets the allowed risks through. With a nil asker it refuses the others.
func New(allowed []tool.Risk, ask Asker) *Gate {
	return &Gate{allowed: allowed, ask: ask, always: map[grant]bool{}}
}

// Approve returns nil if the action may run, and otherwise the reason.
func (g *Gate) Approve(ctx context.Context, a tool.Approval) error {
	open := slices.DeleteFunc(slices.Clone(a.Risks), func(r tool.Risk) bool { return slices.Contains(g.allowed, r) })
	key := grant{a.Verb, a.Subject}
	if len(open) == 0 || g.always[key] {
		return nil
	}
	if g.ask == nil {
		return fmt.Errorf("there is no terminal to ask the user on, and they did not pass --allow %s", join(open))
	}
	answer := g.ask(ctx, a)
	if answer == No {
		return errors.New("the user said no")
	}
	g.always[key] = answer == Always
	return nil
}
