package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"tcserve/chat"
)

func TestCallsAreFound(t *testing.T) {
	both := withTools.with(thinking)
	const mention = "A call starts with <tool_call> and then <function=NAME>."
	bare := strings.TrimPrefix(seoulTags, "<tool_call>\n")
	afterProse := reply{Text: "Let me look.", Calls: []call{seoul}, Finish: "tool_calls"}
	play(t, []scene{
		{"after a thought", both, "Hm." + thenAnswer + seoulTags, calling(seoul).after("Hm.")},
		{"after prose", withTools, "Let me look.\n\n" + seoulTags, afterProse},
		{"in an unclosed thought R05", both, "Hm.\n" + seoulTags, calling(seoul).after("Hm.")},
		{"not in a mention R06", both, mention + thenAnswer + "Like so.", answer("Like so.").after(mention)},
		{"without the outer opener R07", withTools, "Let me look.\n\n" + bare, afterProse},
		{"not in a longer word R08", withTools, "#include <functional>\n<function=other>", answer("#include <functional>\n<function=other>")},
		{"not without tools R11", fields{}, seoulTags, answer(seoulTags)},
		{"in parallel R46", withTools, seoulTags + "\n" + tags("write", "text", "a"), calling(seoul, writing("a"))},
		{"in the prompted format", withTools.with(fields{"tool_format": "prompted"}), `<tool_call>[{"name": "weather", "arguments": {"city": "Seoul"}}]</tool_call>`, calling(seoul)},
	})
}

