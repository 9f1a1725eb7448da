package guard

import (
	"fmt"
	"strings"
	"testing"

	"tcserve/chat"
)

func TestCheck(t *testing.T) {
	g := New([]chat.Tool{{Name: "bare"}, {Name: "f", Parameters: chat.MustParseJSON(`{
		"type": "object", "additionalProperties": false, "$defs": {"unit": {"enum": ["C", "F", "mb", "MB"]}},
		"properties": {"n": {"type": "integer", "minimum": 0}, "s": {"type": "string"}, "b": {"type": "boolean"},
			"u": {"$ref": "#/$defs/unit"}, "l": {"type": "array", "items": {"type": "number"}},
			"o": {"anyOf": [{"type": "integer"}, {"type": "null"}]}}}`)}})
	for arguments, want := range map[string]string{
		``:                     `{}`,
		`{"s": "3", "n": 1.0}`: `{"s":"3","n":1.0}`,
		`{"n": " 3"}`:          `{"n":3}`,
		`{"n": "3.0"}`:         `{"n":3}`,
		`{"s": 1.50}`:          `{"s":"1.50"}`,
		`{"b": "True"}`:        `{"b":true}`,
		`{"u": "c"}`:           `{"u":"C"}`,
		`{"l": "[\"1.5\"]"}`:   `{"l":[1.5]}`,
		`{"o": "2"}`:           `{"o":2}`,
		`{"o":null,"n":null}`:  `{"o":null}`,
		`"{\"n\": 1}"`:         `{"n":1}`,
		`{"u": "Mb"}`:          `'u': value must be one of`,
		`{"n": "3.5"}`:         `'n': got number, want integer`,
		`{"n": "three"}`:       `'n': got string, want integer`,
		`{"n": -1}`:            `'n': minimum`,
		`{"b": "yes"}`:         `want boolean`,
		`{"x": 1}`:             `additional properties 'x' not allowed`,
		`[1]`:                  `not a JSON object`,
		`{"n":`:                `not a JSON object`,
	} {
		got, err := g.Check(chat.Call{Name: "f", Arguments: arguments})
		if err == nil && got.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v; want %s", arguments, got, err, want)
		}
	}
	if _, err := g.Check(chat.Call{Name: "bare"}); err != nil {
		t.Error(err)
	}
}

func TestRecoverKeepsACloserWithinAValue(t *testing.T) {
	const xml = "<a>\n<parameter>x</parameter>\n</a>"
	_, calls, err := Recover("<tool_call><function=f>\n<parameter=a>\n" + xml + "\n</parameter>\n<parameter=b>\n" + xml + "\n</parameter>\n</function>")
	if want := fmt.Sprintf(`[{ f {"a":%q,"b":%[1]q}}]`, xml); err != nil || fmt.Sprint(calls) != want {
		t.Errorf("got %v, %v; want %s", calls, err, want)
	}
}

func TestRecover(t *testing.T) {
	const f = `{"name": "f", "arguments": {"a": "</tool_call>"}}`
	const read = `{ f {"a":"</tool_call>"}}`
	for text, want := range map[string]string{
		"Hi <tool_call>" + f + "</tool_call>":                                             "Hi[" + read + "]",
		"<tool_call>\n" + f + "\n</tool_call>\n<tool_call>" + f:                           "[" + read + " " + read + "]",
		"<tool_call>[" + f + "," + f + "]</tool_call>":                                    "[" + read + " " + read + "]",
		"<tool_call>\n<function=f>\n<parameter=a>\n1\n2\n</parameter>\n</function>":       `[{ f {"a":"1\n2"}}]`,
		`<tool_call>{"name": "f", "parameters": {}}`:                                      "[{ f {}}]",
		"<tool_call>" + f + "</tool_call>? No.</think>Hi":                                 "<tool_call>" + f + "</tool_call>? No.</think>Hi[]",
		"<think>`<tool_call>{</think><tool_call>" + f:                                     "<think>`<tool_call>{</think>[" + read + "]",
		`<tool_call>{"name": "f", "arguments": "</think>"}`:                               `[{ f "</think>"}]`,
		"<think><tool_call>" + f + "</tool_call></think>\n":                               "<think></think>[" + read + "]",
		"The <tool_call> tag":                                                             "The <tool_call> tag[]",
		"```\n<tool_call>" + f + "\n```":                                                  "```\n<tool_call>" + f + "\n```[]",
		`<tool_call>{"name": "f", "arguments": {"a": "cut`:                                "unreadable",
		`<tool_call>{"tool": "f"}`:                                                        "unreadable",
		"<tool_call>" + f + "</tool_call><tool_call><function=f><parameter=a>unfinished.": "unreadable",
	} {
		prose, calls, err := Recover(text)
		got := fmt.Sprintf("%s%v", prose, calls)
		if err != nil {
			got = "unreadable"
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
