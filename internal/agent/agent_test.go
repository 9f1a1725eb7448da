package agent

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"tcserve/chat"
	"tcserve/internal/agent/agenttest"
	"tcserve/internal/agent/llm"
	"tcserve/internal/agent/workspace"
)

const textA, textB = `{"text":"a"}`, `{"text":"b"}`

type replies = []agenttest.Reply

func plan(steps ...string) agenttest.Reply {
	return say(`{"steps":[` + strings.Join(steps, ",") + `]}`)
}

func step(name, arguments string) string {
	return `{"tool":"` + name + `","arguments":` + arguments + `}`
}

func code(source string) agenttest.Reply { return say("```python\n" + source + "\n```") }

func TestTurns(t *testing.T) {
	done := say("Done.")
	cutCall := agenttest.Reply{Calls: call("change", textA).Calls, Finish: "length"}
	sameID := agenttest.Reply{Calls: []chat.Call{{ID: "x", Name: "change", Arguments: textA}, {ID: "x", Name: "change", Arguments: textB}}}
	for _, c := range []struct {
		name     string
		mode     Mode
		replies  replies
		err      error
		requests int
		ran      string
		history  string
	}{
		{"answer", Loop, replies{done}, nil, 1, "", "assistant: Done."},
		{"calls in order", Loop, replies{call("change", textA, "echo", textB), done}, nil, 2, "change:a echo:b", "tool: a\ntool: b"},
		{"reads at once", Loop, replies{call("meet", textA, "meet", textA), done}, nil, 2, "meet:a meet:a", "tool: a"},
		{"one id twice", Loop, replies{sameID, done}, nil, 2, "change:a change:b", "tool: b"},
		{"failure", Loop, replies{call("fail", textA), done}, nil, 2, "fail:a", "Error: it broke"},
		{"unknown tool", Loop, replies{call("nope", textA), done}, nil, 2, "", "the tools are echo"},
		{"broken arguments", Loop, replies{call("echo", `{"te`), done}, nil, 2, "", "echo({})\ntool: Error: the arguments"},
		{"slip", Loop, replies{call("echo", `{"text":3}`), done}, nil, 2, "echo:3", "tool: 3"},
		{"call in text", Loop, replies{say(`<tool_call>{"name":"echo","arguments":{"text":"a"}}</tool_call>`), done}, nil, 2, "echo:a", "tool: a"},
		{"unreadable call", Loop, replies{say(`<tool_call>{"name":`), done}, nil, 2, "", "could not be read"},
		{"cut call", Loop, replies{cutCall, done}, nil, 2, "", "were not run"},
		{"cut answer", Loop, replies{{Text: "Do", Finish: "length"}}, ErrUnfinished, 1, "", "assistant: Do"},
		{"empty answer", Loop, replies{{Thought: "Hm.", Text: "\n"}}, ErrUnfinished, 1, "", ""},
		{"same failure", Loop, replies{call("fail", textA), call("fail", `{ "text": "a" }`)}, ErrUnfinished, 3, "fail:a fail:a fail:a", "failed before"},
		{"failure after a change", Loop, replies{call("fail", textA), call("fail", textA), call("change", textA), call("fail", textA), done},
			nil, 5, "fail:a fail:a change:a fail:a", "Done."},
		{"step limit", Loop, replies{call("echo", textA)}, ErrUnfinished, 15, strings.Repeat("echo:a ", 14) + "echo:a", "stopped"},
		{"cancelled", Loop, replies{call("halt", textA, "change", textB)}, context.Canceled, 1, "halt:a", "interrupted"},
		{"long result", Loop, replies{call("echo", `{"text":"`+strings.Repeat("x", 4200)+`"}`), done}, nil, 2, "echo:" + strings.Repeat("x", 4200), "bytes left out"},

		{"fixed plan", Plan, replies{plan(step("echo", textA), step("change", textB), step("echo", textB)), done}, nil, 2, "echo:a change:b echo:b", "step 3, echo:\nb"},
		{"empty plan", Plan, replies{plan(), done}, nil, 2, "", "Done."},
		{"dependent step", Plan, replies{plan(step("echo", textA), `{"tool":"change","later":"use it"}`), say(textB), done}, nil, 3, "echo:a change:b", "a\n\nGive the arguments of step 2"},
		{"new plan", Plan, replies{plan(step("fail", textA), step("change", textA)), plan(step("echo", textB)), done}, nil, 3, "fail:a echo:b", "it broke\n\nMake a new plan"},
		{"unreadable plan", Plan, replies{say("Sure!"), say("```json\n{\"steps\":[]}\n```"), done}, nil, 3, "", "must be JSON"},
		{"plan after a thought", Plan, replies{say("<think>Hm.</think>\n" + plan(`{"tool":"change","later":"use it"}`).Text), say("Hm.\n</think>" + textB), done}, nil, 3, "change:b", "Done."},
		{"plan with a closer", Plan, replies{plan(step("echo", `{"text":"</think>"}`)), done}, nil, 2, "echo:</think>", "Done."},
		{"same plan", Plan, replies{plan(step("fail", textA))}, ErrUnfinished, 3, "fail:a fail:a fail:a", "failed before"},
		{"gated plan", Plan, replies{plan(step("risky", textA), step("change", textA)), plan(), done}, nil, 3, "", "said no"},
		{"cancelled plan", Plan, replies{plan(step("halt", textA), step("change", textA))}, context.Canceled, 1, "halt:a", "interrupted"},

		{"program", Code, replies{code("for x in ['a', 'b']:\n    print(echo(echo(x) + '!'))"), done}, nil, 2, "echo:a echo:a! echo:b echo:b!", "program:\na!\nb!"},
		{"nothing printed", Code, replies{code("echo('a')"), done}, nil, 2, "echo:a", "program:\na"},
		{"gated program", Code, replies{code("risky('a')\nchange('b')"), done}, nil, 2, "", "said no"},
		{"programs in thoughts", Code, replies{say("<think>" + code("change('a')").Text + "</think>" + code("change('b')").Text), say(code("change('b')").Text + "</think>Done.")},
			nil, 2, "change:b", "Done."},
		{"program with a closer", Code, replies{code("echo('</think>')"), done}, nil, 2, "echo:</think>", "Done."},
		{"same program", Code, replies{code("import os")}, ErrUnfinished, 3, "", "Error: line 1"},
		{"cut program", Code, replies{{Text: "```python\nchange('a')", Finish: "length"}, done}, nil, 2, "", "cut off"},
		{"cancelled program", Code, replies{code("halt('a')\nchange('b')")}, context.Canceled, 1, "halt:a", "interrupted"},
	} {
		t.Run(c.name, func(t *testing.T) {
			r := newRig(t, c.mode, c.replies...)
			r.ask(c.err, c.requests)
			r.checkRan(c.ran)
			r.checkHistory(c.history)
			r.checkGrows()
		})
	}
}

