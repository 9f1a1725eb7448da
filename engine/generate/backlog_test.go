package generate

import (
	"math/rand/v2"
	"strings"
	"testing"

	"tcserve/chat"
)

// scoredTokens returns the answer, and the tokens that have a log probability, joined by a bar.
func scoredTokens(t *testing.T, request chat.Request, says string) (answer, tokens string) {
	t.Helper()
	request.Logprobs = true
	got := write(t, request, says+"<|end|>")
	var pieces []string
	for _, l := range got.Logprobs {
		pieces = append(pieces, l.Token)
	}
	return got.Message().Text, strings.Join(pieces, "|")
}

func TestLogprobsAreThoseOfTheAnswersTokens(t *testing.T) {
	const call = `<tool_call>[{"name": "f", "arguments": {}}]</tool_call>`
	stop := func(at string) chat.Request { return chat.Request{Thinking: noThought, Stop: []string{at}} }
	withTool := func(r chat.Request) chat.Request { r.Tools = []chat.Tool{{Name: "f"}}; return r }
	unique, err := chat.ParseJSON(`{"type": "array", "uniqueItems": true}`)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		name       string
		request    chat.Request
		says, want string
	}{
		{"text that a grammar dictates", chat.Request{Thinking: noThought, Answer: chat.Answer{Grammar: `root ::= "hello world"`}}, "hello world", "hello| world"},
		{"after a thought", chat.Request{}, "user</think>\n\n<t", "<|t"},
		{"before a stop string", stop(" world!"), "hello world!", "hello"},
		{"a stop string that starts in a token", stop("lo world"), "hello world", "hello"},
		{"a stop string that is only begun", stop("hello world!"), "hello world?", "hello| world|?"},
		{"before a call", withTool(stop("")), "hello\n" + call, "hello"},
		{"held back until a call", withTool(stop("hello!")), "hello\n" + call, "hello"},
		{"only a call", withTool(stop("")), call, ""},
		{"a call that is only begun", withTool(stop("")), "<to!", "<|t|o|!"},
		{"an answer that is checked first", chat.Request{Thinking: noThought, Answer: chat.Answer{Schema: unique, Strict: true}}, "[1,2]", "[|1|,|2|]"},
		{"parts of a character", stop(""), "é", "\xc3|\xa9"},
		{"a character that is cut", chat.Request{Thinking: noThought, MaxTokens: 2}, "aé", "a"},
		{"bytes that are no character", chat.Request{Thinking: noThought, Unconstrained: true}, "a\xa9b", "a|\xa9|b"},
	} {
		if answer, got := scoredTokens(t, c.request, c.says); got != c.want {
			t.Errorf("%s: %q has the tokens %q, want %q", c.name, answer, got, c.want)
		}
	}
}

// Each character here is a token or more, so the tokens must spell the answer exactly.
func TestLogprobsSpellAnyAnswer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	text := func(most int) (s string) {
		for range 1 + random.IntN(most) {
			s += []string{"a", "a", "<", "t", "\n", " ", "한"}[random.IntN(7)]
		}
		return s
	}
	for range 300 {
		request := chat.Request{Stop: []string{text(2) + text(3), text(2) + text(3)}, Tools: []chat.Tool{{Name: "f"}}}
		says := text(3) + "</think>" + text(12)
		if answer, got := scoredTokens(t, request, says); strings.ReplaceAll(got, "|", "") != answer {
			t.Fatalf("%q with stops %q: %q has the tokens %q", says, request.Stop, answer, got)
		}
	}
}

func TestLogprobsAreTheModelsOwnAfterAClosedThought(t *testing.T) {
	free := write(t, chat.Request{Thinking: noThought, Logprobs: true}, "hello<|end|>")
	closed := write(t, chat.Request{Thinking: chat.Thinking{Budget: new(1)}, Logprobs: true}, "userhello<|end|>")
	if got, want := closed.Logprobs[0].Value, free.Logprobs[0].Value; got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLogprobsLeaveOutTheMarkupAroundAnAnswer(t *testing.T) {
	const template = `{% for m in messages %}<|{{ m.role }}|>{% if m.role == "user" %}{{ m.content }}{% else %}` +
		`{% if m.reasoning_content %}OPEN{{ m.reasoning_content }}CLOSE{% endif %}{{ m.content }}{% endif %}<|end|>{% endfor %}` +
		`{% if add_generation_prompt %}<|assistant|>{% endif %}`
	for _, c := range []struct {
		opener, closer string
		request        chat.Request
		says, want     string
	}{
		{"<|channel>thought", "<channel|>", chat.Request{Thinking: chat.Thinking{Budget: new(1)}}, "<|channel>thought.a", "a"},
		{"<|START_THINKING|>", "<|END_THINKING|>", chat.Request{Stop: []string{"hello!"}}, "hello<|END_RESPONSE|>", "hello"},
	} {
		c.request.Logprobs = true
		source := strings.NewReplacer("OPEN", c.opener, "CLOSE", c.closer).Replace(template)
		got := writeAs(t, source, "", c.request, c.says+"<|end|>")
		if len(got.Logprobs) != 1 || got.Logprobs[0].Token != c.want {
			t.Errorf("%q: %q has %+v", c.says, got.Message().Text, got.Logprobs)
		}
	}
}
