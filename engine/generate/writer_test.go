package generate

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/engine/sampler"
	"tcserve/turn"
	"tcserve/vocab"
	"tcserve/vocab/vocabtest"
)

const thinkingTemplate = `{% for m in messages %}<|{{ m.role }}|>{{ m.content }}<|end|>{% endfor %}` +
	`{% if add_generation_prompt %}<|assistant|>{% if enable_thinking is not false %}<think>{% else %}<think></think>{% endif %}{% endif %}`

// mayThinkTemplate leaves it to the model to open a thought.
var mayThinkTemplate = strings.Replace(thinkingTemplate, "<think>{% else %}", "{% else %}", 1)

var tokenizer = vocabtest.New(vocabtest.Pieces{
	Text:    []string{"user", "userId", "Name", "hello", " world", `:"`},
	Tags:    []string{"<think>", "</think>"},
	Control: []string{"<|user|>", "<|assistant|>", "<|channel>", "<|END_RESPONSE|>"},
	End:     []string{"<|end|>"},
})

// written is what came of a reply.
type written struct {
	chat.Reply
	pieces  []string // Each step's tokens, joined by a bar.
	sampled int
}

// write has a model that wants to say text, over and over, answer a request.
func write(t *testing.T, request chat.Request, text string) *written {
	t.Helper()
	return writeAs(t, thinkingTemplate, "", request, text)
}

// writeAs is write with another template or call format.
func writeAs(t *testing.T, template, format string, request chat.Request, text string) *written {
	t.Helper()
	planner, err := turn.NewPlanner(turn.Config{Template: template, CallFormat: format, Vocab: tokenizer.Vocab, Tokenizer: tokenizer, Window: 8192, ReasoningBudget: 4000})
	if err != nil {
		t.Fatal(err)
	}
	request.Messages = []chat.Message{{Role: chat.User, Text: "Hi"}}
	prepared, err := planner.Prepare(t.Context(), &request)
	if err != nil {
		t.Fatal(err)
	}
	var result written
	w := New(prepared, Options{
		Vocab: tokenizer.Vocab, Tokenizer: tokenizer, Sampling: sampler.Settings{RepeatPenalty: 1}, Logprobs: request.Logprobs,
		Emit: func(events ...chat.Event) {
			for _, e := range events {
				result.Add(e)
			}
		},
	})
	wanted := tokenizer.Tokenize(text, true)
	tokens, done := w.Begin()
	for ; ; result.sampled++ {
		var pieces []string
		for _, token := range tokens {
			pieces = append(pieces, tokenizer.Piece(token))
		}
		if result.pieces = append(result.pieces, strings.Join(pieces, "|")); done {
			break
		}
		logits := make([]float32, tokenizer.Len())
		logits[wanted[result.sampled%len(wanted)]] = 10
		tokens, done = w.Next(logits)
	}
	last, err := w.Result()
	if err != nil {
		t.Fatal(err)
	}
	result.Add(last)
	return &result
}

var noThought = chat.Thinking{Enabled: new(false)}

func TestForcedTokensAreTheTokenizersOwn(t *testing.T) {
	for _, c := range []struct {
		name, grammar, says string
		want                []string
	}{
		{"all of a constant", `root ::= "hello world!"`, "<|end|>", []string{"hello| world|!", "<|end|>"}},
		{"after a choice", `root ::= [ab] "hello."`, "b<|end|>", []string{"", "b|hello|.", "<|end|>"}},
		{"not the start of a longer token", `root ::= "." ("userId" | "userName")`, "userId<|end|>", []string{".", "userId", "<|end|>"}},
		{"not half a character", `root ::= "." ("é" | "è")`, "é<|end|>", []string{".", "\xc3", "\xa9", "<|end|>"}},
	} {
		got := write(t, chat.Request{Thinking: noThought, Answer: chat.Answer{Grammar: c.grammar}}, c.says)
		if !slices.Equal(got.pieces, c.want) {
			t.Errorf("%s: the steps were %q, want %q", c.name, got.pieces, c.want)
		}
	}
}

func TestTheLimitCountsForcedTokens(t *testing.T) {
	got := write(t, chat.Request{Thinking: noThought, MaxTokens: 2, Answer: chat.Answer{Grammar: `root ::= "hello world!"`}}, "x")
	if got.Message().Text != "hello world" || got.Finish != chat.FinishLength || got.Usage.Completion != 2 {
		t.Errorf("got %q, %v, %+v", got.Message().Text, got.Finish, got.Usage)
	}
}

func TestTheBudgetClosesAThoughtBetweenCharacters(t *testing.T) {
	got := write(t, chat.Request{Thinking: chat.Thinking{Budget: new(4)}, MaxTokens: 20}, "한")
	if got.Message().Reasoning != "한한" || got.Message().Text == "" {
		t.Errorf("got %+v", got.Message())
	}
}

