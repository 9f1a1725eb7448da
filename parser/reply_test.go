package parser

import (
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/grammar"
)

const (
	callNow = "<tool_call>\n<function=now>\n</function>\n</tool_call>"
	callEnd = "\n</parameter>\n</function>\n</tool_call>"
)

// opening is a call in Qwen's tags, up to its first value.
func opening(tool, key string) string {
	return "<tool_call>\n<function=" + tool + ">\n<parameter=" + key + ">\n"
}

func TestReplies(t *testing.T) {
	thinking := func(s *Spec) { s.Start = InThought }
	none := func(s *Spec) { s.Mode = chat.ToolsNone }
	required := func(s *Spec) { s.Mode = chat.ToolsRequired }
	yesOrTag := func(s *Spec) { s.Answer = grammar.Alt(grammar.Lit("yes"), grammar.Lit("a <tool_call>\n")) }
	for _, c := range []struct {
		name       string
		set        func(*Spec)
		text, want string
	}{
		{"padding is dropped", nil, "<think>\nHm.\n</think>\n\n  Hi.\n\n" + callNow, "think(Hm.) text(  Hi.) now{};"},
		{"empty thought", thinking, "\n</think>\n\nHi", "text(Hi)"},
		{"thought markers in an answer", nil, "Use <think> and </think>.\n", "text(Use <think> and </think>.\n)"},
		{"no thought once closed", func(s *Spec) { s.Start = AfterThought }, "<think>", "!>$"},
		{"continued text is whole", func(s *Spec) { s.Start = InAnswer }, "\n<think>", "text(\n<think>)"},
		{"call inside a thought_R05", thinking, "Hm.\n" + callNow, "think(Hm.) now{};"},
		{"thought closed after its call_R05", thinking, callNow + "\n</think>", "now{};"},
		{"mention stays text_R06", thinking, "<tool_call> and <function=now> or <tool_call>\n<function=f>\n</think>Hi", "think(<tool_call> and <function=now> or <tool_call>\n<function=f>) text(Hi)"},
		{"marker commits an answer", nil, "The <tool_call> tag", "! tag$"},
		{"bare function_R07", nil, "On it.\n<function=now>\n</function>\n</tool_call>", "text(On it.) now{};"},
		{"bare function with no closer_R07", nil, "<function=now>\n</function>", "now{};"},
		{"tag prefix stays text_R08", nil, "#include <functional> <function=f>\n<tool_", "text(#include <functional> <function=f>\n<tool_)"},
		{"no tools no parser_R11", func(s *Spec) { s.Tools = nil }, callNow, "text(" + callNow + ")"},
		{"undeclared tool_R12", nil, "<tool_call>\n<function=rm>", "!rm>$"},
		{"wrong type_R12", nil, opening("set", "l") + "one", "!one$"},
		{"no end inside a thought_R13", thinking, "Hm.", "!$"},
		{"bounded whitespace_R41", nil, callNow + strings.Repeat("\t", maxGap+1), "!\t$"},
		{"none bans the marker_R43", none, "Hi <tool_call>", "!>$"},
		{"none bans the bare opener_R43", none, "<function=now>\n", "!\n$"},
		{"required bans prose_R44", required, "Hi", "!Hi$"},
		{"required allows thought_R44", required, "<think>Hm</think>\n\n" + callNow, "think(Hm) now{};"},
		{"required needs a call_R44", required, "<think>Hm</think>", "!$"},
		{"single call", func(s *Spec) { s.SingleCall = true }, callNow + "\n<tool_call>", "!tool_call>$"},
		{"answer grammar spares the thought_R45", yesOrTag, "<think>no</think>\n\nyes", "think(no) text(yes)"},
		{"answer grammar holds_R45", yesOrTag, "no", "!no$"},
		{"answer grammar or a call", yesOrTag, callNow, "now{};"},
		{"a line break leaves both open", func(s *Spec) { yesOrTag(s); s.Start = AfterThought }, "\nyes", "text(yes)"},
		{"answer grammar spells a marker", yesOrTag, "a <tool_call>\n", "text(a <tool_call>\n)"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, qwenTags, thinkFrame, testTools)
			if c.set != nil {
				c.set(&r.Spec)
			}
			r.check(t, c.text, c.want)
		})
	}
}

