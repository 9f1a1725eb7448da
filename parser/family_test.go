package parser

import (
	"math/rand/v2"
	"slices"
	"testing"

	"tcserve/chat"
	"tcserve/grammar/grammartest"
)

const sayNow = `say{"text":"hi"}; now{};`

// familyCases holds what each family's models write, and how it must be read.
var familyCases = map[*Format][][2]string{
	hermes: {
		{"Sure.\n<tool_call>\n{\"name\": \"say\", \"arguments\": {\"text\": \"hi\"}}\n</tool_call>\n<tool_call>{\"name\":\"now\",\"arguments\":{}}</tool_call>", "text(Sure.) " + sayNow},
		{`<tool_call>{"name": "say", "arguments": {"text": "hi"}} <tool_call>{"name": "now", "arguments": {}}`, sayNow},
		{"<tool_call>\n{\"name\": \"nap\"", `!ap"$`},
	},
	qwenTags: {
		{"<tool_call>\n<function=say>\n<parameter=text>\nhi\n</parameter>\n</function>\n</tool_call>\n<tool_call>\n<function=now>\n</function>\n</tool_call>\n", sayNow},
	},
	seedTags: {
		{"<seed:tool_call>\n<function=set>\n<parameter=o>{'k': [None, \"x'\", 'y\\'\"']}</parameter>\n</function>\n</seed:tool_call>", `set{"o":{"k":[null,"x'","y'\""]}};`},
	},
	mistralList: {
		{`[TOOL_CALLS][{"name": "say", "arguments": {"text": "hi"}, "id": "abcDEF123"}, {"name": "now", "arguments": {}}]`, sayNow},
	},
	mistralIDs:  {{`[TOOL_CALLS]say[CALL_ID]abcDEF123[ARGS]{"text": "hi"}[TOOL_CALLS]now[CALL_ID]abcDEF124[ARGS]{}`, sayNow}},
	mistralArgs: {{`Sure.[TOOL_CALLS]say[ARGS]{"text": "hi"}[TOOL_CALLS]now[ARGS]{}`, "text(Sure.) " + sayNow}},
	llama: {
		{`<|python_tag|>{"name": "say", "parameters": {"text": "hi"}}; {"name": "now", "parameters": {}}`, sayNow},
	},
	xlam: {
		{`[{"name": "say", "arguments": {"text": "hi"}}, {"name": "now", "arguments": {}}]`, sayNow},
		{`[{"name": "Ann"}]`, `text([{"name": "Ann"}])`},
	},
	granite: {{`<|tool_call|>[{"name": "say", "arguments": {"text": "hi"}}, {"name": "now", "arguments": {}}]`, sayNow}},
	commandR: {
		{"<|START_THINKING|>Hm<|END_THINKING|><|START_ACTION|>[\n    {\"tool_call_id\": \"0\", \"tool_name\": \"now\", \"parameters\": {}}\n]<|END_ACTION|>", "think(Hm) now{};"},
		{"<|START_RESPONSE|>Hello<|END_RESPONSE|>", "text(Hello)"},
	},
	deepSeekV3: {
		{"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>now\n```json\n{}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>", "now{};"},
	},
	deepSeekV31: {{"<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>now<｜tool▁sep｜>{}<｜tool▁call▁end｜><｜tool▁calls▁end｜>", "now{};"}},
	deepSeekV32: {
		{"<｜DSML｜function_calls>\n<｜DSML｜invoke name=\"set\">\n<｜DSML｜parameter name=\"maybe\" string=\"true\">null</｜DSML｜parameter>\n" +
			"<｜DSML｜parameter name=\"any\" string=\"false\">5</｜DSML｜parameter>\n</｜DSML｜invoke>\n</｜DSML｜function_calls>", `set{"maybe":"null","any":5};`},
	},
	glm: {
		{"<tool_call>say\n<arg_key>text</arg_key>\n<arg_value>hi</arg_value>\n</tool_call>\n<tool_call>now\n</tool_call>", sayNow},
		{"<tool_call>say<arg_key>text</arg_key><arg_value>hi</arg_value></tool_call><tool_call>now</tool_call>", sayNow},
		{"<tool_call>write<arg_key>text</arg_key><arg_value>\n a\n</arg_value></tool_call><arg_key>path</arg_key><arg_value>p</arg_value></tool_call>", `write{"text":"\n a\n","path":"p"};`},
	},
	miniMax: {
		{"<minimax:tool_call>\n<invoke name=\"say\">\n<parameter name=\"text\">hi</parameter>\n</invoke>\n<invoke name=\"now\">\n</invoke>\n</minimax:tool_call>", sayNow},
	},
	kimi: {
		{"<|tool_calls_section_begin|><|tool_call_begin|>functions.now:12<|tool_call_argument_begin|>{}<|tool_call_end|><|tool_calls_section_end|>", "now{};"},
	},
	harmony: {
		{"<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>final<|message|>Hello", "think(Hm) text(Hello)"},
		{"<|channel|>commentary<|message|>Wait.<|end|><|start|>assistant<|channel|>commentary to=functions.now<|message|>{}", "text(Wait.) now{};"},
		{"Hello", "!Hello$"},
	},
	gemma: {
		{"<|channel>thought\nHm\n<channel|><|tool_call>call:say{text:<|\"|>hi<|\"|>}<tool_call|><|tool_call>call:now{}<tool_call|>", "think(Hm) " + sayNow},
	},
	lfm: {
		{`<|tool_call_start|>[say(text="hi"), now()]<|tool_call_end|>`, sayNow},
		{`<|tool_call_start|>[set(s='it\'s\n', b=True, l=None)]<|tool_call_end|>`, `set{"s":"it's\n","b":true,"l":null};`},
		{"<|tool_call_start|>[say(text='if x:\\n\tgo')]<|tool_call_end|>", `say{"text":"if x:\n\tgo"};`},
		{`<|tool_call_start|>[say(text='print('a', end='')')]<|tool_call_end|>`, `say{"text":"print('a', end='')"};`},
	},
	pythonic: {
		{`[say(text="hi"), now()]`, sayNow},
		{`[now and then]`, `text([now and then])`},
	},
	Prompted: {
		{"<tool_call>[\n{\"name\": \"say\", \"arguments\": {\"text\": \"hi\"}},\n{\"name\": \"now\", \"arguments\": {}}\n]</tool_call>", sayNow},
		{"<tool_call>[]</tool_call>\nNo tool fits.", "text(No tool fits.)"},
		{"No tool fits.\n<tool_call>[]</tool_call>", "text(No tool fits.)"},
		{"<tool_call>[]</tool_call>", "!$"},
	},
}