func TestTextArgumentsAreExact(t *testing.T) {
	for name, text := range map[string]string{
		"not XML R09":          `a && b < c > d &amp; <x y="1">`,
		"indented R14":         "    return 1\n",
		"blank lines R14":      "\n\n\ta\r\n\n",
		"looks like JSON R16":  `{"a": null}`,
		"holds closers R17":    "a </parameter> b\n</parameter>\nc\n</tool_call>\nd",
		"in quotes R18":        `"quoted" \n \`,
		"split characters R53": "서울 🌧️ é",
		"empty":                "",
	} {
		t.Run(name, func(t *testing.T) {
			hybrid(t).say(t, tags("write", "text", text)).check(t, withTools, calling(writing(text)))
		})
	}
}

func TestLongFileIsWrittenExactly(t *testing.T) {
	lines := make([]string, 200)
	for i := range lines {
		lines[i] = fmt.Sprintf("    print(%d)", i)
		if i%20 == 0 {
			lines[i] += "  # 안녕하세요 \"세계\" \\n"
		}
	}
	lines[77], lines[78], lines[150] = "</think>", "", "\tif a < b && c: <think>"
	file := strings.Join(lines, "\n") + "\n"
	request := withTools.with(thinking).with(fields{"max_tokens": 8000})
	hybrid(t).say(t, "Hm."+thenAnswer+tags("write", "text", file)).check(t, request, calling(writing(file)).after("Hm."))
}

func TestGrammarLeavesAValidCallAlone_R18(t *testing.T) {
	s := hybrid(t).say(t, tags("weather", "days", "12", "city", "São Paulo, \"SP\""))
	free, constrained := s.ask(t, fields{}), s.ask(t, withTools)
	want := []call{{"weather", `{"days":12,"city":"São Paulo, \"SP\""}`}}
	if !cmp.Equal(constrained.Calls, want) || constrained.Usage.Completion != free.Usage.Completion {
		t.Errorf("free: %+v\nconstrained: %+v", free, constrained)
	}
}

// In these the script is wrong, and what replaces it is noise. So only validity is certain.
func TestBadCallsCannotBeWritten(t *testing.T) {
	const schema = `{"type":"object","properties":{"unit":{"enum":["C","F"]},"days":{"type":"array","items":{"type":"boolean"},"maxItems":2}},"required":["unit"],"additionalProperties":false}`
	good := tags("weather", "unit", "C")
	for name, say := range map[string]string{
		"dropped closer R10":      strings.Replace(good, "</function>\n", "", 1),
		"doubled closer R10":      strings.Replace(good, "</function>\n", "</function>\n</function>\n", 1),
		"ends inside a call R10":  strings.TrimSuffix(good, "</function>\n</tool_call>"),
		"unknown tool R12":        tags("search", "unit", "C"),
		"unknown argument R12":    tags("weather", "scale", "C"),
		"missing argument R12":    tags("weather"),
		"outside the enum R12":    tags("weather", "unit", "Kelvin"),
		"string for an array R12": tags("weather", "unit", "C", "days", `"all"`),
		"argument twice R19":      tags("weather", "unit", "C", "unit", "F"),
	} {
		t.Run(name, func(t *testing.T) {
			got := hybrid(t).say(t, say).whole(t, fields{"tools": list(tool("weather", schema)), "parallel_tool_calls": false})
			checkOneValidCall(t, got, "weather", strings.Replace(schema, `,"maxItems":2`, "", 1))
		})
	}
}

func TestThoughtCannotEndTheTurn_R13(t *testing.T) {
	got := hybrid(t).say(t, "I will look.").whole(t, thinking.with(fields{"thinking_budget_tokens": 20, "grammar": `root ::= "Done."`}))
	if !strings.HasPrefix(got.Thought, "I will look.") || got.Text != "Done." || got.Finish != "stop" {
		t.Errorf("got %+v", got)
	}
}

func TestToolChoice(t *testing.T) {
	ping := fields{"tools": list(tool("ping", `{}`), tool("pong", `{}`))}
	choose := func(choice any) fields { return ping.with(fields{"tool_choice": choice}) }
	only := choose(raw(`{"type":"function","function":{"name":"pong"}}`)).with(fields{"parallel_tool_calls": false})
	allowed := choose(raw(`{"type":"allowed_tools","allowed_tools":{"mode":"auto","tools":[{"type":"function","function":{"name":"pong"}}]}}`))
	required := fields{"tools": list(tool("pong", `{}`)), "tool_choice": "required", "parallel_tool_calls": false}
	strict := fields{"tools": list(strictTool("weather", weatherSchema))}
	pong, two := calling(call{"pong", "{}"}), seoulTags+"\n"+tags("weather", "city", "Busan")
	play(t, []scene{
		{"auto may answer", choose("auto"), "Hello.", answer("Hello.")},
		{"named against another tool R43", only, tags("ping"), pong},
		{"allowed may answer R43", allowed, "Hello.", answer("Hello.")},
		{"allowed against another tool R43", allowed, tags("ping"), pong},
		{"required after a thought R44", required.with(thinking), "Hm." + thenAnswer + tags("pong"), pong.after("Hm.")},
		{"strict and parallel", strict, two, calling(seoul, call{"weather", `{"city":"Busan"}`})},
		{"not parallel", strict.with(fields{"parallel_tool_calls": false}), two, calling(seoul)},
	})
	// With no call in the script, noise splits it into tokens, so two replies need not have the same usage.
	for name, request := range map[string]fields{"named against prose R43": only, "required against prose R44": required} {
		t.Run(name, func(t *testing.T) {
			s := hybrid(t).say(t, "Hello.")
			checkReply(t, s.whole(t, request), pong)
			checkReply(t, s.streamed(t, request), pong)
		})
	}
	t.Run("none R43", func(t *testing.T) {
		got := hybrid(t).say(t, "No. "+tags("ping")).whole(t, choose("none").with(fields{"max_tokens": 40}))
		if len(got.Calls) > 0 || !strings.HasPrefix(got.Text, "No.") || strings.Contains(got.Text, "<tool_call>") || strings.Contains(got.Text, "<function=ping>") {
			t.Errorf("got %+v", got)
		}
	})
}

func TestAnySplitGivesTheSameReply_R50(t *testing.T) {
	say := "Hm <t." + thenAnswer + "So <b.\n\n" + tags("write", "text", "é</p\n<")
	want := reply{Thought: "Hm <t.", Text: "So <b.", Calls: []call{writing("é</p\n<")}, Finish: "tool_calls"}
	characters := strings.Split(say, "")
	for size := 1; size <= 5; size++ {
		var pieces []string
		for i := 0; i < len(characters); i += size {
			pieces = append(pieces, strings.Join(characters[i:min(i+size, len(characters))], ""))
		}
		hybrid(t).say(t, pieces...).check(t, withTools.with(thinking), want)
	}
}

func TestArgumentsStreamAsTheyAreWritten_R47(t *testing.T) {
	chunks := hybrid(t).say(t, tags("write", "text", "one two three four")).open(t, withTools)
	var deltas []string
	for chunks.Next() {
		for _, choice := range chunks.Current().Choices {
			for _, piece := range choice.Delta.ToolCalls {
				deltas = append(deltas, piece.Function.JSON.Arguments.Raw())
			}
		}
	}
	must(t, chunks.Err())
	if all := strings.Join(deltas, ","); !strings.Contains(all, `," two"," three",`) {
		t.Errorf("the deltas are %s", all)
	}
}

func TestCutCallIsNeverComplete_R52(t *testing.T) {
	s := hybrid(t).say(t, tags("write", "text", "one two three"))
	full := s.whole(t, withTools).Usage.Completion
	for limit := int64(1); limit < full-1; limit++ {
		got := s.streamed(t, withTools.with(fields{"max_tokens": limit}))
		if got.Finish != "length" || got.Usage.Completion != limit || got.Text != "" {
			t.Errorf("with %d of %d tokens: %+v", limit, full, got)
		}
		for _, c := range got.Calls {
			if _, err := chat.ParseJSON(c.Arguments); err == nil && c != writing("one two three") {
				t.Errorf("with %d tokens, a cut call looks whole: %s", limit, c.Arguments)
			}
		}
	}
}

func TestCutCharacterIsNotSent_R53(t *testing.T) {
	s := hybrid(t).say(t, "🌧서울")
	for limit := 1; limit < 8; limit++ {
		if got := s.ask(t, fields{"max_tokens": limit}); !strings.HasPrefix("🌧서울", got.Text) {
			t.Errorf("with %d tokens: %q", limit, got.Text)
		}
	}
}

func TestStuckModelIsStopped(t *testing.T) {
	const limit = 6000
	for name, say := range map[string]string{
		"in a string":        tags("write", "text", strings.Repeat(" again and", limit)),
		"in identical calls": strings.Repeat(seoulTags+"\n", limit/10),
	} {
		got := hybrid(t).say(t, say).whole(t, withTools.with(fields{"max_tokens": limit}))
		if got.Finish != "length" || got.Usage.Completion > limit/2 {
			t.Errorf("%s: %s after %d tokens", name, got.Finish, got.Usage.Completion)
		}
	}
}
