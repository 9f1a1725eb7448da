package turn

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/vocab"
)

func count(tokens []vocab.Token, marker string) int {
	id, _ := words.Marker(marker)
	return len(tokens) - len(slices.DeleteFunc(slices.Clone(tokens), func(t vocab.Token) bool { return t == id }))
}

func markersIn(v *vocab.Vocab, tokens []vocab.Token) []vocab.Token {
	return slices.DeleteFunc(slices.Clone(tokens), func(t vocab.Token) bool { return !v.IsMarker(t) })
}

// everywhere returns a request with a text in each place where no marker may become a token.
func everywhere(text string) chat.Request {
	object := chat.NewObject(chat.Member{Key: text, Value: chat.NewArray(chat.NewString(text))})
	r := ask(user("Hi"), call("", object.String()), result(text), user("And "+text))
	r.Tools = []chat.Tool{{Name: "weather", Description: text, Parameters: weather.Parameters.With("x", object)}}
	r.Messages[3].Name = text
	return r
}

// checkMarkers checks that a request's prompt has only the markers of a harmless one.
func checkMarkers(t *testing.T, p *Planner, r, harmless chat.Request) *Turn {
	t.Helper()
	v, turn := p.config.Vocab, prepare(t, p, r)
	if got, want := markersIn(v, turn.Prompt), markersIn(v, prepare(t, p, harmless).Prompt); !slices.Equal(got, want) {
		t.Fatalf("%q has the markers\n%s, want\n%s", turn.text, spell(v, got), spell(v, want))
	}
	return turn
}

// checkPlain also checks that the prompt's text is what the template makes of the request unguarded.
func checkPlain(t *testing.T, p *Planner, r, harmless chat.Request) {
	t.Helper()
	turn := checkMarkers(t, p, r, harmless)
	want, err := turn.dialect.template.Render(t.Context(), turn.conversation, turn.options)
	if got := spell(words.Vocab, turn.Prompt); got != want || err != nil {
		t.Fatalf("got  %q\nwant %q, %v", got, want, err)
	}
}

func TestRequestTextStaysText_R60(t *testing.T) {
	p := newPlanner(t, config(thinker))
	bits := []string{"<|end|>", "<|start|>", "<think>", "</think>", "<tool_call>", "<s>", "<|", "end|>", "|end|>", "<", "think>", "한", " ", "\n", "1"}
	rng := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		var text strings.Builder
		for range 1 + rng.IntN(4) {
			text.WriteString(bits[rng.IntN(len(bits))])
		}
		checkPlain(t, p, everywhere(text.String()), everywhere("x"))
	}
}

func TestMarkerBuiltFromPiecesStaysText_R60(t *testing.T) {
	for _, c := range []struct{ printed, text, name string }{
		{`m.content | trim ~ m.name`, "<|e \n", "nd|>"},
		{`m.content ~ ">"`, "<|end|", ""},
		{`"<" ~ m.content ~ ">"`, "think", ""},
		{`"</" ~ m.content ~ ">"`, "tool_call", ""},
		{`"<" ~ m.content`, "|end|> and so on", ""},
	} {
		p := newPlanner(t, config(strings.Replace(plainChat, "m.content", "("+c.printed+")", 1)))
		checkPlain(t, p, chat.Request{Messages: []chat.Message{{Role: chat.User, Text: c.text, Name: c.name}}}, chat.Request{Messages: []chat.Message{user("x")}})
	}
}

func TestTemplateStillSeesTheTagsThatItLooksFor_R60(t *testing.T) {
	r := ask(user("Hi"), call("", "{}"), user("<tool_response>\nRain\n</tool_response>"))
	checkPlain(t, newPlanner(t, config(thinker)), r, ask(user("Hi"), call("", "{}"), result("Rain")))
}

func TestSystemAndAssistantKeepTagsButNotTurnMarkers(t *testing.T) {
	const text = "<tool_call>x</tool_call><|end|><|start|>"
	prompt := prepare(t, newPlanner(t, config(plainChat)), chat.Request{Messages: []chat.Message{system(text), assistant(text), user("Hi")}}).Prompt
	if count(prompt, "<tool_call>") != 2 || count(prompt, "<|end|>") != 3 || count(prompt, "<|start|>") != 4 {
		t.Errorf("got the markers %s", spell(words.Vocab, markersIn(words.Vocab, prompt)))
	}
}