func TestFamilies(t *testing.T) {
	for _, f := range formats {
		t.Run(f.Name(), func(t *testing.T) {
			if len(familyCases[f]) == 0 {
				t.Fatal("the family has no cases")
			}
			eachSpelling(t, f, frameOf(f), testTools, func(t *testing.T, r *rig) {
				for _, c := range familyCases[f] {
					r.check(t, c[0], c[1])
				}
			})
		})
	}
}

// hardCalls hold nested values, Korean, quotes, line breaks and empty arguments.
var hardCalls = []chat.Call{
	{ID: "aaaaaaaa1", Name: "set", Arguments: `{"b":true,"l":[1,2],"maybe":null,"n":-1.5,"o":{"k":[null,"x'\"",{"서울":false}]},"s":"  서울 \"a\" 'b' <c> &&\n\td\n"}`},
	{ID: "aaaaaaaa2", Name: "now", Arguments: `{}`},
}

func TestWrittenCallsParseBack(t *testing.T) {
	odd := `a "b">c.é`
	tools := append(slices.Clone(testTools), [2]string{"a", `{}`}, [2]string{odd, `{"properties": {"k": {"type": "integer"}, "k:<\"> =": {"type": "string"}}}`})
	for _, f := range formats {
		t.Run(f.Name(), func(t *testing.T) {
			eachSpelling(t, f, frameOf(f), tools, func(t *testing.T, r *rig) {
				for _, calls := range [][]chat.Call{hardCalls, {{Name: odd, Arguments: `{"k:<\"> =":"C:\\new","k":1}`}}} {
					if f == harmony {
						calls = calls[:1]
					}
					r.check(t, f.Write(calls), dumpCalls(calls))
				}
			})
		})
	}
}

func TestWriteToleratesBrokenArguments(t *testing.T) {
	got := mistralArgs.Write([]chat.Call{{Name: "f", Arguments: `{"a": `}, {Name: "g"}})
	if want := `[TOOL_CALLS]f[ARGS]{"arguments": "{\"a\": "}[TOOL_CALLS]g[ARGS]{}`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

var walkTools = append(slices.Clone(testTools),
	[2]string{"strict", `{"type": "object", "required": ["id", "v"], "properties": {
		"id": {"type": "string", "pattern": "^[a-c<>/\\n']+$", "minLength": 3, "maxLength": 9},
		"v": {"anyOf": [{"type": "string", "maxLength": 2}, {"type": "integer", "minimum": 10}, {"type": "array", "maxItems": 2}]}}}`},
	[2]string{"open", `{"type": "object", "minProperties": 1, "additionalProperties": {"type": "integer"}}`},
	[2]string{"either", `{"anyOf": [
		{"type": "object", "required": ["a", "v"], "additionalProperties": false, "properties": {"a": {"const": 1}, "v": {"type": ["string", "boolean"]}}},
		{"type": "object", "required": ["v"], "additionalProperties": false, "properties": {"v": {"type": "integer"}}}]}`},
)

// checkCalls asserts that every call is whole and valid, and returns how many there are.
func (r *rig) checkCalls(t *testing.T, text string, events []chat.Event) int {
	t.Helper()
	var reply chat.Reply
	ended := 0
	for _, e := range events {
		if reply.Add(e); e.Kind == chat.CallEnd {
			ended++
		}
	}
	for i, call := range reply.Message().Calls {
		value, err := chat.ParseJSON(call.Arguments)
		if err == nil {
			err = r.schemas[call.Name].Validate(value)
		}
		if err != nil || i >= ended {
			t.Errorf("%q gave %s: %v", text, dump(events), err)
		}
	}
	return ended
}

func TestRandomWalksParseAndValidate(t *testing.T) {
	for _, f := range formats {
		t.Run(f.Name(), func(t *testing.T) {
			eachSpelling(t, f, frameOf(f), walkTools, func(t *testing.T, r *rig) {
				r.Mode, r.Start = chat.ToolsRequired, AfterThought
				rng, start, finished := rand.New(rand.NewPCG(1, 2)), r.matcher(t), 0
				for range 20 {
					m := start.Clone()
					tokens := grammartest.Walk(rng, m, r.tokenizer.Vocab, 600)
					text := grammartest.Text(r.tokenizer.Vocab, tokens)
					if r.tokenizer.Piece(tokens[len(tokens)-1]) != "<end of turn>" {
						continue
					}
					finished++
					if r.checkCalls(t, text, r.parse(tokens, false, everywhere)) == 0 {
						t.Errorf("%q gave no call", text)
					}
				}
				if finished < 10 {
					t.Errorf("only %d walks finished", finished)
				}
			})
		})
	}
}
