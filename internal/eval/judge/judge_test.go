package judge_test

import (
	"cmp"
	"os"
	"strings"
	"testing"
	"time"

	"tcserve/internal/agent/agenttest"
	"tcserve/internal/agent/llm"
	"tcserve/internal/agent/program"
	"tcserve/internal/eval/judge"
	"tcserve/internal/eval/suite"
	"tcserve/internal/eval/trial"
)

func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == program.WorkerCommand {
		_ = program.Work()
		return
	}
	m.Run()
}

const cases = `
{"tools": [{"name": "stock", "parameters": {"type": "object", "properties": {"sku": {"type": "integer", "minimum": 1}}, "required": ["sku"]}, "results": [{"when": {"sku": 1}, "result": "37 left"}, {"when": {"sku": 2}, "result": "12 left"}, {"when": {"sku": 3}, "error": "busy", "times": 1}, {"when": {"sku": 3}, "result": "5 left"}]}]}
{"tools": [{"name": "find", "results": [{"result": {"sku": 2}}]}, {"name": "note", "parameters": {"type": "object", "properties": {"n": {"type": "integer"}}}}]}
{"id": "one", "prompt": "?", "tools": ["stock", "find"], "calls": [{"name": "stock", "arguments": {"sku": 1}}], "answer": 37}
{"id": "two", "prompt": "?", "tools": ["stock"], "calls": [{"name": "stock", "arguments": {"sku": 1}}, {"name": "stock", "arguments": {"sku": 2}}], "answer": 49}
{"id": "chain", "prompt": "?", "tools": ["stock", "find"], "calls": [{"name": "find"}, {"name": "stock", "arguments": {"sku": 2}}], "answer": 12}
{"id": "flaky", "prompt": "?", "tools": ["stock"], "calls": [{"name": "stock", "arguments": {"sku": 3}}], "answer": 5}
{"id": "spare", "prompt": "?", "tools": ["stock"], "calls": [{"name": "stock", "arguments": {"sku": 3}, "optional": true}, {"name": "stock", "arguments": {"sku": 1}}]}
{"id": "none", "prompt": "?", "tools": ["stock"], "calls": [], "answer": "Paris"}
{"id": "first", "prompt": "?", "tools": ["note"], "calls": [{"name": "note", "arguments": {"n": {"$any": [1, 2]}}}, {"name": "note", "arguments": {"n": 1}}]}
{"id": "quiet", "prompt": "?", "tools": ["note"], "calls": []}
`

type replies = []agenttest.Reply

var (
	say, call = agenttest.Say, agenttest.Call
	right     = call("stock", `{"sku": 1}`)
	tagged    = say(`<tool_call>{"name": "stock", "arguments": {"sku": 1}}</tool_call>`)
	garbled   = say(`<tool_call>{"name": "stock", "arguments": {"sku": </tool_call>`)
)

func cut(r agenttest.Reply) agenttest.Reply {
	r.Finish = "length"
	return r
}

func python(source string) agenttest.Reply { return say("```python\n" + source + "\n```") }

func hear(t *testing.T, c suite.Case, v trial.Variant, said replies) (judge.Verdict, trial.Transcript) {
	t.Helper()
	v.Mode, v.Agent = cmp.Or(v.Mode, trial.Default), cmp.Or(v.Agent, trial.Loop)
	client := llm.New(agenttest.NewServer(t, said...).URL, "")
	transcript := trial.Run(t.Context(), c.Question, v, trial.NewSender(client, "fake", v, trial.Settings{Timeout: time.Hour}))
	return judge.Trial(c, v.Mode, transcript), transcript
}

func caseNamed(t *testing.T, id string) suite.Case {
	t.Helper()
	all, err := suite.Parse("cases", cases)
	for _, c := range all {
		if c.ID == strings.TrimPrefix(id, "bfcl ") {
			c.BFCL = c.ID != id
			return c
		}
	}
	t.Fatal(id, err)
	return suite.Case{}
}

