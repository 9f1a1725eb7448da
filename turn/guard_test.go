package turn

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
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
	want, err := turn.dialect.template.Render(turn.conversation, turn.options)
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

// A recorder notes what it is asked to tokenize.
type recorder struct{ texts []string }

func (r *recorder) Tokenize(text string, control bool) []vocab.Token {
	r.texts = append(r.texts, text)
	return words.Tokenize(text, control)
}

func recorded(t *testing.T, window int) (*Planner, *recorder) {
	t.Helper()
	c, r := config(thinker), &recorder{}
	c.Tokenizer, c.Window = r, window
	return newPlanner(t, c), r
}

func TestOrdinaryPromptIsTokenizedWholeAndOnce(t *testing.T) {
	p, tokenizer := recorded(t, 1<<20)
	turn := prepare(t, p, ask(system(strings.Repeat("a < b, ", 500)), user("<table>    if a <")))
	if !slices.Contains(tokenizer.texts, turn.text) || len(strings.Join(tokenizer.texts, "")) > len(turn.text)+1000 {
		t.Errorf("tokenized %q", tokenizer.texts)
	}
}

func TestLongRunsAreCut(t *testing.T) {
	for _, unit := range []string{"a", "한", "7", " ", "=\n", "!\u0301"} {
		p, tokenizer := recorded(t, 1<<20)
		turn := prepare(t, p, ask(user("x"+strings.Repeat(unit, 30*maxRun)+"x")))
		tooLong := func(text string) bool { return strings.Contains(text, strings.Repeat(unit, maxRun+2)) }
		if slices.ContainsFunc(tokenizer.texts, tooLong) || spell(words.Vocab, turn.Prompt) != turn.text {
			t.Errorf("a run of %q was not cut, or was changed", unit)
		}
	}
}

func TestCutsSpareTheTemplatesMarkers(t *testing.T) {
	p := newPlanner(t, config(plainChat))
	for n := maxRun - 4; n <= maxRun; n++ {
		if got := count(prepare(t, p, chat.Request{Messages: []chat.Message{user(strings.Repeat("=", n))}}).Prompt, "<|end|>"); got != 1 {
			t.Errorf("%d signs: %d end markers", n, got)
		}
	}
}

func TestHopelessPromptIsRefusedEarly_R57(t *testing.T) {
	p, tokenizer := recorded(t, 1000)
	var text strings.Builder
	for i := range 200_000 {
		text.WriteString(strconv.Itoa(i) + " ")
	}
	_, err := p.Prepare(&chat.Request{Messages: []chat.Message{user(text.String())}})
	refusal, ok := errors.AsType[*chat.Error](err)
	if read := len(strings.Join(tokenizer.texts, "")); !ok || refusal.Kind != chat.Overflow || refusal.Tokens < text.Len()*9/10 || read > 2*chunkBytes {
		t.Errorf("got %v after %d bytes", err, read)
	}
}

// spacer puts a space before its input and after each marker, as SentencePiece does.
type spacer struct{}

func (spacer) Tokenize(text string, control bool) (tokens []vocab.Token) {
	afterMarker := true
	for _, t := range words.Tokenize(text, control) {
		if afterMarker && !words.IsMarker(t) {
			tokens = append(tokens, ' ')
		}
		tokens, afterMarker = append(tokens, t), words.IsMarker(t)
	}
	return tokens
}

func TestCutsAddNoSpaces(t *testing.T) {
	c := config(plainChat)
	c.Tokenizer = spacer{}
	turn := prepare(t, newPlanner(t, c), chat.Request{Messages: []chat.Message{user("a<s>b")}})
	if got := spell(words.Vocab, turn.Prompt); !strings.Contains(got, "a<s>b") || count(turn.Prompt, "<s>") != 0 {
		t.Errorf("got %q", got)
	}
}
