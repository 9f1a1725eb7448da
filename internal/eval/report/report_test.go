package report

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"tcserve/chat"
	"tcserve/internal/eval"
	"tcserve/internal/eval/suite"
	"tcserve/internal/eval/trial"
)

func TestStatistics(t *testing.T) {
	for want, got := range map[string]any{
		"[0.2553 0.3662]": wilson(81, 263),
		"[0.0000 0.1611]": wilson(0, 20),
		"[0.0000 1.0000]": wilson(0, 0),
		"0.0215":          mcNemar(9, 1), // 22/1024.
		"1.0000":          mcNemar(0, 0),
		"0.9748":          mcNemar(500, 502),
	} {
		if text := fmt.Sprintf("%.4f", got); text != want {
			t.Errorf("got %s, want %s", text, want)
		}
	}
}

var transcripts = map[rune]trial.Transcript{
	'+': {Steps: []trial.Step{{Calls: []trial.Call{{Name: "f", Outcome: trial.Done}}, Tokens: 10, Seconds: 1}}},
	't': {Steps: []trial.Step{{Thought: "Hm", Text: "No", Tokens: 40, Seconds: 4, PromptTokens: 1}}},
	'p': {Steps: []trial.Step{{Calls: []trial.Call{{Name: "f", Arguments: "{", Outcome: trial.Refused}}, Tokens: 10, Seconds: 1}}},
	'e': {Steps: []trial.Step{{Tokens: 999}}, ServerError: "it broke"},
}

// run has a transcript for each character.
func run(v trial.Variant, tcserve bool, outcomes string) eval.Run {
	v.Agent = trial.Loop
	r := eval.Run{Server: trial.Server{Model: "m", TCServe: tcserve}, Variant: v}
	for _, c := range outcomes {
		r.Transcripts = append(r.Transcripts, transcripts[c])
	}
	return r
}

func newReport(t *testing.T, runs ...eval.Run) *Report {
	t.Helper()
	cases, err := suite.Parse("cases", strings.Repeat(`{"prompt": "P", "tools": [{"name": "f"}], "calls": [{"name": "f"}]}`+"\n", len(runs[0].Transcripts)))
	if err != nil {
		t.Fatal(err)
	}
	return New(cases, runs)
}

func written(t *testing.T, write func(io.Writer) error) string {
	t.Helper()
	var out strings.Builder
	if err := write(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTableAndJSON(t *testing.T) {
	r := newReport(t, run(trial.Variant{Mode: trial.Unconstrained}, true, "+ppt+"), run(trial.Variant{Mode: trial.Default}, true, "t+++e"))
	const want = `RUN              PASSED  95% INTERVAL  AGAINST THE FIRST  INVALID CALLS  TOKENS  SECONDS
m unconstrained  2/5     40% (12-77)   -                  2              16      1.6
m default        3/4     75% (30-95)   +3 -1, p=0.625     0              18      1.8

FAILURES         TOOL CHOICE  ARG SCHEMA  ARG VALUES  PARSING  EXECUTION  INTERPRETATION  SERVER ERROR
m unconstrained  1            0           0           2        0          0               0
m default        1            0           0           0        0          0               1

Tokens written and seconds are means for one case.
m default: the server failed on 1 of the cases, first with: it broke.
`
	if got := written(t, r.WriteTable); got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	second := chat.MustParseJSON(written(t, r.WriteJSON)).Get("runs").Items()[1]
	for field, want := range map[string]string{
		"mode": `"default"`, "cases": "5", "passed": "3", "server_errors": "1", "accuracy": "0.75",
		"failures": `{"tool_choice":1,"arguments":0,"parsing":0,"execution":0,"interpretation":0}`,
	} {
		if got := second.Get(field).String(); got != want {
			t.Errorf("%s is %s, want %s", field, got, want)
		}
	}
}

func TestNamesSayWhatRan(t *testing.T) {
	type v = trial.Variant
	native, prompted := v{Mode: trial.Default, Format: trial.Native}, v{Mode: trial.Default, Format: trial.Prompted}
	for want, runs := range map[string][]eval.Run{
		"m default+guard;m strict requested;not m unconstrained;not m default prompted;": {
			run(v{Mode: trial.Guarded}, false, "+"), run(v{Mode: trial.Strict}, false, "+"), run(v{Mode: trial.Unconstrained}, false, ""), run(prompted, false, ""),
		},
		"m strict requested (strict ignored);": {run(v{Mode: trial.Strict}, false, "p")},
		"m default thinking on (thinking ignored);m default thinking off;": {
			run(v{Mode: trial.Default, Thinking: trial.On}, true, "+"), run(v{Mode: trial.Default, Thinking: trial.Off}, true, "+"),
		},
		"m default thinking off (thinking ignored);":            {run(v{Mode: trial.Default, Thinking: trial.Off}, true, "t")},
		"m default native (format ignored);m default prompted;": {run(native, true, "+"), run(prompted, true, "p")},
		"m default native;m default prompted;":                  {run(native, true, "+"), run(prompted, true, "t")},
	} {
		r, got := newReport(t, runs...), ""
		for _, run := range r.Runs {
			got += run.Name + ";"
		}
		for _, skipped := range r.Skipped {
			got += "not " + skipped.Name + ";"
		}
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestNamesTellNamesakesApart(t *testing.T) {
	a := run(trial.Variant{Mode: trial.Default}, true, "e")
	b := a
	a.URL, a.Model, b.Model = "http://a.test", "x/m.gguf", "y/m.gguf"
	r := newReport(t, a, b)
	const want = "x/m.gguf at http://a.test default; y/m.gguf default; [In each run, the server failed on 1 of the cases, first with: it broke.]"
	if got := fmt.Sprintf("%s; %s; %s", r.Runs[0].Name, r.Runs[1].Name, r.Notes()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestTextStaysText(t *testing.T) {
	const hostile = "\"></pre></style><script>alert(1)</script>\x1b[2J\u202e\xff"
	source := run(trial.Variant{Mode: trial.Default}, true, "")
	source.Server.Model = hostile
	source.Transcripts = []trial.Transcript{{ServerError: hostile}, {Steps: []trial.Step{{
		Told: hostile, Thought: hostile, Text: hostile + strings.Repeat("x", 1<<20),
		Calls: []trial.Call{{Name: hostile, Arguments: hostile, Mended: hostile, Result: hostile}},
	}}}}
	c := suite.Case{ID: hostile, Category: hostile, Question: suite.Question{System: hostile, Prompt: hostile}}
	c.Tools = []suite.Tool{{Tool: chat.Tool{Name: hostile, Description: hostile, Parameters: chat.NewString(hostile)}}}
	r := New([]suite.Case{{}, c}, []eval.Run{source})
	page, table := written(t, r.WriteHTML), written(t, r.WriteTable)
	if strings.Contains(page, "<script") || strings.Count(page, "&lt;script&gt;alert(1)") < 15 || len(page) > 100_000 {
		t.Errorf("the page has %d bytes:\n%.20000s", len(page), page)
	}
	if strings.ContainsAny(page+table, "\x1b\u202e") {
		t.Errorf("control characters were written: %q", table)
	}
	if _, err := chat.ParseJSON(written(t, r.WriteJSON)); err != nil {
		t.Error(err)
	}
}