func TestTagValues(t *testing.T) {
	tags := "a\n</parameter>\n</tool_call>\n</function>\n</think>\n</parameter>\n</parameter>\n" +
		"<tool_call>\n</function>\n</tool_call>\n<parameter=path>\n</parameter>\n"
	r := newRig(t, qwenTags, thinkFrame, walkTools)
	for _, c := range [][3]string{
		{"not XML_R09", opening("say", "text") + "a && <b> &amp;" + callEnd, `say{"text":"a && <b> &amp;"};`},
		{"doubled closer_R10", opening("say", "text") + "a\n</parameter>" + callEnd, `say{"text":"a"};`},
		{"dropped closer_R10", opening("say", "text") + "a\n</function>\n</tool_call>", `say{"text":"a"};`},
		{"closer on the value's line_R10", opening("say", "text") + "a</parameter>\n</function>\n</tool_call>", `say{"text":"a"};`},
		{"dropped end_R10", opening("say", "text") + "a\n</parameter>\n</tool_call>\n", `say{"text":"a"};`},
		{"turn ends after the closer_R10", opening("say", "text") + "a\n</parameter>", `say{"text":"a"};`},
		{"dropped closer and outer tag_R10", opening("say", "text") + "a\n</function>", `say{"text":"a"};`},
		{"dropped closer and argument", opening("write", "text") + "a\n</function>\n</tool_call>", "!$"},
		{"dropped closer between arguments_R10", opening("write", "path") + "p\n<parameter=text>\na" + callEnd, `write{"path":"p","text":"a"};`},
		{"closer on the line before an argument_R10", opening("set", "s") + "a</parameter>\n<parameter=n>\n5\n<parameter=b>\ntrue" + callEnd, `set{"s":"a","n":5,"b":true};`},
		{"dropped closer between calls_R10", opening("say", "text") + "a\n</function>\n</tool_call>\n" + callNow, `say{"text":"a"}; now{};`},
		{"empty with no closer", opening("write", "path") + "<parameter=text>\na" + callEnd, `write{"path":"","text":"a"};`},
		{"other keys are content_R17", opening("set", "s") + "a <parameter=n>\n<parameter=x>" + callEnd, `set{"s":"a <parameter=n>\n<parameter=x>"};`},
		{"early end is refused", opening("write", "text") + "a" + callEnd, "!/tool_call>$"},
		{"early end is repaired", opening("write", "text") + "a\n</parameter>\n</function>\n<parameter=path>\np" + callEnd, `write{"text":"a","path":"p"};`},
		{"repeated key", opening("write", "text") + "a\n</parameter>\n<parameter=text>", "!text>$"},
		{"no key left", opening("say", "text") + "a\n</parameter>\n<parameter=x>", "!x>$"},
		{"way out with no key left", opening("say", "text") + "a\n</parameter>\n<parameter=</function>\n</tool_call>", `say{"text":"a"};`},
		{"one line break each side_R14", opening("say", "text") + "\n    a\n" + callEnd, `say{"text":"\n    a\n"};`},
		{"empty", opening("say", "text") + callEnd, `say{"text":""};`},
		{"empty on one line", opening("say", "text") + callEnd[1:], `say{"text":""};`},
		{"list behind a union_R15", opening("set", "l") + "[1, 2]" + callEnd, `set{"l":[1,2]};`},
		{"Python's null_R15", opening("set", "l") + "None" + callEnd, `set{"l":null};`},
		{"Python's true", opening("set", "b") + "True" + callEnd, `set{"b":true};`},
		{"nullable string_R16", opening("set", "maybe") + "2026-01-02" + callEnd, `set{"maybe":"2026-01-02"};`},
		{"null wins a tie_R16", opening("set", "maybe") + "null" + callEnd, `set{"maybe":null};`},
		{"enum stays a string_R16", opening("set", "e") + "none" + callEnd, `set{"e":"none"};`},
		{"digits stay a string_R16", opening("set", "s") + "5" + callEnd, `set{"s":"5"};`},
		{"untyped object", opening("set", "any") + `{"a": 1}` + callEnd, `set{"any":{"a":1}};`},
		{"untyped text", opening("set", "any") + `{a} 1` + callEnd, `set{"any":"{a} 1"};`},
		{"tags inside a value_R17", opening("say", "text") + tags + callEnd, `say{"text":"` + escape(tags) + `"};`},
		{"quotes are content_R18", opening("say", "text") + `"Paris"` + callEnd, `say{"text":"\"Paris\""};`},
		{"any order_R19", opening("write", "text") + "a\n</parameter>\n<parameter=path>\np" + callEnd, `write{"text":"a","path":"p"};`},
		{"strict pattern", opening("strict", "id") + "abx", "!x$"},
		{"markup is not length", opening("strict", "v") + "x\n</parameter>\n<parameter=id>\nab" + callEnd, "!parameter>\n</function>\n</tool_call>$"},
		{"strict length", opening("strict", "v") + "abc", "!c$"},
		{"a number out of range is a string", opening("strict", "v") + "5\n</parameter>\n<parameter=id>\nabc" + callEnd, `strict{"v":"5","id":"abc"};`},
		{"alternatives keep their types", opening("either", "a") + "1\n</parameter>\n<parameter=v>\ntrue" + callEnd, `either{"a":1,"v":true};`},
		{"no string like a rival type", opening("either", "a") + "1\n</parameter>\n<parameter=v>\n5" + callEnd, "!>\n</tool_call>$"},
		{"unlisted key", opening("open", "서 울") + "5" + callEnd, `open{"서 울":5};`},
	} {
		t.Run(c[0], func(t *testing.T) { r.check(t, c[1], c[2]) })
	}
}