func TestStages(t *testing.T) {
	var plain trial.Variant
	guarded, plan, code := trial.Variant{Mode: trial.Guarded}, trial.Variant{Agent: trial.Plan}, trial.Variant{Agent: trial.Code}
	one, two := `{"n": 1}`, `{"n": 2}`
	for _, test := range []struct {
		name, id string
		variant  trial.Variant
		said     replies
		requests int
		want     judge.Stage
		reason   string
	}{
		{"right", "one", plain, replies{right, say("We have 37.")}, 2, judge.Passed, ""},
		{"parallel in any order", "two", plain, replies{call("stock", `{"sku": 2}`, "stock", `{"sku": 1.0}`), say("49")}, 2, judge.Passed, ""},
		{"parallel one at a time", "two", plain, replies{right, call("stock", `{"sku": 2}`), say("49")}, 3, judge.Passed, ""},
		{"overlapping patterns", "first", plain, replies{call("note", one, "note", two)}, 1, judge.Passed, ""},
		{"retries a tool's error", "flaky", plain, replies{call("stock", `{"sku": 3}`), call("stock", `{"sku": 3}`), say("5")}, 3, judge.Passed, ""},
		{"corrects itself", "one", plain, replies{call("stock", `{"sku": 9}`), right, say("37")}, 3, judge.Passed, ""},
		{"mentions a tool", "none", plain, replies{say("Paris; stock() is of no use, nor `<tool_call>{`.")}, 1, judge.Passed, ""},

		{"wrong tool", "one", plain, replies{call("find", ""), say("37")}, 2, judge.ToolChoice, "no call to find"},
		{"unknown tool", "one", guarded, replies{call("stok", `{"sku": 1}`)}, 3, judge.ToolChoice, `no tool "stok"`},
		{"no call", "one", plain, replies{say("37")}, 1, judge.ToolChoice, "stock is missing"},
		{"half of a chain", "chain", plain, replies{call("find", "{}"), say("12")}, 2, judge.ToolChoice, "stock is missing"},
		{"none was due", "none", plain, replies{call("stock", `{"sku": 9}`), say("Paris")}, 2, judge.ToolChoice, "no call to stock"},
		{"garbled where none was due", "none", plain, replies{garbled}, 1, judge.ToolChoice, "none was due"},
		{"repeats", "one", plain, replies{right, right, say("37")}, 3, judge.ToolChoice, "too often"},
		{"repeats beside an optional call", "spare", plain, replies{right, right, say("37")}, 3, judge.ToolChoice, "too often"},
		{"never stops", "one", plain, replies{right}, 10, judge.ToolChoice, "too often"},
		{"missing before wrong", "first", plain, replies{call("note", `{"n": 7}`)}, 1, judge.ToolChoice, "missing"},

		{"wrong type", "one", plain, replies{call("stock", `{"sku": "1"}`), right}, 1, judge.Schema, "want integer"},
		{"out of bounds", "one", plain, replies{call("stock", `{"sku": 0}`)}, 1, judge.Schema, "minimum"},
		{"invented argument", "one", guarded, replies{call("stock", `{"sku": 1, "x": 1}`), say("37")}, 2, judge.Schema, "'x'"},
		{"wrong value", "one", plain, replies{call("stock", `{"sku": 2}`), say("12")}, 2, judge.Values, "sku is 2, and should be 1"},
		{"wrong value that fails", "one", plain, replies{call("stock", `{"sku": 9}`), say("No.")}, 2, judge.Values, "sku is 9"},
		{"the earlier reply counts", "chain", plain, replies{call("stock", `{"sku": 1}`), say("37")}, 2, judge.Values, "sku is 1"},

		{"left in the text", "one", plain, replies{tagged}, 1, judge.Parsing, "in the text"},
		{"another format", "one", plain, replies{say(`[TOOL_CALLS]stock[ARGS]`)}, 1, judge.Parsing, "in the text"},
		{"bare JSON", "one", plain, replies{say(`{"name": "stock", "parameters": {"sku": 1}}`)}, 1, judge.Parsing, "in the text"},
		{"broken arguments", "one", plain, replies{call("stock", `{"sku": 1`)}, 1, judge.Parsing, "not a JSON object"},
		{"cut call", "one", plain, replies{cut(call("stock", `{"sk`))}, 1, judge.Parsing, "token limit"},
		{"cut thought in the text", "one", plain, replies{cut(say("<think>Hm"))}, 1, judge.Parsing, "token limit"},
		{"cut thought", "one", plain, replies{cut(agenttest.Reply{Thought: "Hm"})}, 1, judge.Parsing, "token limit"},

		{"gives up on an error", "flaky", plain, replies{call("stock", `{"sku": 3}`), say("It is busy.")}, 2, judge.Execution, "stock: busy"},

		{"wrong answer", "one", plain, replies{right, say("370")}, 2, judge.Interpretation, "37"},
		{"right only in thought", "one", plain, replies{right, say("<think>37</think>None.")}, 2, judge.Interpretation, "37"},
		{"cut answer", "one", plain, replies{right, cut(say("37, and"))}, 2, judge.Interpretation, "token limit"},

		{"server error", "one", plain, replies{right, {Refusal: "prompt is too long"}}, 1, judge.ServerError, "too long"},
		{"broken stream", "none", plain, replies{{Text: "Paris", Finish: "none"}}, 0, judge.ServerError, "middle"},

		{"guard mends", "one", guarded, replies{call("stock", `{"sku": "1"}`), say("37")}, 2, judge.Passed, ""},
		{"guard recovers", "one", guarded, replies{tagged, say("37")}, 2, judge.Passed, ""},
		{"guard retries", "one", guarded, replies{garbled, call("stock", `{}`), right, say("37")}, 4, judge.Passed, ""},
		{"guard gives up", "one", guarded, replies{garbled}, 3, judge.Parsing, "in the text"},
		{"retry repeats a good call", "first", guarded, replies{call("note", one, "note", `[`), call("note", one, "note", two)}, 2, judge.Passed, ""},
		{"repaired, then wrong", "one", guarded, replies{garbled, call("stock", `{"sku": 2}`), say("12")}, 3, judge.Values, "sku is 2"},

		{"plan", "chain", plan, replies{say(`{"steps": [{"tool": "find", "arguments": {}}, {"tool": "stock", "later": "count"}]}`), say(`{"sku": 2}`), say("12")}, 3, judge.Passed, ""},
		{"plan of first calls", "first", plan, replies{say(`{"steps": [{"tool": "note", "arguments": {"n": 2}}, {"tool": "note", "later": "x"}]}`), say(one)}, 2, judge.Passed, ""},
		{"unreadable plan", "one", plan, replies{say("First I will look.")}, 1, judge.Parsing, "plan"},
		{"cut plan", "none", plan, replies{cut(say(`{"st`))}, 1, judge.Parsing, "token limit"},
		{"program", "two", code, replies{python("print(stock(1), stock(sku=2))"), say("49")}, 2, judge.Passed, ""},
		{"unreadable program", "one", code, replies{python("print(stock(1")}, 1, judge.Parsing, ""},
		{"program crashes", "two", code, replies{python("print(stock(1) + 1)"), say("No.")}, 2, judge.Execution, "string + int"},

		{"BFCL takes the first match", "bfcl first", plain, replies{call("note", one, "note", two)}, 1, judge.Values, "n is 2"},
		{"BFCL ignores the schema", "bfcl first", plain, replies{call("note", `{"n": 2, "x": 0}`, "note", one)}, 1, judge.Passed, ""},
		{"BFCL sees no call in garble", "bfcl quiet", plain, replies{call("note", one, "note", "{")}, 1, judge.Passed, ""},
		{"BFCL sees an unknown call", "bfcl quiet", plain, replies{call("other", one)}, 1, judge.ToolChoice, "other"},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, transcript := hear(t, caseNamed(t, test.id), test.variant, test.said)
			if got.Stage != test.want || !strings.Contains(got.Reason, test.reason) || len(transcript.Steps) != test.requests {
				t.Errorf("got %s (%s) after %d replies, want %s (%s) after %d:\n%+v",
					got.Stage, got.Reason, len(transcript.Steps), test.want, test.reason, test.requests, transcript)
			}
		})
	}
}

