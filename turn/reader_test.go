package turn

import (
	"slices"
	"strings"
	"testing"

	"tcserve/chat"
)

// play feeds a reply through a turn's matcher and reader, as the engine does.
func play(t *testing.T, turn *Turn, text string, cut bool) (reply *chat.Reply, deltas int, err error) {
	t.Helper()
	reply = &chat.Reply{}
	add := func(events []chat.Event) {
		for _, e := range events {
			if reply.Add(e); e.Kind == chat.ArgumentsDelta || e.Kind == chat.TextDelta {
				deltas++
			}
		}
	}
	matcher, reader := turn.NewMatcher(), turn.NewReader()
	tokens := turn.encoder.encodeInside(text)
	for i, token := range tokens {
		if !matcher.Accept(token) {
			t.Fatalf("the grammar refuses the end of %q", spell(turn.encoder.vocab, tokens[:i+1]))
		}
		if add(reader.Feed(token)); reader.Stopped() || reader.Err() != nil {
			break
		}
	}
	add(reader.Finish(cut))
	return reply, deltas, reader.Err()
}

func hermes(name, arguments string) string {
	return "<tool_call>\n{\"name\": \"" + name + "\", \"arguments\": " + arguments + "}\n</tool_call>"
}

const thought = "Hm. STOP\n</think>\n\n"

func TestCallsStreamWithIDs(t *testing.T) {
	turn := prepare(t, newPlanner(t, config(thinker)), ask(user("Hi")))
	reply, deltas, _ := play(t, turn, thought+hermes("weather", `{"city": "서울"}`)+"\n"+hermes("weather", `{"city": "Oslo"}`), false)
	calls := reply.Message().Calls
	if len(calls) != 2 || calls[0].ID == "" || calls[0].ID == calls[1].ID || !strings.Contains(calls[0].Arguments, "서울") ||
		deltas < 4 || reply.Finish != chat.FinishCalls {
		t.Errorf("got %+v in %d deltas, finish %d", calls, deltas, reply.Finish)
	}
}

func TestCutCallFinishesWithLength_R52(t *testing.T) {
	turn := prepare(t, newPlanner(t, config(thinker)), ask(user("Hi")))
	reply, _, _ := play(t, turn, thought+strings.TrimSuffix(hermes("weather", `{"city": "Os`), "}\n</tool_call>"), true)
	if reply.Finish != chat.FinishLength || len(reply.WholeCalls()) != 0 {
		t.Errorf("got %+v, finish %d", reply.WholeCalls(), reply.Finish)
	}
}

func TestRepeatedCallsAreStopped(t *testing.T) {
	turn := prepare(t, newPlanner(t, config(thinker)), ask(user("Hi")))
	pair := hermes("weather", `{"city": "A"}`) + "\n" + hermes("weather", `{"city": "B"}`) + "\n"
	reply, _, _ := play(t, turn, thought+strings.Repeat(pair, 50), false)
	if got := len(reply.Message().Calls); got != 2*maxRepeats-1 || reply.Finish != chat.FinishLength {
		t.Errorf("got %d calls, finish %d", got, reply.Finish)
	}
}

func TestStopStringsEndOnlyTheAnswer(t *testing.T) {
	p := newPlanner(t, config(thinker))
	for _, c := range []struct{ said, text, stop string }{
		{"one STOP two", "one ", "STOP"},
		{"one STSTOP", "one ST", "STOP"},
		{"one ST", "one ST", ""},
		{"하나 끝!", "하나 ", "끝"},
		{hermes("weather", `{"city": "STOP"}`), "", ""},
	} {
		r := ask(user("Hi"))
		r.Stop = []string{"", "STOP", "끝"}
		reply, _, _ := play(t, prepare(t, p, r), thought+c.said, false)
		if m := reply.Message(); m.Text != c.text || reply.Stop != c.stop || !strings.Contains(m.Reasoning, "STOP") {
			t.Errorf("%q: got %+v, stop %q", c.said, m, reply.Stop)
		}
	}
}

func TestInexactStrictOutputIsCheckedBeforeDelivery(t *testing.T) {
	p := newPlanner(t, config(thinker))
	unique := chat.MustParseJSON(`{"type": "object", "properties": {"a": {"type": "array", "items": {"type": "integer"}, "uniqueItems": true}}}`)
	asCall := chat.Request{Messages: []chat.Message{user("Hi")}, Tools: []chat.Tool{{Name: "f", Parameters: unique, Strict: true}}}
	asAnswer := chat.Request{Messages: asCall.Messages, Answer: chat.Answer{Schema: unique, Strict: true}}
	for value, valid := range map[string]bool{`{"a": [1, 2]}`: true, `{"a": [1, 1]}`: false} {
		for text, r := range map[string]chat.Request{hermes("f", value): asCall, value: asAnswer} {
			reply, deltas, err := play(t, prepare(t, p, r), thought+text, false)
			if valid != (err == nil) || valid != (deltas == 1) || !valid && len(reply.Message().Calls)+deltas > 0 {
				t.Errorf("%s: %d deltas, %v", text, deltas, err)
			}
		}
	}
	asAnswer.Stop = []string{","}
	if reply, _, err := play(t, prepare(t, p, asAnswer), thought+`{"a": [1, 2]}`, false); err != nil || reply.Message().Text != `{"a": [1` {
		t.Errorf("at a stop string: %q, %v", reply.Message().Text, err)
	}
}

