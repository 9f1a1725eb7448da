package generate

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"tcserve/chat"
	"tcserve/engine/sampler"
	"tcserve/parser"
	"tcserve/turn"
	"tcserve/vocab"
	"tcserve/vocab/vocabtest"
)

// The tools' names and keys are prefixes of each other, and their values can be read in two ways.
var trickyTools = map[string]string{
	"f":   `{"properties": {"a": {"enum": [1, "2", "null", "\nx"]}, "ab": {"type": "string", "minLength": 2}}, "required": ["a"], "additionalProperties": false}`,
	"f.g": `{"properties": {"a": {"type": ["string", "null", "array"], "pattern": "^x", "items": {"type": "string"}}, "ab": {"type": "string"}}, "required": ["ab"]}`,
	"fg":  `{"anyOf": [{"additionalProperties": {"type": "string"}}, {"additionalProperties": {"type": "integer"}}]}`,
	"g": `{"anyOf": [{"properties": {"a": {"type": ["string", "integer"], "minimum": 9}, "ab": {"const": 1}}, "required": ["ab"]},
		{"properties": {"a": {"type": "integer"}, "ab": {"const": 2}}, "required": ["ab"]}]}`,
}

// trickyAnswers maps what a request demands of its answer to a pattern for the same.
var trickyAnswers = [][2]string{{"", ".*"}, {"", ".*"}, {"json", `\{.*\}`}, {`.{9,}`, ".{9,}"}, {`"\n" .*`, `\n.*`}, {`" "? "x"`, " ?x"}, {`" x"`, " x"}}

var marker = regexp.MustCompile(`<[^<>\s=]+>|\[[A-Z_]+\]`)

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

// Grammar and parser have to read every reply in the same way.
func TestNoReplyBreaksItsRequest(t *testing.T) {
	for _, name := range parser.Names() {
		if format, _ := parser.Named(name); format.Name() == name {
			tempt(t, format, turn.Config{Template: thinkingTemplate, CallFormat: name}, true, 15)
			tempt(t, format, turn.Config{Template: mayThinkTemplate, CallFormat: name}, false, 30)
		}
	}
}

// tempt has a model that loves markup answer random requests. Control says if markers are Control tokens.
func tempt(t *testing.T, format *parser.Format, c turn.Config, control bool, requests int) {
	sample := format.Write([]chat.Call{{Name: "f", Arguments: `{"KEY": "x", "ab": 2}`}, {Name: "f"}})
	opener, _, _ := strings.Cut(sample, "KEY")
	rng := rand.New(rand.NewPCG(uint64(len(sample)), uint64(requests)))
	markers := marker.FindAllString("<think></think>"+sample, -1)
	pieces := vocabtest.Pieces{Text: []string{"\n\n", ">\n", "\n<", `":"`, `": `, `{"`, "name", "parameter", "function", "arguments"}, End: []string{"<eos>"}}
	if pieces.Tags = slices.Compact(slices.Sorted(slices.Values(markers))); control {
		pieces.Tags, pieces.Control, opener = nil, pieces.Tags, "\xff" // Their spelling is mere text.
	}
	words := vocabtest.New(pieces)
	c.Vocab, c.Tokenizer, c.Window = words.Vocab, words, 1<<16
	planner, err := turn.NewPlanner(c)
	if err != nil {
		t.Fatal(err)
	}
	junk := func() (text string) {
		for range rng.IntN(3) {
			from := rng.IntN(len(sample))
			text += pick(rng, "x", "x", "2", "null", "\n", " ", "'", "[]", pick(rng, markers...), sample[from:], sample[:from], sample[from:from+rng.IntN(len(sample)-from)])
		}
		return strings.ToValidUTF8(text, "")
	}
	value := func() string {
		text := chat.NewString(junk()).String()
		return pick(rng, "1", "2", `"2"`, `"x"`, text, text, "["+text+"]")
	}
	names := slices.Sorted(maps.Keys(trickyTools))
	for range requests {
		answer := pick(rng, trickyAnswers...)
		r := chat.Request{
			Messages: []chat.Message{{Role: chat.User, Text: "Hi"}}, MaxTokens: 250, SingleCall: rng.IntN(3) == 0,
			Thinking:   chat.Thinking{Budget: new(pick(rng, 0, 3, 60))},
			ToolChoice: chat.ToolChoice{Mode: pick(rng, chat.ToolsAuto, chat.ToolsAuto, chat.ToolsRequired, chat.ToolsNone), Names: pick(rng, nil, nil, names[:1], names[1:])},
		}
		for _, name := range names {
			r.Tools = append(r.Tools, chat.Tool{Name: name, Strict: true, Parameters: chat.MustParseJSON(trickyTools[name])})
		}
		if answer[0] == "json" {
			r.Answer.Schema = chat.MustParseJSON(`{"type": "object"}`)
		} else if answer[0] != "" {
			r.Answer.Grammar = "root ::= " + answer[0]
		}
		begun := pick(rng, "", "", "", "", "", "{", "<think>x")
		if begun != "" {
			r.Messages = append(r.Messages, chat.Message{Role: chat.Assistant, Text: begun})
		}
		replies := []string{""}
		for range 2 {
			calls := make([]chat.Call, rng.IntN(3))
			for i := range calls {
				calls[i] = chat.Call{Name: pick(rng, names...), Arguments: fmt.Sprintf(`{"a": %s, %q: %s}`, value(), pick(rng, "ab", "ab", "ab", "a", junk()), value())}
			}
			replies = append(replies, pick(rng, "", "", "<think></think>", "<think>"+junk()+"</think>\n\n")+pick(rng, "", junk())+format.Write(calls))
		}
		script := strings.Join(replies, "<eos>") + "<eos>"
		prepared, err := planner.Prepare(t.Context(), &r)
		if err != nil && begun != "" { // It cannot start such an answer.
			continue
		} else if err != nil {
			t.Fatal(err)
		}
		reply, said, err := recite(prepared, words, rng, words.Tokenize(script, true))
		if err == nil {
			err = judge(&r, reply, strings.TrimSuffix(begun, "<think>x"), answer[1], opener)
		}
		if err != nil {
			t.Errorf("%s: %v\n the model said %q\n with control %t, choice %v and the answer %s after %q", format.Name(), err, said, control, r.ToolChoice, answer[0], begun)
		}
	}
}