func TestTagValuesHaveOneReading(t *testing.T) {
	const ranges = `{"anyOf": [{"properties": {"a": {"const": 1}, "v": {"type": ["string", "integer"], "minimum": 9}}},
		{"properties": {"a": {"const": 2}, "v": {"type": "integer"}}}]}`
	const alike = `{"anyOf": [{"additionalProperties": {"type": "string"}}, {"additionalProperties": {"type": "integer"}}]}`
	const shared = `{"properties": {"v": {}, "a": {}}, "anyOf": [{"required": ["v"]}, {"required": ["a"]}]}`
	const open = `{"anyOf": [{"properties": {"v": {}, "a": {"type": "integer"}}}, {"additionalProperties": true}]}`
	const list = `{"properties": {"v": {"anyOf": [{"enum": ["all"]}, {"type": "array"}]}}}`
	for _, c := range [][3]string{
		{ranges, `5</parameter><parameter=a>1`, "!1</parameter></function>$"},
		{alike, `5</parameter><parameter=a>x`, "!x</parameter></function>$"},
		{alike, `[5]`, `f{"v":"[5]"};`},
		{shared, `[x`, `f{"v":"[x"};`},
		{open, `[x`, "!x</parameter></function>$"},
		{list, `["</parameter></function>"]`, `f{"v":["</parameter></function>"]};`},
	} {
		newRig(t, seedTags, Frame{}, [][2]string{{"f", c[0]}}).check(t, "<function=f>\n<parameter=v>"+c[1]+"</parameter></function>", c[2])
	}
}

func TestFamilyReports(t *testing.T) {
	for _, c := range []struct {
		name       string
		format     *Format
		text, want string
	}{
		{"bare call_R62", llama, `{"type": "function", "name": "now", "parameters": {}}`, "now{};"},
		{"undeclared name is text_R62", llama, `{"name": "Ann", "parameters": {}}`, `text({"name": "Ann", "parameters": {}})`},
		{"nested strings_R65", gemma, `<|tool_call>call:set{o:{a:[<|"|>"}<|"|>,{}],b:None}}<tool_call|>`, `set{"o":{"a":["\"}",{}],"b":null}};`},
		{"ordinary quotes_R65", gemma, `<|tool_call>call:set{o:{a:"`, `!"$`},
		{"parentheses_R65", gemma, `<|tool_call>call:set(`, `!($`},
		{"recipient first_R66", harmony, " to=functions.now<|channel|>commentary json<|message|>{}", "now{};"},
		{"channel first_R66", harmony, "<|channel|>commentary to=functions.now <|constrain|>json<|message|>{}", "now{};"},
		{"analysis channel_R66", harmony, "<|channel|>analysis<|message|>Hm<|end|><|start|>assistant<|channel|>analysis to=functions.now<|message|>{}", "think(Hm) now{};"},
	} {
		t.Run(c.name, func(t *testing.T) {
			eachSpelling(t, c.format, frameOf(c.format), testTools, func(t *testing.T, r *rig) { r.check(t, c.text, c.want) })
		})
	}
}