func TestALoopEndsAThoughtAndThenTheReply(t *testing.T) {
	got := write(t, chat.Request{}, "hello world")
	thought, text := strings.Count(got.Message().Reasoning, "hello"), strings.Count(got.Message().Text, "hello")
	if want := stuckAfter/2 + 1; thought != want || text != want || got.Finish != chat.FinishLength {
		t.Errorf("it thought %d times and said it %d times, want %d; finish %v", thought, text, want, got.Finish)
	}
}

func TestLongRunsThatEndAreNoLoop(t *testing.T) {
	var d loopDetector
	var tokens []vocab.Token
	for i := range 3 * stuckAfter {
		tokens = append(tokens, vocab.Token(i/1000))
		d.observe(tokens)
	}
	if d.stuck {
		t.Error("three runs of a thousand count as being stuck")
	}
}

func TestEndingTheTurnInAThoughtClosesItAndGetsAnAnswer_R13(t *testing.T) {
	// The second end is refused too, and the likeliest other token, which is the first, is taken.
	got := write(t, chat.Request{}, "hello<|end|><|end|> world<|end|>")
	if m := got.Message(); m.Reasoning != "hello" || m.Text != "\x00 world" || got.Finish != chat.FinishStop {
		t.Errorf("got %+v, finish %v", m, got.Finish)
	}
}

func TestALoopEndsAReplyWhoseThoughtCannotBeClosed(t *testing.T) {
	got := write(t, chat.Request{Unconstrained: true}, "hello")
	if got.Usage.Completion != stuckAfter+1 || got.Finish != chat.FinishLength {
		t.Errorf("got %+v, finish %v", got.Usage, got.Finish)
	}
}

func TestAnAnswerThatIsHeldBackMayEndAfterAClosedThought(t *testing.T) {
	got := write(t, chat.Request{Thinking: chat.Thinking{Budget: new(1)}, Stop: []string{"hello!"}}, "userhello<|end|>")
	if m := got.Message(); m.Text != "hello" || got.Finish != chat.FinishStop {
		t.Errorf("got %q, finish %v", m.Text, got.Finish)
	}
}

func TestAnAnswerKeepsTheWhitespaceThatItsGrammarWants(t *testing.T) {
	tools := []chat.Tool{{Name: "f"}}
	for _, c := range []struct {
		request    chat.Request
		says, want string
	}{
		{chat.Request{Thinking: noThought, Tools: tools}, "\nx", "\nx"},
		{chat.Request{}, "Hm</think>\n\n\nx", "\nx"},
		{chat.Request{Thinking: chat.Thinking{Budget: new(1)}}, "H\nx", "\nx"},
		{chat.Request{Thinking: noThought, Tools: tools}, "<tool_call>[]</tool_call> x", " x"},
	} {
		c.request.Answer.Grammar, c.request.Logprobs = "root ::= "+strconv.Quote(c.want), true
		if got := write(t, c.request, c.says+"<|end|>").Message().Text; got != c.want {
			t.Errorf("%q: got %q, want %q", c.says, got, c.want)
		}
	}
}

func TestMarkupDoesNotCountTowardsAnAnswer(t *testing.T) {
	request := chat.Request{Tools: []chat.Tool{{Name: "f"}}, Answer: chat.Answer{Grammar: "root ::= .{3,}"}}
	for _, markup := range []string{"<think></think>", "<tool_call>[]</tool_call>", "<think></think><tool_call>[]</tool_call>"} {
		// The first end is refused, and the likeliest other token, which is the first, is taken.
		if got := writeAs(t, mayThinkTemplate, "", request, markup+"a<|end|>b<|end|>").Message().Text; got != "a\x00b" {
			t.Errorf("%s: got %q", markup, got)
		}
	}
}

func TestTheAnswersGrammarNeverShapesACall(t *testing.T) {
	tools := []chat.Tool{{Name: "f", Strict: true, Parameters: chat.MustParseJSON(`{"properties": {"a": {"enum": [1]}}, "required": ["a"]}`)}}
	object, anything := chat.Answer{Schema: chat.MustParseJSON(`{"type": "object"}`)}, chat.Answer{Grammar: "root ::= .*"}
	for _, c := range []struct {
		format           string
		answer           chat.Answer
		says, text, call string
	}{
		{"llama3_json", object, `{"name": "f", "parameters": {"a": 2}}`, "", `{"a": 1}`},
		{"hermes", anything, `<tool_call>{"name": "f", "arguments": {"a": 2}}`, "", `{"a": 1}`},
		// One token ends the opener and starts what no call can be.
		{"llama3_json", object, `{"name": "f", "parameters":"x"}`, `{"name": "f", "parameters":"x"}`, ""},
	} {
		// With log probabilities no token is forced, so the model keeps its place in the text.
		request := chat.Request{Thinking: noThought, Tools: tools, Answer: c.answer, Logprobs: true}
		got, call := writeAs(t, thinkingTemplate, c.format, request, c.says+"<|end|>").Message(), ""
		if len(got.Calls) > 0 {
			call = got.Calls[0].Arguments
		}
		if got.Text != c.text || call != c.call {
			t.Errorf("%s: got %+v", c.says, got)
		}
	}
}
