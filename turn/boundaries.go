package turn

import (
	"cmp"
	"context"
	"slices"
	"sort"
	"strings"

	"tcserve/chat"
	"tcserve/template"
	"tcserve/vocab"
)

// A Boundary is a place where later prompts are likely to branch from this one.
type Boundary struct {
	At   int // The tokens before it: at least one, and never the whole prompt.
	Kind BoundaryKind
}

// A BoundaryKind says which prompts branch at a boundary.
type BoundaryKind uint8

// The kinds of boundary. They are exact unless they say otherwise.
const (
	// AfterTools ends the longest prefix that survives appending a tool to the list.
	AfterTools BoundaryKind = iota + 1
	// AfterSystem ends the longest prefix that survives changing the first user message.
	AfterSystem
	// AfterMessage is about where a later message starts.
	AfterMessage
	// BeforeQuestion ends the longest prefix that survives rewriting the newest message, a user's.
	BeforeQuestion
	// Kept ends the longest prefix that survives once the reply is history and a user's message
	// follows it. It is given when the newest message is a user's.
	Kept
	// BeforeReply ends the longest prefix that survives once the reply is history, without its
	// thought, and a result follows it. It is given when the newest message is a tool result.
	// A raw or continued prompt has one too, a few tokens before its end.
	BeforeReply
)

// A survey finds a prompt's boundaries by rendering short variants of its head and tail.
type survey struct {
	*Turn
	ctx  context.Context
	ends []int // Where each of the prompt's tokens ends in its text.
}

func (t *Turn) findBoundaries(ctx context.Context) []Boundary {
	found := []Boundary{t.nearEnd()}
	if t.request.Raw == nil {
		s := survey{t, ctx, t.encoder.ends(t.text, t.Prompt)}
		found = []Boundary{{s.afterTools(), AfterTools}, {s.afterSystem(), AfterSystem}}
		found = slices.Concat(found, s.inTail(), s.afterMessages(max(found[0].At, found[1].At)))
	}
	for i := range found {
		found[i].At = min(found[i].At, len(t.Prompt)-1)
	}
	found = slices.DeleteFunc(found, func(b Boundary) bool { return b.At <= 0 })
	slices.SortStableFunc(found, func(a, b Boundary) int { return cmp.Compare(a.At, b.At) })
	return found
}

// nearEnd is for a prompt whose sequel cannot be told. It is likely to come again, as it is or with
// more text, which may merge with its last few tokens.
func (t *Turn) nearEnd() Boundary {
	const mayMerge = 4
	return Boundary{len(t.Prompt) - mayMerge, BeforeReply}
}

// variant renders the conversation's instructions, and then other messages than its own.
func (s survey) variant(tools []chat.Tool, messages ...template.Message) string {
	c := s.conversation
	c.Messages, c.Tools = append(c.Instructions(), messages...), tools
	text, _ := s.dialect.template.Render(s.ctx, c, s.options) // A failure shares nothing, and so gives no boundary.
	return text
}

// otherThan returns a user's message that differs from the first of some at its first letter.
func otherThan(messages []template.Message) template.Message {
	if len(messages) > 0 && strings.HasPrefix(strings.TrimSpace(messages[0].Text), "Q") {
		return template.Message{Role: chat.User, Text: "Z"}
	}
	return template.Message{Role: chat.User, Text: "Q"}
}

func (s survey) otherQuestion() template.Message {
	return otherThan(s.conversation.Messages[len(s.conversation.Instructions()):])
}

func (s survey) afterTools() int {
	tools := s.conversation.Tools
	if len(tools) == 0 {
		return 0
	}
	return s.sharedWith(s.variant(append(slices.Clip(tools), chat.Tool{Name: template.Placeholder}), s.otherQuestion()))
}

func (s survey) afterSystem() int {
	return s.sharedWith(s.variant(s.conversation.Tools, s.otherQuestion()))
}

func (s survey) sharedWith(other string) int {
	n := vocab.CommonPrefix([]byte(s.text), []byte(other))
	return s.surviving(n, other[n:])
}

// inTail measures, on the newest messages alone, how much of the prompt's end the next
// request of the conversation may rewrite.
func (s survey) inTail() []Boundary {
	messages := s.conversation.Messages
	newest := len(messages) - 1
	for newest >= 0 && messages[newest].Role == chat.System {
		newest--
	}
	if newest < 0 || s.conversation.Unfinished() {
		return []Boundary{s.nearEnd()}
	}
	var tools []chat.Tool
	if s.dialect.template.MovesTools() {
		tools = s.conversation.Tools
	}
	tail, asked := messages[newest:], messages[newest].Role == chat.User
	if !asked {
		tail = slices.Concat([]template.Message{{Role: chat.User, Text: "Q"}}, tail)
	}
	now := s.variant(tools, tail...)
	parting := func(kind BoundaryKind, others ...template.Message) Boundary {
		later := s.variant(tools, others...)
		n := vocab.CommonPrefix([]byte(now), []byte(later))
		if n == 0 {
			return s.nearEnd()
		}
		return Boundary{s.surviving(max(0, s.rendered-len(now)+n), later[n:]), kind}
	}
	tail = slices.Clip(tail)
	if asked {
		next := append(tail, template.Message{Role: chat.Assistant, Text: "Q"}, template.Message{Role: chat.User, Text: "Z"})
		return []Boundary{parting(BeforeQuestion, otherThan(tail)), parting(Kept, next...)}
	}
	call := template.Call{ID: template.Placeholder, Name: template.Placeholder, Arguments: chat.NewObject(), Answered: true}
	return []Boundary{parting(BeforeReply, append(tail, template.Message{Role: chat.Assistant, Calls: []template.Call{call}})...)}
}

// surviving returns how many of the prompt's tokens stay the same when its text from byte n on
// becomes rest. A token before n may merge with what follows, so both texts are tokenized there.
func (s survey) surviving(n int, rest string) int {
	const reach = 64
	start := 0
	if i := s.tokensBefore(n - reach); i > 0 {
		start = runeStart(s.text, s.ends[i-1])
	}
	own := head(s.text[start:], n-start+reach)
	other := head(s.text[start:n]+rest[:min(len(rest), 2*reach)], n-start+reach)
	tokens, others := s.encoder.encodeInside(own), s.encoder.encodeInside(other)
	if same := vocab.CommonPrefix(tokens, others); same > 0 {
		start += s.encoder.ends(own, tokens)[same-1]
	}
	return s.tokensBefore(min(n, start))
}

// tokensBefore counts the tokens that end at or before byte n.
func (s survey) tokensBefore(n int) int { return sort.SearchInts(s.ends, n+1) }

// afterMessages finds the markers that open messages, and those that end a turn with no such
// marker close behind.
func (s survey) afterMessages(from int) []Boundary {
	var found []Boundary
	opens := func(t vocab.Token) bool { return s.dialect.openers[t] }
	for i := from + 1; i < len(s.Prompt); i++ {
		if opens(s.Prompt[i]) ||
			s.encoder.vocab.Kind(s.Prompt[i-1]) == vocab.End && !slices.ContainsFunc(s.Prompt[i-1:min(i+2, len(s.Prompt))], opens) {
			found = append(found, Boundary{i, AfterMessage})
		}
	}
	return found
}
