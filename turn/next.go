package turn

import (
	"context"
	"slices"
	"strings"

	"tcserve/chat"
	"tcserve/template"
	"tcserve/vocab"
)

// Next returns what the next request of this conversation will start with, given the reply: its
// prompt up to the first result, or up to the user's next message. It returns nil if that cannot
// be told or will not fit. It renders the whole conversation.
func (t *Turn) Next(reply chat.Message) []vocab.Token {
	if t.request.Raw != nil {
		return nil
	}
	next := *t.request
	next.Messages = slices.Clone(next.Messages)
	if dropsThoughts(next.Messages) {
		reply.Reasoning = ""
	}
	if t.conversation.Unfinished() {
		last := len(next.Messages) - 1
		reply.Text, next.Messages = next.Messages[last].Text+reply.Text, next.Messages[:last]
	}
	next.Messages = append(next.Messages, reply)
	for _, c := range reply.Calls {
		next.Messages = append(next.Messages, chat.Message{Role: chat.ToolResult, CallID: c.ID, Text: template.Placeholder})
	}
	if len(reply.Calls) == 0 {
		next.Messages = append(next.Messages, chat.Message{Role: chat.User, Text: template.Placeholder})
	}

	c, err := t.dialect.conversation(&next)
	if err != nil {
		return nil
	}
	ctx := context.Background() // The request is over by now.
	p, err := t.dialect.renderGuarded(ctx, c, t.options)
	end := strings.Index(p.text, template.Placeholder)
	if err != nil || end < 0 {
		return nil
	}
	// One letter of the unknown text shows which tokens would merge with it.
	p = prompt{p.text[:end+1], slices.DeleteFunc(p.cuts, func(at int) bool { return at > end })}
	tokens, count := t.encoder.encode(ctx, p)
	if count >= t.encoder.window {
		return nil
	}
	return tokens[:count-1]
}

// dropsThoughts reports whether a history shows a client that does not send reasoning back.
func dropsThoughts(messages []chat.Message) bool {
	return slices.ContainsFunc(messages, func(m chat.Message) bool { return m.Role == chat.Assistant }) &&
		!slices.ContainsFunc(messages, func(m chat.Message) bool { return m.Reasoning != "" })
}
