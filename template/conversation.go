package template

import (
	"slices"
	"strings"

	"tcserve/chat"
)

// A Conversation is a request's history, put in order. It does not depend on a template.
type Conversation struct {
	Messages  []Message
	Tools     []chat.Tool
	Variables chat.JSON // An object of extra variables for the template.
}

// A Message is one turn. A tool result is a message only if it answers no call.
type Message struct {
	Role      chat.Role // Never Developer.
	Name      string
	Text      string
	Reasoning string
	Calls     []Call
	CallID    string // Of a tool result.
}

// A Call is a past use of a tool, with its result.
type Call struct {
	ID        string // Unique in the conversation.
	Name      string
	Arguments chat.JSON // An object.
	Answered  bool
	Result    string
}

// reserved lists the variables that a request may not set.
var reserved = []string{"messages", "tools", "add_generation_prompt", "bos_token", "eos_token"}

// NewConversation puts a request's history in order. A refusal is a [*chat.Error].
func NewConversation(r *chat.Request) (Conversation, error) {
	for _, name := range reserved {
		if !r.TemplateVariables.Get(name).IsZero() {
			return Conversation{}, chat.Invalidf("chat_template_kwargs."+name, "the server sets this variable")
		}
	}
	if len(r.Messages) == 0 {
		return Conversation{}, chat.Invalidf("messages", "at least one message is needed")
	}
	messages := pairResults(r.Messages)
	if last := messages[len(messages)-1]; last.isPlainReply() && last.Text == "" && last.Reasoning == "" {
		messages = messages[:len(messages)-1] // Nothing to continue: a whole new reply is wanted.
	}
	listed := slices.DeleteFunc(slices.Clone(r.Tools), func(t chat.Tool) bool { return t.Unlisted })
	return Conversation{Messages: messages, Tools: listed, Variables: r.TemplateVariables}, nil
}

// Unfinished reports whether the last message is an assistant's text, which the model is to
// continue. A message with calls is always finished.
func (c Conversation) Unfinished() bool {
	return len(c.Messages) > 0 && c.Messages[len(c.Messages)-1].isPlainReply()
}

// Instructions returns the system messages that open the conversation.
func (c Conversation) Instructions() []Message {
	n := 0
	for n < len(c.Messages) && c.Messages[n].Role == chat.System {
		n++
	}
	return c.Messages[:n:n]
}

func (c Conversation) withEmptyQuestion() Conversation {
	c.Messages = slices.Insert(slices.Clone(c.Messages), len(c.Instructions()), Message{Role: chat.User})
	return c
}

func (m Message) isPlainReply() bool { return m.Role == chat.Assistant && len(m.Calls) == 0 }

// parseArguments makes an object of whatever a client's history holds, always the same one for
// the same text, so that one broken call does not end a session.
func parseArguments(text string) chat.JSON {
	value, err := chat.ParseJSON(text)
	if err == nil && value.Kind() == chat.String { // Encoded twice.
		value, err = chat.ParseJSON(value.Text())
	}
	switch {
	case err == nil && value.Kind() == chat.Object:
		return value
	case err == nil && value.Kind() == chat.Null, strings.TrimSpace(text) == "":
		return chat.NewObject()
	default:
		return chat.NewObject(member("raw_arguments", text))
	}
}
