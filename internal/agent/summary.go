package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"tcserve/chat"
	"tcserve/internal/agent/guard"
	"tcserve/internal/agent/llm"
	"tcserve/internal/agent/tool"
)

const (
	bytesPerToken    = 3 // On the low side, so that the estimate is high.
	maxSummaryTokens = 1024
	summaryRequest   = "Summarise the conversation so far in a few plain sentences: what the user wants, what has been done and found, " +
		"and what is left. Keep file names and numbers."
)

// nearsWindow reports whether the next prompt would take over three quarters of the window.
func (a *Agent) nearsWindow() bool {
	uncounted := a.history[min(a.countedMessages, len(a.history)):]
	window := a.options.Model.Window
	return window > 0 && a.countedTokens+len(transcript(uncounted))/bytesPerToken > window*3/4
}

// summarise replaces all but the newest exchange, and reports whether there was anything to replace.
func (t *turn) summarise(ctx context.Context) (bool, error) {
	cut := len(t.history) - 1
	for t.steps > 0 && t.history[cut].Role != chat.Assistant {
		cut--
	}
	if !slices.ContainsFunc(t.history[:cut], func(m chat.Message) bool { return m.Role == chat.Assistant }) {
		return false, nil
	}
	t.options.Observe(Summarising)
	summary, err := t.summary(ctx, t.history[:cut])
	if err != nil {
		return false, err
	}
	recap := chat.Message{Role: chat.User, Text: "Summary of the conversation so far:\n" + summary}
	if t.steps > 0 {
		recap.Text += "\n\nThe task now:\n" + t.prompt
		t.restart(append([]chat.Message{t.history[0], recap}, t.history[cut:]...)...)
	} else {
		t.unseen = nil // A turn that was stopped may have left results, which now will never be sent.
		t.restart(t.history[0], recap, chat.Message{Role: chat.Assistant, Text: "Understood."}, t.history[cut])
	}
	t.options.Observe(Notice("The conversation was near the model's window, so its earlier part is now a summary."))
	return true, nil
}

// summary first asks at the end of the conversation, which the server has cached. If that does not
// fit, it sends less and less of a transcript.
func (t *turn) summary(ctx context.Context, messages []chat.Message) (string, error) {
	r := llm.Request{NoCalls: true, MaxTokens: maxSummaryTokens}
	if window := t.options.Model.Window; window > 0 {
		r.MaxTokens = min(window/8, maxSummaryTokens)
	}
	if t.options.Mode == Loop {
		r.Tools = t.declared
	}
	r.Messages = append(slices.Clip(messages), chat.Message{Role: chat.User, Text: summaryRequest})
	whole := transcript(messages[1:])
	for room := len(whole); ; room /= 2 {
		reply, err := t.complete(ctx, r, func(llm.Delta) {})
		reply.Text = guard.Answer(reply.Text)
		switch {
		case errors.Is(err, llm.ErrTooLong) && room >= minRoom:
			r.Tools, r.Messages = nil, []chat.Message{{Role: chat.User, Text: tool.Clip(whole, room/2) + "\n" + summaryRequest}}
		case err == nil && strings.TrimSpace(reply.Text) == "":
			return tool.Clip(whole, r.MaxTokens*bytesPerToken), nil
		default:
			return reply.Text, err
		}
	}
}

func transcript(messages []chat.Message) string {
	var text strings.Builder
	for _, m := range messages {
		fmt.Fprintf(&text, "%s: %s\n", m.Role, m.Text)
		for _, call := range m.Calls {
			fmt.Fprintf(&text, "%s(%s)\n", call.Name, call.Arguments)
		}
	}
	return text.String()
}
