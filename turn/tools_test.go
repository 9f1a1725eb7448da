package turn

import (
	"math/rand/v2"
	"regexp"
	"testing"

	"tcserve/chat"
	"tcserve/grammar/grammartest"
	"tcserve/parser"
	"tcserve/vocab"
)

func TestUnlistedToolIsCallableAndKeepsThePrompt(t *testing.T) {
	p, r := newPlanner(t, config(thinker)), ask(user("Hi"))
	before := spell(words.Vocab, prepare(t, p, r).Prompt)
	r.Tools = append([]chat.Tool{{Name: "clock", Unlisted: true}}, r.Tools...)
	turn := prepare(t, p, r)
	reply, _, _ := play(t, turn, thought+hermes("clock", "{}"), false)
	if after := spell(words.Vocab, turn.Prompt); after != before || len(reply.WholeCalls()) != 1 {
		t.Errorf("got %+v after the prompt %q", reply.Message(), after)
	}
}

// The inputs have what a format might trim, escape or take for a value of another type.
func TestInputFollowsItsGrammarInEveryFormat_R56(t *testing.T) {
	for _, source := range []string{`12|null`, `( [a"'\\<é\t]{3}\n)+`} {
		tool := chat.Tool{
			Name: "patch", Parameters: chat.MustParseJSON(`{"properties": {"input": {"type": "string"}}, "required": ["input"]}`),
			Input: &chat.InputGrammar{Source: "start: /" + source + "/"},
		}
		request := chat.Request{
			Messages: []chat.Message{user("Hi")}, Tools: []chat.Tool{tool}, SingleCall: true,
			ToolChoice: chat.ToolChoice{Mode: chat.ToolsRequired}, Thinking: chat.Thinking{Enabled: new(false)},
		}
		want := regexp.MustCompile("^(" + source + ")$")
		for _, format := range parser.Names() {
			c := config(plainChat)
			c.CallFormat = format
			for _, call := range randomCalls(t, prepare(t, newPlanner(t, c), request)) {
				if input := chat.MustParseJSON(call.Arguments).Get("input"); input.Kind() != chat.String || !want.MatchString(input.Text()) {
					t.Errorf("%s: got the input %s, want /%s/", format, input, source)
				}
			}
		}
	}
}

// randomCalls returns the whole calls of some random replies.
func randomCalls(t *testing.T, turn *Turn) (calls []chat.Call) {
	t.Helper()
	rng := rand.New(rand.NewPCG(1, 2))
	for range 12 {
		walk := grammartest.Walk(rng, turn.NewMatcher().grammar, words.Vocab, 300)
		last := len(walk) - 1
		reply, _, _ := play(t, turn, spell(words.Vocab, walk[:last]), words.Kind(walk[last]) != vocab.End)
		calls = append(calls, reply.WholeCalls()...)
	}
	if len(calls) == 0 {
		t.Fatal("no reply had a whole call")
	}
	return calls
}
