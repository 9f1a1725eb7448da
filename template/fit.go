package template

import (
	"slices"
	"strings"

	"tcserve/chat"
)

// An entry is a message as the template will get it, with each tool result on its own.
type entry struct {
	role      chat.Role
	name      string
	parts     []string // Its text, in paragraphs; they are joined once, at the end.
	reasoning string
	calls     []Call
	callID    string
}

func newEntry(role chat.Role, text string) entry { return entry{role: role, parts: []string{text}} }

func (e *entry) text() string { return paragraphs(e.parts...) }

// paragraphs joins the texts that are not empty.
func paragraphs(texts ...string) string {
	if len(texts) == 1 {
		return texts[0]
	}
	return strings.Join(slices.DeleteFunc(slices.Clone(texts), func(s string) bool { return s == "" }), "\n\n")
}

// A fitter turns messages into entries that a template with the given traits prints in full.
type fitter struct {
	traits
	scribe  Scribe
	entries []entry
	counted int // The calls so far.
}

// fit returns the entries and the tools to give the template.
func (t traits) fit(c Conversation, scribe Scribe) ([]entry, []chat.Tool) {
	if scribe.Always {
		t.omitsTools, t.omitsCalls, t.omitsResults = true, true, true
	}
	f := fitter{traits: t, scribe: scribe, entries: make([]entry, 0, 2*len(c.Messages))}
	system, tools := f.instructions(c)
	if len(tools) > 0 {
		f.needsUser, f.omitsSystem = f.needsUser || f.toolsNeedUser, f.omitsSystem || f.toolsHideSystem
		f.omitsLateSystem = f.omitsLateSystem || f.systemRepeatsTools
		if f.toolsNeedSystem {
			system.parts = append(system.parts, "")
		}
	}
	rest := c.Messages[len(c.Instructions()):]
	if len(c.Messages) == 0 || f.lacksQuestion(rest) { // Most templates read messages[0].
		f.add(newEntry(chat.User, ""))
	}
	for i, m := range rest {
		f.keepReplyOpen(m, rest[i+1:])
		f.addMessage(m)
	}
	f.placeInstructions(system)
	return f.entries, tools
}

// instructions merges the opening system messages, and the tools if those must go as text.
func (f *fitter) instructions(c Conversation) (system entry, tools []chat.Tool) {
	system.role, tools = chat.System, c.Tools
	for _, m := range c.Instructions() {
		system.name, system.parts = m.Name, append(system.parts, m.Text)
	}
	if f.omitsTools && len(tools) > 0 {
		system.parts, tools = append(system.parts, f.scribe.Tools(tools)), nil
	}
	return system, tools
}

func (f *fitter) placeInstructions(system entry) {
	if len(system.parts) == 0 {
		return
	}
	host := -1
	for i, e := range f.entries {
		if e.role == chat.User && (host < 0 || f.systemFollowsUser) {
			host = i
		}
	}
	switch lost := f.omitsSystem || f.systemFollowsUser && host != len(f.entries)-1; {
	case !lost:
		f.entries = slices.Insert(f.entries, 0, system)
	case host >= 0:
		f.entries[host].parts = append(system.parts, f.entries[host].parts...)
	default:
		f.entries = slices.Insert(f.entries, 0, newEntry(chat.User, system.text()))
	}
}

// lacksQuestion reports whether the template needs a user's turn before these messages.
func (f *fitter) lacksQuestion(messages []Message) bool {
	isUser := func(m Message) bool { return m.Role == chat.User }
	if f.needsUser && !slices.ContainsFunc(messages, isUser) {
		return true
	}
	return len(messages) > 0 && !isUser(messages[0]) && (f.userFirst || f.userBeforeCalls && len(messages[0].Calls) > 0)
}

// keepReplyOpen asks for more fitting of a message that would end the prompt outside any reply.
// Earlier in the history, the template's own rendering of such a message stands.
func (f *fitter) keepReplyOpen(m Message, later []Message) {
	isTurn := func(m Message) bool { return m.Role == chat.User || m.Role == chat.Assistant }
	switch last := f.last().role; {
	case m.Role == chat.ToolResult && f.closedAfterStray && last != chat.User && last != chat.ToolResult:
		f.omitsStrayResults = f.omitsStrayResults || !slices.ContainsFunc(later, isTurn)
	case m.Role != chat.Assistant || len(later) > 0:
	case len(m.Calls) == 0:
		f.alternates = f.alternates || f.closedAfterReply
	case !slices.ContainsFunc(m.Calls, func(c Call) bool { return c.Answered }):
		f.needsResults = f.needsResults || f.closedAfterCalls
	}
}

func (f *fitter) addMessage(m Message) {
	e := entry{role: m.Role, name: m.Name, parts: []string{m.Text}, reasoning: m.Reasoning}
	switch {
	case len(m.Calls) > 0:
		f.addCalls(e, m.Calls)
	case m.Role == chat.ToolResult && (f.omitsResults || f.omitsStrayResults):
		f.addAside(f.scribe.Result(m.Name, m.Text))
	case m.Role == chat.ToolResult:
		e.callID = f.fitID(m.CallID, m.Name)
		f.add(e)
	case m.Role == chat.System && f.omitsLateSystem:
		f.addAside(m.Text)
	default:
		f.add(e)
	}
}

// addAside adds user-side text that the user did not write. After a tool result it joins that
// result if a user's turn would end the tool loop, and so change the prompt before it.
func (f *fitter) addAside(text string) {
	if last := f.last(); last.role == chat.ToolResult && (f.dropsThoughts || f.needsReplyToResults) {
		last.parts = append(last.parts, text)
		return
	}
	f.add(newEntry(chat.User, text))
}

// add appends an entry, keeping to the order of roles that the template demands.
func (f *fitter) add(e entry) {
	switch last := f.last(); {
	case f.alternates && last.role == e.role && e.role != chat.ToolResult && len(last.calls) == 0:
		last.parts, last.calls = append(last.parts, e.parts...), e.calls
		if e.reasoning != "" { // Only the newer thought can still bear on the reply.
			last.reasoning = e.reasoning
		}
	case f.needsReplyToResults && last.role == chat.ToolResult && e.role == chat.User:
		f.entries = append(f.entries, newEntry(chat.Assistant, ""), e)
	default:
		f.entries = append(f.entries, e)
	}
}

// last returns the newest entry, or one with no role.
func (f *fitter) last() *entry {
	if len(f.entries) == 0 {
		return &entry{}
	}
	return &f.entries[len(f.entries)-1]
}
