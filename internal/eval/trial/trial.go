// Package trial puts one case to one model, through the agent, and records what happens. It judges nothing.
//
// A trial sits between the agent and both the server and the tools. That is how it keeps the agent's
// guard from helping in the modes that have none: it ends at the first slip, before any repair.
package trial

import (
	"context"
	"errors"
	"slices"
	"strings"

	"tcserve/chat"
	"tcserve/internal/agent"
	"tcserve/internal/agent/guard"
	"tcserve/internal/agent/llm"
	"tcserve/internal/agent/tool"
	"tcserve/internal/eval/suite"
)

const (
	maxSteps = 10
	// maxRetries is how often the guard may send a slip back. The agent gives one call as many.
	maxRetries = 2
	// accepted is the result of a tool that lists none.
	accepted = `{"status": "ok"}`
)

var (
	errOver    = errors.New("the trial is over")
	errNoMatch = errors.New("nothing was found for these arguments")
)

// A trial is the state of one run of the agent, and the agent's client.
type trial struct {
	Transcript
	question suite.Question
	variant  Variant
	sender   *Sender
	slips    int
	tried    int // How many of the last step's calls the agent has come to.
}

// Run asks the question. The transcript of a trial whose context ended is of no use.
func Run(ctx context.Context, q suite.Question, v Variant, sender *Sender) Transcript {
	t := &trial{question: q, variant: v, sender: sender}
	options := agent.Options{Client: t, System: q.System, Mode: agentModes[v.Agent], MaxSteps: maxSteps, WholeResults: true, Observe: t.observe}
	for _, offered := range q.Tools {
		options.Tools = append(options.Tools, t.tool(offered))
	}
	if _, err := agent.New(options).Ask(ctx, q.Prompt); err == nil {
		t.Answered = true
	}
	return t.Transcript
}

func (t *trial) step() *Step { return &t.Steps[len(t.Steps)-1] }

// Complete implements [agent.Completer].
func (t *trial) Complete(ctx context.Context, r llm.Request, _ func(llm.Delta)) (llm.Reply, error) {
	var step Step
	if len(t.Steps) > 0 {
		if t.over(r) {
			return llm.Reply{}, errOver
		}
		if last := r.Messages[len(r.Messages)-1]; last.Role == chat.User {
			step.Told = last.Text
		}
	}
	r.Messages = slices.Concat(r.Messages[:1], t.question.History, r.Messages[1:])
	if r.Messages[0].Text == "" { // An empty system message would displace a template's own.
		r.Messages = r.Messages[1:]
	}
	reply, err := t.sender.send(ctx, r)
	if err != nil {
		t.ServerError = err.Error()
		return llm.Reply{}, errOver
	}
	step.Thought, step.Text, step.Cut = reply.Reasoning, reply.Text, reply.Cut
	step.PromptTokens, step.Tokens, step.Seconds = reply.PromptTokens, reply.Tokens, reply.seconds
	if t.variant.Agent == Loop {
		for _, call := range reply.Calls {
			step.Calls = append(step.Calls, Call{Name: call.Name, Arguments: call.Arguments})
		}
	}
	t.Steps, t.tried = append(t.Steps, step), 0
	if t.variant.Mode != Guarded && t.variant.Agent == Loop && len(step.Calls) == 0 { // The guard would search the text.
		t.Answered = !step.Cut && strings.TrimSpace(guard.Answer(step.Text)) != ""
		return llm.Reply{}, errOver
	}
	return reply.Reply, nil
}

// over reports whether the last step ends the trial, given the request that would follow it.
func (t *trial) over(next llm.Request) bool {
	if t.step().Slipped() {
		t.slips++
		return t.variant.Mode != Guarded || t.slips > maxRetries
	}
	planNeedsArguments := !next.Answer.Schema.IsZero()
	return !t.question.Task && !planNeedsArguments
}

func (t *trial) observe(event agent.Event) {
	switch e := event.(type) {
	case agent.Notice:
		t.step().Unreadable = string(e)
	case agent.Called:
		if t.tried++; t.tried > len(t.step().Calls) {
			t.step().Calls = append(t.step().Calls, Call{Name: e.Name, Arguments: e.Arguments})
		}
		t.call().Outcome = Refused
	case agent.Result:
		switch {
		case t.tried > 0 && t.call().Result == "":
			t.call().Result = e.Text
		case e.Err == nil: // The rest are the results of programs.
		case t.tried == 0:
			t.step().Unreadable = e.Err.Error()
		case t.call().Outcome == Done:
			t.step().Crash = e.Err.Error()
		}
	}
}

// call returns the call that is under way. No tool is read-only, so the agent runs one at a time.
func (t *trial) call() *Call { return &t.step().Calls[t.tried-1] }

func (t *trial) tool(offered suite.Tool) tool.Tool {
	offered.Strict = t.variant.Mode == Strict
	served := make([]int, len(offered.Results))
	return tool.Tool{Tool: offered.Tool, Prepare: func(arguments chat.JSON) (tool.Action, error) {
		call := t.call()
		if written, _ := call.Object(); written.String() != arguments.String() {
			if t.variant.Mode != Guarded {
				return tool.Action{}, errors.New("the arguments do not fit the schema")
			}
			call.Mended = arguments.String()
		}
		text, err := lookUp(offered.Results, served, arguments)
		if call.Outcome = Done; err != nil {
			call.Outcome = Failed
		}
		return tool.Action{Run: func(context.Context, int) (tool.Output, error) { return tool.Output{Text: text}, err }}, nil
	}}
}

// lookUp returns the first result that fits and is not used up, and counts it as served.
func lookUp(results []suite.Result, served []int, arguments chat.JSON) (string, error) {
	if len(results) == 0 {
		return accepted, nil
	}
	for i, r := range results {
		if (r.Times == 0 || served[i] < r.Times) && r.When.Matches(arguments) {
			if served[i]++; r.Failed {
				return "", errors.New(r.Text)
			}
			return r.Text, nil
		}
	}
	return "", errNoMatch
}
