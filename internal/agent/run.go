package agent

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"tcserve/chat"
	"tcserve/internal/agent/tool"
)

const (
	// maxFailures of one call, with nothing changed in between, end the turn.
	maxFailures = 3
	maxAtOnce   = 16
	// A step's results share a byte for each token of the window, which is about a third of it.
	minRoom, maxRoom = 256, 16 << 10
)

// room returns how many bytes each of a step's results may take.
func (a *Agent) room(results int) int {
	if a.options.WholeResults {
		return math.MaxInt32
	}
	total := maxRoom
	if window := a.options.Model.Window; window > 0 {
		total = min(window, total)
	}
	return max(total/max(results, 1), minRoom)
}

// An outcome is how a call ended.
type outcome struct {
	tool.Output
	err error
}

// String is the outcome as the model reads it.
func (o outcome) String() string {
	var parts []string
	if o.err != nil {
		parts = append(parts, "Error: "+o.err.Error())
	}
	if o.Text != "" {
		parts = append(parts, o.Text)
	}
	if o.Note != "" {
		parts = append(parts, "["+o.Note+"]")
	}
	if parts == nil {
		return "[No output.]"
	}
	return strings.Join(parts, "\n")
}

// deliver returns the text of an outcome that will be in the next request.
func (a *Agent) deliver(o outcome) string {
	if o.Seen != nil {
		a.unseen = append(a.unseen, o.Seen)
	}
	return o.String()
}

func (a *Agent) tool(name string) tool.Tool {
	if i := slices.IndexFunc(a.options.Tools, func(t tool.Tool) bool { return t.Name == name }); i >= 0 {
		return a.options.Tools[i]
	}
	return tool.Tool{}
}

// run runs calls in order, except that neighbours which only read run at once.
func (t *turn) run(ctx context.Context, calls []chat.Call, room int) (outcomes []outcome) {
	for len(calls) > 0 {
		n := 1
		for n < min(len(calls), maxAtOnce) && t.tool(calls[0].Name).ReadOnly && t.tool(calls[n].Name).ReadOnly {
			n++
		}
		outcomes, calls = append(outcomes, t.runAtOnce(ctx, calls[:n], room)...), calls[n:]
	}
	return outcomes
}

func (t *turn) runAtOnce(ctx context.Context, calls []chat.Call, room int) []outcome {
	outcomes := make([]outcome, len(calls))
	actions := make([]tool.Action, len(calls))
	for i, call := range calls {
		t.options.Observe(Called(call))
		actions[i], outcomes[i].err = t.admit(ctx, call)
	}
	t.options.Observe(Running)
	var running sync.WaitGroup
	for i := range calls {
		if outcomes[i].err == nil {
			running.Go(func() { outcomes[i].Output, outcomes[i].err = actions[i].Run(ctx, room) })
		}
	}
	running.Wait()
	for i, call := range calls {
		o := &outcomes[i]
		if len(o.Text) > room {
			o.AddNote("Ask for less at once to see the rest.")
		}
		o.Text = tool.Clip(o.Text, room)
		if o.err != nil && ctx.Err() != nil {
			o.err = errors.New("the user interrupted this call")
		}
		t.tally(call, o)
		t.options.Observe(Result{Call: call, Text: o.String(), Err: o.err})
	}
	return outcomes
}

// admit takes a call through the guard and the gate.
func (t *turn) admit(ctx context.Context, call chat.Call) (tool.Action, error) {
	if ctx.Err() != nil {
		return tool.Action{}, context.Cause(ctx)
	}
	if refusal := t.refusals[identity(call)]; refusal != nil { // The user is not asked twice.
		return tool.Action{}, refusal
	}
	arguments, err := t.guard.Check(call)
	if err != nil {
		return tool.Action{}, err
	}
	action, err := t.tool(call.Name).Prepare(arguments)
	if err != nil || len(action.Approval.Risks) == 0 {
		return action, err
	}
	if err := t.options.Approve(ctx, action.Approval); err != nil {
		t.Refused++
		t.refusals[identity(call)] = fmt.Errorf("not allowed: %w. Do not try another way; tell the user", err)
		return tool.Action{}, t.refusals[identity(call)]
	}
	return action, context.Cause(ctx)
}

// identity is the same for calls that differ only in spacing or the order of their arguments.
func identity(call chat.Call) string {
	arguments, err := chat.ParseJSON(call.Arguments)
	if err != nil || arguments.Kind() != chat.Object {
		return call.Name + call.Arguments
	}
	byKey := func(a, b chat.Member) int { return strings.Compare(a.Key, b.Key) }
	return call.Name + chat.NewObject(slices.SortedFunc(slices.Values(arguments.Members()), byKey)...).String()
}

func (t *turn) tally(call chat.Call, o *outcome) {
	switch {
	case o.err != nil:
		if t.failures[identity(call)]++; t.failures[identity(call)] > 1 {
			o.AddNote("This call has failed before. Do something else, or tell the user.")
		}
	case !t.tool(call.Name).ReadOnly:
		clear(t.failures)
	}
}

// stuck returns an error once the model keeps repeating what fails.
func (t *turn) stuck() error {
	for _, n := range t.failures {
		if n >= maxFailures {
			return fmt.Errorf("%w: the same call failed %d times", ErrUnfinished, n)
		}
	}
	return nil
}
