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

func TestLongRunsAreCut(t *testing.T) {
	for unit, most := range map[string]int{"a": maxRun, "한": maxRun, "7": maxRun, " ": maxRun, "=\n": maxRun, "!\u0301": maxRun, "a1": maxWord / 2} {
		p, tokenizer := recorded(t, 1<<20)
		turn := prepare(t, p, ask(user("x"+strings.Repeat(unit, 30*maxRun)+"x")))
		tooLong := func(text string) bool { return strings.Contains(text, strings.Repeat(unit, most+2)) }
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
	_, err := p.Prepare(t.Context(), &chat.Request{Messages: []chat.Message{user(text.String())}})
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

func TestGrownHistoryTokenizesOnlyWhatIsNew(t *testing.T) {
	p, tokenizer := recorded(t, 1<<20)
	r := ask(system(strings.Repeat("a < b, ", 500)), user("<table>    if a <"))
	for i := range 20 {
		r.Messages = append(r.Messages, call("", "{}"), result(strings.Repeat(strconv.Itoa(i)+" the\n", 100)))
		tokenizer.texts = nil
		turn := prepare(t, p, r)
		if read := len(strings.Join(tokenizer.texts, "")); i > 0 && read > 1500 || !slices.Equal(turn.Prompt, words.Tokenize(turn.text, true)) {
			t.Fatalf("round %d: tokenized %q", i, tokenizer.texts)
		}
	}
}

func TestSegmentsGiveTheTokensOfTheWholeText(t *testing.T) {
	bits := []string{"<|end|>", "<think>", "<table>", "<|", " ", "\n", "the", "한", strings.Repeat("a b", 40)}
	rng := rand.New(rand.NewPCG(1, 2))
	for _, tokenizer := range []vocab.Tokenizer{words, spacer{}} {
		c := config(plainChat)
		c.Tokenizer = tokenizer
		p := newPlanner(t, c)
		for range 50 {
			var text strings.Builder
			for range 80 {
				text.WriteString(bits[rng.IntN(len(bits))])
			}
			for _, control := range []bool{true, false} {
				if got, _ := p.Tokenize(t.Context(), text.String(), control); !slices.Equal(got, tokenizer.Tokenize(text.String(), control)) {
					t.Fatalf("%q gave %q", text.String(), spell(words.Vocab, got))
				}
			}
		}
	}
}