func TestAThoughtInTheTextIsNoPartOfTheAnswer(t *testing.T) {
	for text, want := range map[string]string{
		"<think>Hm.</think>42":        "42",
		"Hm.\n</think>\n\n42":         "42",
		"<think>\nHm.\n</think>\n":    "",
		"\n<think>Hm, and":            "",
		"The tag </think> ends it.":   "The tag </think> ends it.",
		"As in:\n<think>\n</think>\n": "As in:\n<think>\n</think>\n",
		"```xml\n</think>\n```":       "```xml\n</think>\n```",
	} {
		var failure error
		if want == "" {
			failure = ErrUnfinished
		}
		if got := newRig(t, Loop, say(text)).ask(failure, 1).Answer; got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestAThoughtInTheTextIsNoPartOfASummary(t *testing.T) {
	r := newRig(t, Loop, agenttest.Reply{Text: "First.", PromptTokens: 4000}, say("<think>Hm.</think>Little."), say("Second."))
	r.ask(nil, 1)
	r.ask(nil, 2)
	r.checkHistory("so far:\nLittle.")
}

func TestRefusedCallIsAskedOnce(t *testing.T) {
	r := newRig(t, Loop, call("risky", textA))
	if outcome := r.ask(ErrUnfinished, 3); r.asked != 1 || outcome.Refused != 1 {
		t.Errorf("asked %d times, with outcome %+v", r.asked, outcome)
	}
	r.checkRan("")
}

func TestResultIsSeenOnlyOnceSent(t *testing.T) {
	r := newRig(t, Loop, call("echo", textA, "change", textB), say("Done."))
	if r.ask(nil, 2); !slices.Equal(r.seenAt, []int{2, 2}) {
		t.Errorf("seen after requests %v", r.seenAt)
	}
}

func TestRequestsCarryTheirForm(t *testing.T) {
	for mode, want := range map[Mode]string{
		Loop: `"parameters":{"type":"object","properties":{"text"`,
		Plan: `"tool":{"const":"echo"}`,
		Code: `root ::=`,
	} {
		r := newRig(t, mode, agenttest.Reply{Thought: "Hm.", Text: `{"steps":[]}`})
		for range 2 {
			if _, err := r.Ask(t.Context(), "Hi"); err != nil {
				t.Fatal(err)
			}
		}
		requests := r.server.Requests()
		if !strings.Contains(requests[0].String(), want) || !strings.Contains(requests[1].String(), `"reasoning_content":"Hm."`) {
			t.Errorf("mode %d sent %s", mode, requests[1])
		}
		r.checkGrows()
	}
}

func TestProgramIsNotShownAsProse(t *testing.T) {
	r := newRig(t, Code, say("I will use `echo`.\n```python\necho('a')\n```"), say("It is `a`"))
	if r.ask(nil, 2); r.shown != "I will use `echo`.\nIt is `a`" {
		t.Errorf("shown %q", r.shown)
	}
}

func TestProgramPassesOnNotes(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.WriteFile(dir+"/.env", []byte("KEY"), 0o600), os.WriteFile(dir+"/a", []byte("one\ntwo\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	files, err := workspace.New(dir, time.Minute)
	if err != nil {
		t.Fatal(err)
	}
	for source, want := range map[string]string{
		"print(search_files('KEY'))":           "[search_files: Nothing was found. Files skipped because they may hold secrets: 1.]\n[]\n",
		"print(search_files('KEY', path='a'))": "[]\n",
		"read_file('a', limit=1)":              "one\n\n[Lines 1-1 of 2. Call read_file with offset 2 for more.]\n",
	} {
		a := New(Options{Client: llm.New(agenttest.NewServer(t, code(source), say("Done.")).URL, ""), Tools: files.Tools(), Mode: Code})
		if _, err := a.Ask(t.Context(), "Do it."); err != nil || a.history[3].Text != "Output of the program:\n"+want {
			t.Errorf("%s: got %v, with:\n%s", source, err, transcript(a.history[3:]))
		}
	}
}

func TestSummaryKeepsTheTaskAndNewestStep(t *testing.T) {
	full := call("echo", textB)
	full.PromptTokens = 3100
	tooLong := agenttest.Reply{Refusal: "prompt is too long: 5000 tokens > 4096 maximum"}
	for name, rest := range map[string]replies{
		"near the window":    {full, say("It echoed.")},
		"past the window":    {call("echo", textB), tooLong, say("It echoed.")},
		"too long to repeat": {call("echo", textB), tooLong, tooLong, say("It echoed.")},
	} {
		t.Run(name, func(t *testing.T) {
			first := call("echo", `{"text":"`+strings.Repeat("early", 100)+`"}`)
			r := newRig(t, Loop, slices.Concat(replies{first}, rest, replies{say("Done.")})...)
			r.ask(nil, len(rest)+2)
			r.checkHistory("It echoed.\n\nThe task now:\nDo it.", "tool: b")
			if strings.Contains(transcript(r.history), "early") || r.forgotten != 2 {
				t.Errorf("forgot %d times:\n%s", r.forgotten, transcript(r.history))
			}
		})
	}
}

func TestSummaryBetweenTurns(t *testing.T) {
	r := newRig(t, Loop, agenttest.Reply{Text: "Long.", PromptTokens: 3500}, say("We talked."), say("Done."))
	r.ask(nil, 1)
	r.ask(nil, 2)
	r.checkHistory("We talked.", "user: Do it.\nassistant: Done.")
}

func TestResultThatIsSummarisedUnsentIsNotSeen(t *testing.T) {
	full := call("echo", textA, "halt", textB)
	full.PromptTokens = 3500
	r := newRig(t, Loop, full, say("It echoed."), say("Done."))
	r.ask(context.Canceled, 1)
	if r.ask(nil, 2); r.seenAt != nil {
		t.Errorf("seen after requests %v", r.seenAt)
	}
}

func TestRefusedPromptLeavesTheHistory(t *testing.T) {
	r := newRig(t, Loop, agenttest.Reply{Refusal: "exceeds the context size"})
	if r.ask(llm.ErrTooLong, 1); len(r.history) != 1 {
		t.Error(transcript(r.history))
	}
}

func TestBrokenStreamRunsNothing(t *testing.T) {
	r := newRig(t, Loop, agenttest.Reply{Calls: call("change", textA).Calls, Finish: "none"})
	if _, err := r.Ask(t.Context(), "Hi"); err == nil {
		t.Error("no error")
	}
	r.checkRan("")
}

func TestTokensOfAnUncountedReply(t *testing.T) {
	r := newRig(t, Loop, agenttest.Reply{Thought: "ab", Text: "cde", Finish: "none"})
	if outcome, _ := r.Ask(t.Context(), "Do it."); outcome.Tokens != 5 {
		t.Errorf("got %d tokens, want 5", outcome.Tokens)
	}
}
