package e2e

import (
	"fmt"
	"strings"
	"testing"
)

// oneArgument returns the parameters of a tool that takes only x.
func oneArgument(schema string) string {
	return `{"type":"object","properties":{"x":` + schema + `},"required":["x"],"additionalProperties":false,` +
		`"$defs":{"list":{"type":"array","items":{"type":"integer"}},"unit":{"anyOf":[{"enum":["C","F"]}]},` +
		`"tree":{"type":"object","properties":{"kids":{"type":"array","items":{"$ref":"#/$defs/tree"}}}}}}`
}

func TestSchemaDecidesTheType(t *testing.T) {
	for _, c := range []struct{ name, schema, say, want string }{
		{"list or null R15", `{"anyOf":[{"type":"array"},{"type":"null"}]}`, `["a", 1]`, `["a",1]`},
		{"list behind a reference R15", `{"$ref":"#/$defs/list"}`, `[1, 2]`, `[1,2]`},
		{"timestamp R16", `{"type":["string","null"]}`, `2027-01-02T03:04:05Z`, `"2027-01-02T03:04:05Z"`},
		{"none in an enum R16", `{"enum":["none","some"]}`, `none`, `"none"`},
		{"digits in a string R16", `{"type":"string"}`, `007`, `"007"`},
		{"number R16", `{"type":"number"}`, `1.50`, `1.50`},
		{"Python's boolean", `{"type":"boolean"}`, `True`, `true`},
		{"shorthand classes R34", `{"type":"string","pattern":"^\\d+\\s\\w+$"}`, `12 a_b`, `"12 a_b"`},
		{"unanchored pattern R35", `{"type":"string","pattern":"b+"}`, `abbc`, `"abbc"`},
		{"lookahead R35", `{"type":"string","pattern":"^(?!\\.)(?!.*\\.\\.)[a-z.]+@[a-z]+\\.[a-z]{2,}$"}`, `a.b@c.de`, `"a.b@c.de"`},
		{"large bound R36", `{"type":"string","maxLength":524288}`, `abc`, `"abc"`},
		{"object without properties R38", `{"type":"object","properties":{}}`, `{}`, `{}`},
		{"array without room R38", `{"type":"array","maxItems":0}`, `[]`, `[]`},
		{"recursion R39", `{"$ref":"#/$defs/tree"}`, `{"kids": [{"kids": [{}]}]}`, `{"kids":[{"kids":[{}]}]}`},
		{"pointer through an array R39", `{"$ref":"#/$defs/unit/anyOf/0"}`, `F`, `"F"`},
		{"list of types R40", `{"type":["integer","null"]}`, `null`, `null`},
	} {
		for mode, declare := range map[string]func(string, string) raw{"loose": tool, "strict": strictTool} {
			t.Run(c.name+" "+mode, func(t *testing.T) {
				request := fields{"tools": list(declare("f", oneArgument(c.schema)))}
				hybrid(t).say(t, tags("f", "x", c.say)).check(t, request, calling(call{"f", `{"x":` + c.want + `}`}))
			})
		}
	}
}

func TestOnlyStrictEnforcesValues(t *testing.T) {
	for _, c := range []struct{ name, schema, say string }{
		{"pattern R34", `{"type":"string","pattern":"^\\d{3}$"}`, "12a"},
		{"length R36", `{"type":"string","maxLength":3}`, "abcdefgh"},
		{"bounds", `{"type":"integer","minimum":1,"maximum":14}`, "99"},
		{"format", `{"type":"string","format":"date"}`, "2027-02-30"},
		{"unique items", `{"type":"array","items":{"enum":["a","b"]},"uniqueItems":true}`, `["a", "a"]`},
	} {
		t.Run(c.name, func(t *testing.T) {
			schema, s := oneArgument(c.schema), hybrid(t).say(t, tags("f", "x", c.say))
			single := fields{"parallel_tool_calls": false}
			if loose := s.whole(t, single.with(fields{"tools": list(tool("f", schema))})); len(loose.Calls) != 1 || validate(schema, loose.Calls[0].Arguments) == nil {
				t.Errorf("without strict, got %+v", loose)
			}
			checkOneValidCall(t, s.whole(t, single.with(fields{"tools": list(strictTool("f", schema))})), "f", schema)
		})
	}
}