func TestAnswerAfterAThoughtIsUnwrapped(t *testing.T) {
	r := newRig(t, granite, graniteFrame, testTools)
	for text, want := range map[string]string{
		"<think>Hm</think> <response>\nHi\n</response>\n":        "think(Hm) text(Hi)",
		"<think>Hm</think><response>a</response> tag</response>": "think(Hm) text(a</response> tag)",
		"<think>Hm</think>Hi</response>":                         "think(Hm) text(Hi</response>)",
		"<response>Hi</response>":                                "text(<response>Hi</response>)",
	} {
		r.check(t, text, want)
	}
}

func TestSpelledControlStaysText(t *testing.T) {
	r, text := newRig(t, mistralArgs, Frame{}, testTools, "[TOOL_CALLS]", "[ARGS]"), "[TOOL_CALLS]now[ARGS]{} is a call"
	tokens, m := r.tokenizer.Tokenize(text, false), r.matcher(t)
	for _, token := range tokens {
		if !m.Accept(token) {
			t.Fatalf("refused %q", r.tokenizer.Piece(token))
		}
	}
	if got := dump(r.parse(tokens, false, everywhere)); got != "text("+text+")" {
		t.Errorf("got %s", got)
	}
}

func TestCutCallIsNeverClosed_R52(t *testing.T) {
	for _, f := range formats {
		r := newRig(t, f, Frame{}, testTools)
		r.Mode = chat.ToolsRequired
		text := f.Write([]chat.Call{{Name: "say", Arguments: `{"text":"hello"}`}})
		for n := range strings.Index(text, "hello") + len("hello") + 1 {
			got := dump(r.parse(r.tokenizer.Tokenize(text[:n], true), true, everywhere))
			if !strings.HasPrefix(`say{"text":"hello`, strings.ReplaceAll(got, " ", "")) {
				t.Errorf("%s: %q gave %s", f.Name(), text[:n], got)
			}
		}
	}
}

func TestCutOpenerIsNoAnswer(t *testing.T) {
	r := newRig(t, hermes, Frame{}, testTools)
	r.Answer = grammar.Lit("yes")
	if got := dump(r.parse(r.tokenizer.Tokenize("<tool_call>\n{\"name\": \"sa", true), true, everywhere)); got != "" {
		t.Errorf("got %s", got)
	}
}

func TestArgumentsStream_R50(t *testing.T) {
	for _, f := range formats {
		r := newRig(t, f, Frame{}, testTools)
		text := f.Write([]chat.Call{{Name: "set", Arguments: `{"maybe":"a long string of text"}`}})
		before, _, _ := strings.Cut(text, "ing of text")
		got := dump(r.feed(r.NewParser(), r.tokenizer.Tokenize(before, true), everywhere))
		if got = strings.Replace(got, ": ", ":", 1); got != `set{"maybe":"a long str` {
			t.Errorf("%s: %q gave %s", f.Name(), before, got)
		}
	}
}

func TestBrokenCharacters_R53(t *testing.T) {
	r := newRig(t, hermes, Frame{}, nil)
	for _, c := range []struct {
		text string
		cut  bool
		want string
	}{
		{"서울", false, "text(서울)"},
		{"a\xffb\xec\x84c", false, "text(a\ufffdb\ufffd\ufffdc)"},
		{"a\xec", false, "text(a\ufffd)"},
		{"a\xec", true, "text(a)"},
	} {
		if got := dump(r.parse(r.tokenizer.Tokenize(c.text, true), c.cut, everywhere)); got != c.want {
			t.Errorf("%q gave %q, want %q", c.text, got, c.want)
		}
	}
}

