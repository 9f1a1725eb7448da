package parser

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"tcserve/chat"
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

// FuzzParser checks that what the grammar admits gives valid calls. So that every text reaches
// that far, it skips the tokens that the grammar refuses, and a random walk ends the reply.
func FuzzParser(f *testing.F) {
	fuzzReplies(f, func(f *Format) *Format { return f }, func(t *testing.T, r *rig, tokens []vocab.Token) {
		m, v := r.matcher(t), r.tokenizer.Vocab
		tokens = slices.DeleteFunc(tokens, func(t vocab.Token) bool { return v.Kind(t) == vocab.End || !m.Accept(t) })
		end, _ := v.Marker("<end of turn>")
		if !m.Allows(end) {
			tokens = append(tokens, grammartest.Walk(rand.New(rand.NewPCG(1, uint64(len(tokens)))), m, v, 60)...)
		}
		if m.Allows(end) {
			r.checkCalls(t, grammartest.Text(v, tokens), r.parse(tokens, false, everywhere))
		}
	})
}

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