func properties(count int) string {
	members := make([]string, count)
	for i := range members {
		members[i] = fmt.Sprintf(`"p%d":{"type":"integer"}`, i)
	}
	return `{"type":"object","properties":{` + strings.Join(members, ",") + `}}`
}

func TestOddSchemasStillWork(t *testing.T) {
	offer := func(tools ...raw) fields { return fields{"tools": list(tools...)} }
	many := make([]raw, 263)
	for i := range many {
		many[i] = raw(fmt.Sprintf(`{"function":{"name":"f%d"}}`, i))
	}
	none := calling(call{"f", "{}"})
	play(t, []scene{
		{"any order R19", withTools, tags("weather", "days", "2", "city", "Seoul"), calling(call{"weather", `{"days":2,"city":"Seoul"}`})},
		{"109 optional properties R37", offer(strictTool("f", properties(109))), tags("f", "p108", "1", "p1", "2", "p10", "3"), calling(call{"f", `{"p108":1,"p1":2,"p10":3}`})},
		{"enum behind a reference R39", offer(tool("f", oneArgument(`{"$ref":"#/$defs/unit"}`))), tags("f", "x", "Celsius"), calling(call{"f", `{"x":"C"}`})},
		{"dangling reference R39", offer(tool("f", oneArgument(`{"$ref":"#/$defs/gone"}`))), tags("f", "x", "[1]"), calling(call{"f", `{"x":[1]}`})},
		{"properties as an array R40", offer(tool("f", `{"type":"object","properties":[]}`)), tags("f"), none},
		{"no parameters", offer(`{"type":"function","function":{"name":"f"}}`), tags("f"), none},
		{"263 tools R42", offer(many...), tags("f262"), calling(call{"f262", "{}"})},
	})
}

func TestWhiteSpaceIsBounded_R41(t *testing.T) {
	const schema = `{"type":"object","properties":{},"additionalProperties":false}`
	tabs := strings.Repeat("\t", 5000)
	request := fields{"tools": list(strictTool("f", schema)), "parallel_tool_calls": false, "max_tokens": 150}
	checkOneValidCall(t, hybrid(t).say(t, "<tool_call>\n<function=f>\n"+tabs).whole(t, request), "f", schema)
	request["tool_format"] = "prompted"
	checkOneValidCall(t, hybrid(t).say(t, `<tool_call>[{"name": "f", "arguments": {`+tabs).whole(t, request), "f", schema)
}

func TestAnswerFormats(t *testing.T) {
	const schema = `{"type":"object","properties":{"ok":{"type":"boolean"}},"required":["ok"],"additionalProperties":false}`
	inSchema := fields{"response_format": raw(`{"type":"json_schema","json_schema":{"name":"a","strict":true,"schema":` + schema + `}}`)}
	inGrammar := fields{"grammar": `root ::= "yes" | "no"`}
	const ok, free = `{"ok": true}`, "Not JSON."
	play(t, []scene{
		{"object", fields{"response_format": raw(`{"type":"json_object"}`)}, `{"a": [1]} Anything else?`, answer(`{"a": [1]}`)},
		{"schema R45", inSchema, ok + " Anything else?", answer(ok)},
		{"schema after a free thought R45", inSchema.with(thinking), free + thenAnswer + ok, answer(ok).after(free)},
		{"schema with tools, answering", inSchema.with(withTools), ok, answer(ok)},
		{"schema with tools, calling", inSchema.with(withTools), seoulTags, calling(seoul)},
		{"grammar", inGrammar, "nope", answer("no")},
		{"grammar after a free thought", inGrammar.with(thinking), free + thenAnswer + "yes", answer("yes").after(free)},
		{"grammar with tools, answering", inGrammar.with(withTools), "yes indeed", answer("yes")},
		{"grammar with tools, calling", inGrammar.with(withTools), seoulTags, calling(seoul)},
	})
	for _, wrong := range []string{free, `{"ok": true, "more": 1}`, `{}`} {
		got := hybrid(t).say(t, wrong).whole(t, inSchema)
		if err := validate(schema, got.Text); err != nil || got.Finish != "stop" {
			t.Errorf("%s became %+v: %v", wrong, got, err)
		}
	}
}