func TestAnswerKeepsItsValueConstraintsWithoutStrict(t *testing.T) {
	p := newPlanner(t, config(thinker))
	for doc, want := range map[string]string{
		`{"type": "string", "pattern": "^abc$"}`:          `bc"`,
		`{"enum": ["abd"], "not": {"$ref": "#/nowhere"}}`: `bd"`,
	} {
		r := chat.Request{Messages: []chat.Message{user("Hi"), assistant(`"a`)}, Answer: chat.Answer{Schema: chat.MustParseJSON(doc)}}
		if got := prepare(t, p, r).NewMatcher().Forced(); got != want {
			t.Errorf("%s: forced %q, want %q", doc, got, want)
		}
	}
}

func TestThoughtCloserLeadsToTheAnswer_R13(t *testing.T) {
	turn := prepare(t, newPlanner(t, config(thinker)), ask(user("Hi")))
	reply, _, _ := play(t, turn, "Hm"+spell(words.Vocab, turn.NewReader().ThoughtCloser())+"Yes", false)
	if m := reply.Message(); m.Reasoning != "Hm" || m.Text != "Yes" {
		t.Errorf("got %+v", m)
	}
}

func TestContinuedTextStartsTheAnswersGrammar(t *testing.T) {
	p := newPlanner(t, config(thinker))
	r := chat.Request{Messages: []chat.Message{user("Hi"), assistant("ab")}, Answer: chat.Answer{Grammar: `root ::= "abcd"`}}
	if got := prepare(t, p, r).NewMatcher().Forced(); got != "cd" {
		t.Errorf("forced %q, want the rest", got)
	}
	r.Messages[1].Text = "x"
	if _, err := p.Prepare(t.Context(), &r); err == nil {
		t.Error("a start that breaks the grammar was accepted")
	}
}

func TestContinuedAnswerCannotTurnIntoACall(t *testing.T) {
	c, r := config(thinker), ask(user("Hi"), assistant("{"))
	c.CallFormat, r.Answer.Grammar = "llama3_json", `root ::= "{\"sky\": 1}"`
	if got := prepare(t, newPlanner(t, c), r).NewMatcher().Forced(); got != `"sky": 1}` {
		t.Errorf("forced %q, want the rest", got)
	}
}

func TestContinuedThoughtIsNoPartOfTheAnswer(t *testing.T) {
	p := newPlanner(t, config(thinker))
	unique := chat.Answer{Schema: chat.MustParseJSON(`{"type": "array", "uniqueItems": true}`), Strict: true}
	for _, c := range []struct{ written, said, want string }{
		{"<think>So far", thought + "[1,2]", "[1,2]"},
		{"<think>\n\n</think>\n\n", "[1,2]", "[1,2]"},
		{"<think>Hm.</think>\n\n[1,", "2]", "2]"},
	} {
		turn := prepare(t, p, chat.Request{Messages: []chat.Message{user("Hi"), assistant(c.written)}, Answer: unique})
		if reply, _, err := play(t, turn, c.said, false); err != nil || reply.Message().Text != c.want {
			t.Errorf("%q: got %q, %v", c.written, reply.Message().Text, err)
		}
	}
}

func TestRawPromptAndItsReplyAreLeftAlone(t *testing.T) {
	const said = " <think>a</think><tool_call>\n"
	turn := prepare(t, newPlanner(t, config(thinker)), chat.Request{Raw: &chat.RawPrompt{Text: "<|start|>x"}})
	if reply, _, _ := play(t, turn, said, false); reply.Message().Text != said || len(turn.Prompt) != 2 {
		t.Errorf("got %+v after %v", reply.Message(), turn.Prompt)
	}
}

func TestUnconstrainedTurnHasTheSamePromptAndNoGrammar(t *testing.T) {
	p, r := newPlanner(t, config(thinker)), ask(user("Hi"))
	usual := prepare(t, p, r)
	r.Unconstrained = true
	turn := prepare(t, p, r)
	reply, _, _ := play(t, turn, thought+hermes("nap", `{"for": 1}`)+"<tool_call>{<|start|>", false)
	m := reply.Message()
	if !slices.Equal(turn.Prompt, usual.Prompt) || len(m.Calls) != 1 || m.Calls[0].Name != "nap" || m.Text != "<tool_call>{<|start|>" {
		t.Errorf("got %+v", m)
	}
	if closer := turn.NewReader().ThoughtCloser(); closer != nil {
		t.Errorf("the thought can be closed by force, with %v", closer)
	}

	for field, change := range map[string]func(*chat.Request){
		"grammar":             func(r *chat.Request) { r.Answer.Grammar = `root ::= "a"` },
		"response_format":     func(r *chat.Request) { r.Answer.Schema = chat.NewObject() },
		"tool_choice":         func(r *chat.Request) { r.ToolChoice.Mode = chat.ToolsRequired },
		"strict":              func(r *chat.Request) { r.Tools = []chat.Tool{{Name: "f", Strict: true}} },
		"parallel_tool_calls": func(r *chat.Request) { r.SingleCall = true },
		"budget":              func(r *chat.Request) { r.Thinking.Budget = new(9) },
	} {
		changed := r
		change(&changed)
		if _, err := p.Prepare(t.Context(), &changed); err == nil || !strings.Contains(err.Error(), field) {
			t.Errorf("%s: got %v", field, err)
		}
	}
}
