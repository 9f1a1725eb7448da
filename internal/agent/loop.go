package agent

import (
	"context"
	"errors"
	"fmt"

	"tcserve/chat"
	"tcserve/internal/agent/guard"
	"tcserve/internal/agent/llm"
)

var errCutCall = errors.New("the reply was cut off, so its calls were not run; write less at once")

func (t *turn) loop(ctx context.Context) error {
	t.say(t.prompt)
	for {
		reply, err := t.step(ctx, llm.Request{Tools: t.declared}, t.showText)
		if err != nil {
			return err
		}
		if len(reply.Calls) == 0 && !reply.Cut {
			if reply.Text, reply.Calls, err = guard.Recover(reply.Text); err != nil {
				t.history = append(t.history, reply.Message)
				t.say("Error: " + err.Error())
				t.options.Observe(Notice("The model wrote a call that cannot be read."))
				continue
			}
		}
		if len(reply.Calls) == 0 {
			return t.answer(reply)
		}
		calls := t.recordCalls(reply.Message)
		for i, o := range t.runReply(ctx, calls, reply.Cut) {
			t.history = append(t.history, chat.Message{Role: chat.ToolResult, CallID: calls[i].ID, Text: t.deliver(o)})
		}
		if err := t.stuck(); err != nil {
			return err
		}
	}
}

func (t *turn) runReply(ctx context.Context, calls []chat.Call, cut bool) []outcome {
	if !cut {
		return t.run(ctx, calls, t.room(len(calls)))
	}
	t.options.Observe(Notice("The reply was cut off, so its calls were not run."))
	outcomes := make([]outcome, len(calls))
	for i := range outcomes {
		outcomes[i].err = errCutCall
	}
	return outcomes
}

// recordCalls adds a message to the history, and returns its calls, each with an id of its own.
func (t *turn) recordCalls(m chat.Message) []chat.Call {
	calls := m.Calls
	m.Calls = make([]chat.Call, len(calls))
	for i := range calls {
		for n := len(t.callIDs); calls[i].ID == "" || t.callIDs[calls[i].ID]; n++ {
			calls[i].ID = fmt.Sprintf("call%05d", n) // Mistral's templates want nine letters and digits.
		}
		t.callIDs[calls[i].ID] = true
		m.Calls[i] = calls[i]
		if arguments, err := chat.ParseJSON(calls[i].Arguments); err != nil || arguments.Kind() != chat.Object {
			m.Calls[i].Arguments = "{}" // Some servers fail on every request that holds anything else.
		}
	}
	t.history = append(t.history, m)
	return calls
}
