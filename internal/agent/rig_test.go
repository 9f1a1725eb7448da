package agent

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync"
	"testing"

	"tcserve/chat"
	"tcserve/internal/agent/agenttest"
	"tcserve/internal/agent/llm"
	"tcserve/internal/agent/program"
	"tcserve/internal/agent/tool"
)

func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == program.WorkerCommand {
		_ = program.Work()
		return
	}
	m.Run()
}

var (
	say  = agenttest.Say
	call = agenttest.Call
)

// A rig is an agent with a fake server and these tools, which all take a text:
// echo returns it, fail fails, risky needs approval, meet waits for another meet, and halt cancels the turn.
type rig struct {
	*Agent
	t      *testing.T
	server *agenttest.Server
	cancel context.CancelFunc
	shown  string

	asked, forgotten int
	mu               sync.Mutex
	ran              []string
	seenAt           []int // The number of requests made when each result was seen.
}

func newRig(t *testing.T, mode Mode, replies ...agenttest.Reply) *rig {
	r := &rig{t: t, server: agenttest.NewServer(t, replies...)}
	meeting := make(chan struct{})
	r.Agent = New(Options{
		Client: llm.New(r.server.URL, ""), Model: llm.Model{Name: "fake", Window: 4096}, System: "Be brief.", Mode: mode,
		Tools: []tool.Tool{
			r.tool("echo", true, nil),
			r.tool("risky", false, nil),
			r.tool("change", false, nil),
			r.tool("fail", true, func(context.Context) error { return errors.New("it broke") }),
			r.tool("halt", false, func(ctx context.Context) error { r.cancel(); return ctx.Err() }),
			r.tool("meet", true, func(context.Context) error {
				select {
				case meeting <- struct{}{}:
				case <-meeting:
				}
				return nil
			}),
		},
		Approve: func(context.Context, tool.Approval) error { r.asked++; return errors.New("the user said no") },
		Forget:  func() { r.forgotten++ },
		Observe: func(e Event) {
			if text, ok := e.(Text); ok {
				r.shown += string(text)
			}
		},
	})
	return r
}

func (r *rig) tool(name string, readOnly bool, work func(context.Context) error) tool.Tool {
	schema := chat.MustParseJSON(`{"type":"object","properties":{"text":{"type":"string"}},"required":["text"]}`)
	return tool.Tool{Tool: chat.Tool{Name: name, Parameters: schema, Strict: true}, ReadOnly: readOnly, Prepare: func(arguments chat.JSON) (a tool.Action, _ error) {
		if name == "risky" {
			a.Approval.Risks = []tool.Risk{tool.Write}
		}
		text := arguments.Get("text").Text()
		a.Run = func(ctx context.Context, _ int) (tool.Output, error) {
			r.mu.Lock()
			r.ran = append(r.ran, name+":"+text)
			r.mu.Unlock()
			if work != nil {
				if err := work(ctx); err != nil {
					return tool.Output{}, err
				}
			}
			return tool.Output{Text: text, Seen: func() { r.seenAt = append(r.seenAt, len(r.server.Requests())) }}, nil
		}
		return a, nil
	}}
}

// ask checks the turn's error and how many requests it took, and that the history is fit to go on with.
func (r *rig) ask(want error, requests int) Outcome {
	r.t.Helper()
	var ctx context.Context
	ctx, r.cancel = context.WithCancel(r.t.Context())
	defer r.cancel()
	outcome, err := r.Ask(ctx, "Do it.")
	if !errors.Is(err, want) || outcome.Requests != requests {
		r.t.Fatalf("got %v after %d requests, want %v after %d:\n%s", err, outcome.Requests, want, requests, transcript(r.history))
	}
	var open []chat.Call
	history := r.History()
	for i, m := range history[1:] {
		switch {
		case m.Role == chat.ToolResult && len(open) > 0 && open[0].ID == m.CallID:
			open = open[1:]
		case m.Role == chat.ToolResult || len(open) > 0 || m.Role == history[i].Role:
			r.t.Fatalf("message %d is out of place:\n%s", i+1, transcript(history))
		default:
			open = m.Calls
		}
	}
	if role := history[len(history)-1].Role; role != chat.Assistant && role != chat.System {
		r.t.Fatalf("the history ends with a %s message", role)
	}
	return outcome
}

func (r *rig) checkRan(want string) {
	r.t.Helper()
	if got := strings.Join(r.ran, " "); got != want {
		r.t.Errorf("ran %q, want %q", got, want)
	}
}

func (r *rig) checkHistory(parts ...string) {
	r.t.Helper()
	for _, part := range parts {
		if text := transcript(r.history); !strings.Contains(text, part) {
			r.t.Errorf("the history lacks %q:\n%s", part, text)
		}
	}
}

// checkGrows checks that each request starts with all of the one before.
func (r *rig) checkGrows() {
	r.t.Helper()
	before := ""
	for i, request := range r.server.Requests() {
		now := request.Get("tools").String() + strings.TrimSuffix(request.Get("messages").String(), "]")
		if !strings.HasPrefix(now, before) {
			r.t.Errorf("request %d changes the history:\n%s\n%s", i, before, now)
		}
		before = now
	}
}
