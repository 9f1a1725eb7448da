package parser

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/grammartest"
	"tcserve/vocab"
)

// fuzzReplies runs a check on texts in every format, with its markers as text and as Control tokens.
func fuzzReplies(f *testing.F, variant func(*Format) *Format, check func(t *testing.T, r *rig, tokens []vocab.Token)) {
	var rigs []*rig
	for _, format := range formats {
		frame := frameOf(format)
		for _, control := range [][]string{nil, markersOf(format, frame)} {
			for _, c := range append(familyCases[format], [2]string{format.Write(hardCalls)}, [2]string{format.Write(walkCalls)}) {
				f.Add(uint8(len(rigs)), c[0])
			}
			rigs = append(rigs, newRig(f, variant(format), frame, walkTools, control...))
		}
	}
	f.Fuzz(func(t *testing.T, which uint8, text string) {
		r := rigs[int(which)%len(rigs)]
		tokens := r.tokenizer.Tokenize(text, true)
		for _, cut := range []bool{false, true} {
			whole, split := r.parse(tokens, cut, func(int) bool { return false }), r.parse(tokens, cut, everywhere)
			if dump(whole) != dump(split) {
				t.Errorf("%q gave %q whole, but %q in bytes", text, dump(whole), dump(split))
			}
		}
		check(t, r, tokens)
	})
}

var walkCalls = []chat.Call{
	{Name: "strict", Arguments: `{"id":"a<\n'","v":10}`}, {Name: "open", Arguments: `{"k":1}`},
	{Name: "either", Arguments: `{"a":1,"v":"x"}`}, {Name: "write", Arguments: `{"path":"p","text":"t"}`},
}

// checkAdmitted asserts that what the grammar admits gives valid calls. So that most texts get that
// far, it adds markup that closes them, skips refused tokens, and takes the longest whole reply.
func (r *rig) checkAdmitted(t *testing.T, m *grammar.Matcher, tokens []vocab.Token) {
	t.Helper()
	end, _ := r.tokenizer.Marker("<end of turn>")
	var accepted, whole []vocab.Token
	for _, token := range append(tokens, r.tokenizer.Tokenize(unmark(r.Protocol.format.Write(walkCalls[3:])), true)...) {
		if token != end && m.Accept(token) {
			if accepted = append(accepted, token); m.Allows(end) {
				whole = accepted
			}
		}
	}
	r.checkCalls(t, grammartest.Text(r.tokenizer.Vocab, whole), r.parse(whole, false, everywhere))
}

func FuzzParser(f *testing.F) {
	starts := map[*rig]*grammar.Matcher{}
	fuzzReplies(f, func(f *Format) *Format { return f }, func(t *testing.T, r *rig, tokens []vocab.Token) {
		if starts[r] == nil {
			starts[r] = r.matcher(t)
		}
		r.checkAdmitted(t, starts[r].Clone(), tokens)
	})
}

// Tags have no escapes, so their repairs must agree with the grammar however tags are lost or added.
func TestShuffledTagsGiveValidCalls(t *testing.T) {
	const rounds = 25
	for _, f := range []*Format{qwenTags, seedTags, glm, miniMax, deepSeekV32} {
		eachSpelling(t, f, Frame{}, walkTools, func(t *testing.T, r *rig) {
			rng, start, calls := rand.New(rand.NewPCG(1, 2)), r.matcher(t), slices.Concat(hardCalls, walkCalls)
			for range rounds {
				written := f.Write([]chat.Call{calls[rng.IntN(len(calls))], calls[rng.IntN(len(calls))]})
				parts := tagOrLine.FindAllString(written, -1)
				for range 1 + rng.IntN(3) {
					at := rng.IntN(len(parts))
					parts = slices.Replace(parts, at, min(len(parts), at+rng.IntN(3)), parts[rng.IntN(len(parts)):][:rng.IntN(2)]...)
				}
				r.checkAdmitted(t, start.Clone(), r.tokenizer.Tokenize(strings.Join(parts, ""), true))
			}
		})
	}
}

var tagOrLine = regexp.MustCompile(`<[^<>\n]+>|[^<\n]+|[<\n]`)

// FuzzUnconstrained checks that calls are whole objects, and that a reply without any loses no text.
func FuzzUnconstrained(f *testing.F) {
	fuzzReplies(f, (*Format).Unconstrained, func(t *testing.T, r *rig, tokens []vocab.Token) {
		var reply chat.Reply
		events := r.parse(tokens, false, everywhere)
		for _, e := range events {
			reply.Add(e)
		}
		m, text := reply.Message(), grammartest.Text(r.tokenizer.Vocab, tokens)
		if len(reply.WholeCalls()) < len(m.Calls) || !haveObjects(events) {
			t.Errorf("%q gave %s", text, dump(events))
		}
		p := r.Protocol
		dropsMarkup := p.frame.answerClose != "" || !p.noCalls.isNever() && strings.Contains(text, "</tool_call>") ||
			strings.Contains(text, p.frame.open) || strings.Contains(text, "<end of turn>")
		if len(m.Calls) == 0 && !dropsMarkup && utf8.ValidString(text) &&
			strings.TrimLeft(m.Text, "\n") != strings.TrimLeft(text, "\n") {
			t.Errorf("%q gave %s", text, dump(events))
		}
	})
}