func TestInvalidCalls(t *testing.T) {
	for _, test := range []struct {
		said agenttest.Reply
		want judge.Invalid
	}{
		{call("stock", `{"sku": 9}`), judge.Invalid{}},
		{cut(call("stock", `{"sku": 1}`, "stock", `{"s`)), judge.Invalid{}},
		{tagged, judge.Invalid{Malformed: 1}},
		{call("stock", `[]`, "x", `{}`), judge.Invalid{Malformed: 1, UnknownTool: 1}},
		{call("stock", `{}`, "stock", `{"sku": "1"}`, "stock", `{"sku": 1, "x": 1}`, "stock", `{"sku": 0}`), judge.Invalid{Structure: 3, Constraints: 1}},
	} {
		for _, mode := range []trial.Mode{trial.Default, trial.Guarded} {
			if got, _ := hear(t, caseNamed(t, "one"), trial.Variant{Mode: mode}, replies{test.said, say("Done.")}); got.Invalid != test.want {
				t.Errorf("%s, %+v: got %+v, want %+v", mode, test.said, got.Invalid, test.want)
			}
		}
	}
}

func TestAnyCall(t *testing.T) {
	c := caseNamed(t, "bfcl quiet")
	c.AnyCall = true
	for want, said := range map[judge.Stage]agenttest.Reply{judge.Passed: call("note", "{}"), judge.ToolChoice: say("No."), judge.Parsing: call("note", "{")} {
		if got, _ := hear(t, c, trial.Variant{}, replies{said}); got.Stage != want {
			t.Errorf("%+v: got %s, want %s", said, got.Stage, want)
		}
	}
}