// recite has a model answer that goes on from wherever in a script its last tokens match best, or nearly.
func recite(prepared *turn.Turn, words *vocabtest.Tokenizer, rng *rand.Rand, script []vocab.Token) (reply chat.Reply, said string, err error) {
	w := New(prepared, Options{Vocab: words.Vocab, Tokenizer: words, Sampling: sampler.Settings{RepeatPenalty: 1}, Emit: func(events ...chat.Event) {
		for _, e := range events {
			reply.Add(e)
		}
	}})
	matched, logits := make([]float64, len(script)), make([]float32, words.Len())
	matched[1] = 1
	tokens, done := w.Begin()
	for ; ; tokens, done = w.Next(logits) {
		for _, token := range tokens {
			said += words.Piece(token)
			for i := len(script) - 1; i > 0; i-- {
				if matched[i] = 0; script[i-1] == token {
					matched[i] = matched[i-1] + 1
				}
			}
		}
		if done {
			last, err := w.Result()
			reply.Add(last)
			return reply, said, err
		}
		clear(logits)
		for i, token := range script {
			logits[token] = max(logits[token], float32(min(matched[i]*2, 30)+rng.Float64()*pick(rng, 1.0, 2.5)))
		}
	}
}

// judge returns how a reply breaks its request.
func judge(r *chat.Request, reply chat.Reply, begun, answer, opener string) error {
	calls, text, choice, cut := reply.WholeCalls(), reply.Message().Text, r.ToolChoice, reply.Finish == chat.FinishLength
	switch {
	case len(calls) > 1 && r.SingleCall, len(calls) > 0 && choice.Mode == chat.ToolsNone, len(calls) == 0 && choice.Mode == chat.ToolsRequired && !cut:
		return fmt.Errorf("it made %d calls", len(calls))
	case cut && reply.Usage.Completion < r.MaxTokens && len(calls) < 8:
		return fmt.Errorf("the parser lost its way in %v", reply.Message().Calls)
	case !cut && (text != "" || len(calls) == 0) && !regexp.MustCompile("(?s)^"+answer+"$").MatchString(begun+text):
		return fmt.Errorf("the answer is %q", text)
	case answer == ".*" && choice.Names == nil && strings.Contains(text, opener):
		return fmt.Errorf("the answer holds a call: %q", text)
	}
	for _, call := range calls {
		doc, _ := jsonschema.UnmarshalJSON(strings.NewReader(trickyTools[call.Name]))
		compiler := jsonschema.NewCompiler()
		arguments, err := jsonschema.UnmarshalJSON(strings.NewReader(call.Arguments))
		if err != nil || choice.Names != nil && !slices.Contains(choice.Names, call.Name) ||
			compiler.AddResource("tool", doc) != nil || compiler.MustCompile("tool").Validate(arguments) != nil {
			return fmt.Errorf("it called %s with %s", call.Name, call.Arguments)
		}
	}
	return nil
}
