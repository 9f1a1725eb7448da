package parser

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/schema"
	"tcserve/vocab"
	"tcserve/vocab/vocabtest"
)

var thinkFrame = frames[len(frames)-1]

// testTools are the names and schemas of the tools that most tests offer.
var testTools = [][2]string{
	{"write", `{"type": "object", "required": ["path", "text"], "properties": {"path": {"type": "string"}, "text": {"type": "string"}}}`},
	{"say", `{"type": "object", "required": ["text"], "properties": {"text": {"type": "string"}}}`},
	{"now", `{"type": "object", "properties": {}}`},
	{"set", `{"type": "object", "$defs": {"list": {"type": "array", "items": {"type": "integer"}}}, "properties": {
		"s": {"type": "string"}, "n": {"type": "number"}, "b": {"type": "boolean"}, "o": {"type": "object"}, "any": {},
		"l": {"anyOf": [{"$ref": "#/$defs/list"}, {"type": "null"}]}, "maybe": {"type": ["string", "null"]},
		"e": {"enum": ["none", "5"]}}}`},
}

// A rig is a spec with a vocabulary.
type rig struct {
	Spec
	tokenizer *vocabtest.Tokenizer
	engine    *grammar.Engine
	schemas   map[string]*schema.Schema
}

// newRig offers tools, strictly. The given markers are Control tokens.
func newRig(t testing.TB, f *Format, frame Frame, tools [][2]string, control ...string) *rig {
	t.Helper()
	r := &rig{schemas: map[string]*schema.Schema{}}
	r.tokenizer = vocabtest.New(vocabtest.Pieces{Control: control, End: []string{"<end of turn>"}})
	r.engine = grammar.NewEngine(r.tokenizer.Vocab)
	r.Protocol = NewProtocol(f, frame, func(s string) bool { return slices.Contains(control, s) })
	r.Start, _ = frame.Start("", "")
	for _, tool := range tools {
		s, err := schema.Compile(chat.MustParseJSON(tool[1]), schema.Options{Strict: true, Arguments: true})
		if err != nil {
			t.Fatal(err)
		}
		r.schemas[tool[0]] = s
		r.Tools = append(r.Tools, r.Protocol.Tool(tool[0], s))
	}
	return r
}

func (r *rig) matcher(t testing.TB) *grammar.Matcher {
	t.Helper()
	m, err := r.engine.NewMatcher(r.Grammar())
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// refusal returns the text from the first token that the grammar refuses, with "$" for the end of the turn.
func (r *rig) refusal(t testing.TB, text string) string {
	t.Helper()
	m := r.matcher(t)
	for _, token := range r.tokenizer.Tokenize(text, true) {
		if !m.Accept(token) {
			return text + "$"
		}
		text = text[len(r.tokenizer.Piece(token)):]
	}
	if end, _ := r.tokenizer.Marker("<end of turn>"); !m.Allows(end) {
		return "$"
	}
	return ""
}

// feed gives the parser tokens, joining text tokens except where split says.
func (r *rig) feed(p *Parser, tokens []vocab.Token, split func(i int) bool) []chat.Event {
	var events []chat.Event
	var piece []byte
	for i, token := range tokens {
		kind := r.tokenizer.Kind(token)
		if kind != vocab.Text || split(i) {
			events, piece = append(events, p.Feed(string(piece), false)...), nil
		}
		if kind == vocab.Control {
			events = append(events, p.Feed(r.tokenizer.Piece(token), true)...)
		} else if kind != vocab.End {
			piece = append(piece, r.tokenizer.Piece(token)...)
		}
	}
	return append(events, p.Feed(string(piece), false)...)
}

func everywhere(int) bool { return true }

func (r *rig) parse(tokens []vocab.Token, cut bool, split func(i int) bool) []chat.Event {
	p := r.NewParser()
	return append(r.feed(p, tokens, split), p.Finish(cut)...)
}

// dump shows events as in `think(a) text(b) f{"k":1};`, where the semicolon is a CallEnd.
func dump(events []chat.Event) string {
	var parts []string
	for len(events) > 0 {
		e, text := events[0], ""
		for len(events) > 0 && events[0].Kind == e.Kind {
			if text += events[0].Text; !utf8.ValidString(events[0].Text) {
				text += "INVALID"
			}
			events = events[1:]
		}
		switch e.Kind {
		case chat.ReasoningDelta:
			parts = append(parts, fmt.Sprintf(" think(%s)", text))
		case chat.TextDelta:
			parts = append(parts, fmt.Sprintf(" text(%s)", text))
		case chat.CallStart:
			parts = append(parts, " "+e.CallName)
		case chat.ArgumentsDelta:
			if value, err := chat.ParseJSON(text); err == nil {
				text = value.String()
			}
			parts = append(parts, text)
		default:
			parts = append(parts, ";")
		}
	}
	return strings.TrimPrefix(strings.Join(parts, ""), " ")
}

func dumpCalls(calls []chat.Call) string {
	var parts []string
	for _, c := range calls {
		parts = append(parts, c.Name+chat.MustParseJSON(c.Arguments).String()+";")
	}
	return strings.Join(parts, " ")
}

// check asserts that the grammar admits text, and that it parses as want however it is split.
// A want such as "!rest$" says instead where the grammar refuses.
func (r *rig) check(t *testing.T, text, want string) {
	t.Helper()
	refused := r.refusal(t, text)
	if rest, ok := strings.CutPrefix(want, "!"); ok || refused != "" {
		if refused != rest {
			t.Errorf("%q\n got refusal at %q\nwant %q", text, refused, want)
		}
		return
	}
	tokens := r.tokenizer.Tokenize(text, true)
	for at := -1; at < len(tokens); at++ {
		if got := dump(r.parse(tokens, false, func(i int) bool { return at < 0 || i == at })); got != want {
			t.Errorf("%q split at %d\n got %q\nwant %q", text, at, got, want)
			return
		}
	}
}

// markersOf lists what a vocabulary might hold as Control tokens for a format and a frame.
func markersOf(f *Format, frame Frame) []string {
	call := chat.Call{Name: "f", Arguments: `{"k":"v"}`}
	text := f.marker + f.Write([]chat.Call{call, call}) + frame.open + frame.close + frame.answerOpen.written(0) + frame.answerClose
	markers := []string{"｜DSML｜", "<|constrain|>"}
	for _, atom := range atomSyntax.FindAllString(text, -1) {
		if utf8.RuneCountInString(atom) > 1 && !strings.Contains(atom, "=") && !strings.Contains(atom, "DSML") && !slices.Contains(markers, atom) {
			markers = append(markers, atom)
		}
	}
	return markers
}

// eachSpelling runs a test with the markers as text, and as Control tokens.
func eachSpelling(t *testing.T, f *Format, frame Frame, tools [][2]string, test func(*testing.T, *rig)) {
	t.Run("text", func(t *testing.T) { test(t, newRig(t, f, frame, tools)) })
	t.Run("control", func(t *testing.T) { test(t, newRig(t, f, frame, tools, markersOf(f, frame)...)) })
}

func frameOf(f *Format) Frame {
	if frame, ok := map[*Format]Frame{harmony: harmonyFrame, gemma: gemmaFrame, commandR: commandRFrame, granite: graniteFrame}[f]; ok {
		return frame
	}
	return thinkFrame
}