func TestThoughtCloserEndsAnyThought(t *testing.T) {
	for _, f := range []*Format{qwenTags, hermes, gemma, harmony, commandR} {
		frame := frameOf(f)
		eachSpelling(t, f, frame, testTools, func(t *testing.T, r *rig) {
			r.Start = InThought
			for _, thought := range []string{"서울 \n" + frame.close, "a " + f.Write(hardCalls[1:])} {
				tokens := r.tokenizer.Tokenize(thought, true)
				for n := range tokens {
					p, m := r.NewParser(), r.matcher(t)
					r.feed(p, tokens[:n], everywhere)
					closer := r.tokenizer.Tokenize(p.ThoughtCloser(), true)
					if len(closer) == 0 {
						if n < 2 && p.partial == "" {
							t.Errorf("no closer after %d tokens of %q", n, thought)
						}
						continue
					}
					for _, token := range append(tokens[:n:n], closer...) {
						if !m.Accept(token) {
							t.Fatalf("the grammar refuses %q after %d tokens of %q", p.ThoughtCloser(), n, thought)
						}
					}
					if r.feed(p, closer, everywhere); p.Phase() != Answering {
						t.Errorf("phase %d after %d tokens of %q and the closer", p.Phase(), n, thought)
					}
				}
			}
		})
	}
}

func TestStart(t *testing.T) {
	for _, c := range []struct {
		frame             Frame
		prompt, continued string
		want              Start
	}{
		{thinkFrame, "assistant\n", "", BeforeThought},
		{thinkFrame, "assistant\n<think>\n", "", InThought},
		{thinkFrame, "<think>\n\n</think>\n\n", "", AfterThought},
		{thinkFrame, "<think>\n\n</think>\n\nOnce", "Once", InAnswer},
		{thinkFrame, "assistant\n<think>Hm", "<think>Hm", InThought},
		{harmonyFrame, "hi<|end|><|start|>assistant", "", BeforeThought},
		{gemmaFrame, "<|channel>thought\n", "", InThought},
		{Frame{}, "assistant\n", "", AfterThought},
	} {
		if got, _ := c.frame.Start(c.prompt, c.continued); got != c.want {
			t.Errorf("%q: got %d, want %d", c.prompt, got, c.want)
		}
	}
}

// BenchmarkReply feeds a thought and a long string in pieces of four bytes.
func BenchmarkReply(b *testing.B) {
	r := newRig(b, qwenTags, thinkFrame, testTools)
	lines := strings.Repeat("if a < b {\n\treturn \"x\"\n}\n", 4000)
	text := "<think>" + lines + "</think>" + opening("say", "text") + lines + callEnd
	b.SetBytes(int64(len(text)))
	for b.Loop() {
		p := r.NewParser()
		for at := 0; at < len(text); at += 4 {
			p.Feed(text[at:min(at+4, len(text))], false)
		}
	}
}

func TestPlainTextIsNotHeldBack(t *testing.T) {
	p := newRig(t, hermes, Frame{}, nil).NewParser()
	for _, piece := range []string{"a", " ", "\n", "<"} {
		if got := dump(p.Feed(piece, false)); got != "text("+piece+")" {
			t.Errorf("%q gave %q", piece, got)
		}
	}
}

func TestInstructionsShowToolsAndAValidCall(t *testing.T) {
	text := Instructions([]chat.Tool{{Name: "now", Description: "서울 <time>"}})
	if want := `{"name": "now", "description": "서울 <time>"}`; !strings.Contains(text, want) {
		t.Errorf("%s is missing from:\n%s", want, text)
	}
	example, _, _ := strings.Cut(text[strings.Index(text, "<tool_call>"):], ",\n")
	r := newRig(t, Prompted, Frame{}, [][2]string{{"func_name1", `{"additionalProperties": true}`}})
	r.check(t, example+"\n]</tool_call>", `func_name1{"argument1":"value1","argument2":"value2"};`)
}
