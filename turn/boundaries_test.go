package turn

import (
	"slices"
	"testing"

	"tcserve/chat"
	"tcserve/vocab"
)

func boundary(turn *Turn, kind BoundaryKind) int {
	if i := slices.IndexFunc(turn.Boundaries, func(b Boundary) bool { return b.Kind == kind }); i >= 0 {
		return turn.Boundaries[i].At
	}
	return 0
}

// checkBoundaries compares each exact boundary with the prompt that it foretells.
func checkBoundaries(t *testing.T, p *Planner) {
	t.Helper()
	thoughtful := call("", `{"city": "Seoul"}`)
	thoughtful.Reasoning = "Look it up."
	opening := []chat.Message{system("Be brief."), user("Hello")}
	loop := slices.Concat(opening, []chat.Message{thoughtful, result("Rain")})
	followUp := slices.Concat(loop, []chat.Message{assistant("It rains."), user("And now?")})
	moreTools := ask(opening...)
	moreTools.Tools = append(moreTools.Tools, chat.Tool{Name: "clock", Description: "The time.", Parameters: weather.Parameters})
	another := call("", "{}")
	another.Calls[0].ID = "2"

	for _, c := range []struct {
		kind       BoundaryKind
		now, later chat.Request
	}{
		{AfterTools, ask(opening...), moreTools},
		{AfterSystem, ask(opening...), ask(opening[0], user("Bye"))},
		{BeforeQuestion, ask(followUp...), ask(slices.Concat(followUp[:len(followUp)-1], []chat.Message{user("Bye")})...)},
		{Kept, ask(opening...), ask(opening[0], opening[1], assistant("Yes."), user("Bye"))},
		{Kept, ask(followUp...), ask(slices.Concat(followUp, []chat.Message{assistant("Yes."), user("Bye")})...)},
		{BeforeReply, ask(loop...), ask(slices.Concat(loop, []chat.Message{another, result("Sun")})...)},
	} {
		now, later := prepare(t, p, c.now), prepare(t, p, c.later)
		want := min(vocab.CommonPrefix(now.Prompt, later.Prompt), len(now.Prompt)-1)
		if got := boundary(now, c.kind); got != want {
			t.Errorf("boundary %d is at %d, want %d, before %q", c.kind, got, want, head(spell(p.config.Vocab, now.Prompt[want:]), 60))
		}
	}
}

func TestBoundariesAreExact_R27_R28(t *testing.T) {
	for _, source := range []string{thinker, plainChat} {
		for _, tokenizer := range []vocab.Tokenizer{words, spacer{}} {
			c := config(source)
			c.Tokenizer, c.AddBOS = tokenizer, true
			checkBoundaries(t, newPlanner(t, c))
		}
	}
}

func TestEachLaterMessageHasABoundary(t *testing.T) {
	turn := prepare(t, newPlanner(t, config(thinker)), ask(system("S"), user("A"), assistant("B"), user("C")))
	var got []string
	for _, b := range turn.Boundaries {
		if b.Kind == AfterMessage {
			got = append(got, spell(words.Vocab, turn.Prompt[b.At:b.At+2]))
		}
	}
	if want := []string{"<|start|>assistant", "<|start|>user", "<|start|>assistant"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNextIsWhereTheNextPromptStarts(t *testing.T) {
	p := newPlanner(t, config(thinker))
	thinking := func(m chat.Message) chat.Message {
		m.Reasoning = "Hm."
		return m
	}
	for name, c := range map[string]struct{ history, reply, resent []chat.Message }{
		"answer":           {nil, []chat.Message{thinking(assistant("Yes."))}, []chat.Message{assistant("Yes."), user("Z")}},
		"call":             {nil, []chat.Message{thinking(call("", "{}"))}, []chat.Message{thinking(call("", "{}")), result("Z")}},
		"thoughts dropped": {[]chat.Message{call("", "{}"), result("<|end|>")}, []chat.Message{thinking(call("", "{}"))}, []chat.Message{call("", "{}"), result("Z")}},
	} {
		history := append([]chat.Message{user("Hi")}, c.history...)
		next := prepare(t, p, ask(history...)).Next(c.reply[0])
		prompt := prepare(t, p, ask(slices.Concat(history, c.resent)...)).Prompt
		if want := prompt[:slices.Index(prompt, 'Z')]; !slices.Equal(next, want) {
			t.Errorf("%s:\ngot  %q\nwant %q", name, spell(words.Vocab, next), spell(words.Vocab, want))
		}
	}
}

func TestRawAndContinuedPromptsHaveABoundaryNearTheirEnd(t *testing.T) {
	p := newPlanner(t, config(thinker))
	for _, r := range []chat.Request{
		{Raw: &chat.RawPrompt{Text: "Once upon a time"}},
		{Raw: &chat.RawPrompt{Tokens: []int32{1, 2, 3, 4, 5, 6}}},
		ask(user("Hi"), assistant("Once upon a time")),
	} {
		turn := prepare(t, p, r)
		if want := (Boundary{len(turn.Prompt) - 4, BeforeReply}); !slices.Contains(turn.Boundaries, want) {
			t.Errorf("got %v, want %v among them", turn.Boundaries, want)
		}
	}
}
