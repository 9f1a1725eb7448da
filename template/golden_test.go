package template

import (
	"slices"
	"strings"
	"testing"
	"time"

	"tcserve/chat"
	"tcserve/internal/corpus"
)

// readGoldens returns what Jinja2 renders, by template and conversation.
func readGoldens(t *testing.T) map[[2]string]string {
	t.Helper()
	goldens := map[[2]string]string{}
	for line := range strings.Lines(corpus.Goldens(t)) {
		g := chat.MustParseJSON(line)
		goldens[[2]string{g.Get("template").Text(), g.Get("conversation").Text()}] = g.Get("output").Text()
	}
	return goldens
}

// asRequest reads a conversation of the corpus, and lists the texts that its prompt must hold.
// It returns nil for one that is not in the plainest shape.
func asRequest(c chat.JSON) (*chat.Request, []string) {
	r := &chat.Request{TemplateVariables: c.Get("kwargs")}
	var texts []string
	for _, tool := range c.Get("tools").Items() {
		f := tool.Get("function")
		r.Tools = append(r.Tools, chat.Tool{
			Name: f.Get("name").Text(), Description: f.Get("description").Text(), Parameters: f.Get("parameters"), Strict: f.Get("strict").IsTrue(),
		})
	}
	for _, m := range c.Get("messages").Items() {
		message := chat.Message{
			Role: chat.Role(m.Get("role").Text()), Text: m.Get("content").Text(), Reasoning: m.Get("reasoning_content").Text(),
			CallID: m.Get("tool_call_id").Text(), Name: m.Get("name").Text(),
		}
		for _, call := range m.Get("tool_calls").Items() {
			f := call.Get("function")
			if f.Get("arguments").Kind() != chat.Object {
				return nil, nil
			}
			message.Calls = append(message.Calls, chat.Call{ID: call.Get("id").Text(), Name: f.Get("name").Text(), Arguments: f.Get("arguments").String()})
		}
		if m.Get("content").Kind() != chat.String || message.Role == chat.Developer {
			return nil, nil
		}
		if message.Role != chat.ToolResult {
			texts = append(texts, strings.TrimSpace(message.Text))
		}
		r.Messages = append(r.Messages, message)
	}
	return r, texts
}

// needsFitting reports whether Jinja2 alone would lose or misplace part of a request.
func (t *Template) needsFitting(r *chat.Request) bool {
	has := func(test func(chat.Message) bool) bool { return slices.ContainsFunc(r.Messages[1:], test) }
	return len(r.Tools) > 0 && t.omitsTools ||
		t.omitsCalls && has(func(m chat.Message) bool { return m.Calls != nil }) ||
		t.oneCall && has(func(m chat.Message) bool { return len(m.Calls) > 1 }) ||
		t.textAfterResults && has(func(m chat.Message) bool { return m.Calls != nil && m.Text != "" }) ||
		t.omitsLateSystem && has(func(m chat.Message) bool { return m.Role == chat.System }) ||
		t.reasoningKey != "" && t.reasoningKey != reasoningKeys[0] && has(func(m chat.Message) bool { return m.Reasoning != "" }) ||
		t.thinking.toggle.variable != toggles[0].variable && !r.TemplateVariables.Get(toggles[0].variable).IsZero()
}

func TestUnfittedConversationsMatchJinja2_R02_R03(t *testing.T) {
	goldens := readGoldens(t)
	conversations := chat.MustParseJSON(corpus.Read(t, "templates/conversations.json")).Items()
	compared := 0
	eachTemplate(t, func(t *testing.T, template *Template) {
		for _, c := range conversations {
			want := goldens[[2]string{t.Name()[strings.Index(t.Name(), "/")+1:], c.Get("name").Text()}]
			r, texts := asRequest(c)
			lost := func(text string) bool { return !shows(want, text) }
			if r == nil || want == "" || !c.Get("add_generation_prompt").IsTrue() || template.needsFitting(r) || slices.ContainsFunc(texts, lost) {
				continue
			}
			conversation, err := NewConversation(r)
			if err != nil {
				t.Fatal(err)
			}
			got, err := template.Render(t.Context(), conversation, Options{Thinking: template.Wanted(r), Now: time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)})
			if compared++; got != want {
				t.Errorf("%s: %v\ngot  %q\nwant %q", c.Get("name").Text(), err, got, want)
			}
		}
	})
	t.Log(compared, "prompts compared")
}
