// Package report judges an experiment's runs and presents them: as a table, as JSON and as a page.
//
// A server error is in no rate, mean or test. What a model, server or case file says stays text.
package report

import (
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"tcserve/chat"
	"tcserve/internal/eval"
	"tcserve/internal/eval/judge"
	"tcserve/internal/eval/suite"
	"tcserve/internal/eval/trial"
)

// A Report has the form of the JSON.
type Report struct {
	Runs    []*Run    `json:"runs"`
	Skipped []Skipped `json:"skipped"`

	cases []suite.Case
}

// Skipped is a run that its server cannot do.
type Skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// A Run is the findings on one variant on one target.
type Run struct {
	Name          string `json:"name"`
	Model         string `json:"model"`
	URL           string `json:"url,omitzero"`
	trial.Variant `json:",inline"`
	// Ignored names the settings that were asked for and plainly had no effect.
	Ignored []string `json:"ignored"`
	Notes   []string `json:"notes"`

	Cases        int        `json:"cases"`
	Passed       int        `json:"passed"`
	Failures     Failures   `json:"failures"`
	Arguments    Arguments  `json:"argument_failures"`
	ServerErrors int        `json:"server_errors"`
	Accuracy     float64    `json:"accuracy"`
	Interval     [2]float64 `json:"interval"`
	// Paired compares the run with the first.
	Paired *Paired `json:"paired,omitzero"`

	Invalid      judge.Invalid `json:"invalid_calls"`
	CutReplies   int           `json:"cut_replies"`
	PromptTokens float64       `json:"prompt_tokens_per_case"`
	Tokens       float64       `json:"tokens_per_case"`
	Seconds      float64       `json:"seconds_per_case"`
	Results      []Result      `json:"results"`

	source eval.Run
	stages [judge.ServerError + 1]int
}

// Failures counts the failed cases by stage.
type Failures struct {
	ToolChoice     int `json:"tool_choice"`
	Arguments      int `json:"arguments"`
	Parsing        int `json:"parsing"`
	Execution      int `json:"execution"`
	Interpretation int `json:"interpretation"`
}

// Arguments splits the failures of that stage.
type Arguments struct {
	Schema int `json:"schema"`
	Values int `json:"values"`
}

// Paired counts the cases that only one of two runs passed.
type Paired struct {
	Won  int     `json:"won"`
	Lost int     `json:"lost"`
	P    float64 `json:"p"`
}

// A Result is the verdict on one case.
type Result struct {
	ID       string `json:"id"`
	Category string `json:"category,omitzero"`
	Outcome  string `json:"outcome"`
	Reason   string `json:"reason,omitzero"`

	stage judge.Stage
}

// outcomes are the stages as scripts and style sheets spell them.
var outcomes = [...]string{"passed", "tool_choice", "argument_schema", "argument_values", "parsing", "execution", "interpretation", "server_error"}

// New judges runs of the same cases.
func New(cases []suite.Case, runs []eval.Run) *Report {
	r := &Report{cases: cases}
	for _, source := range runs {
		if reason := source.Variant.Refusal(source.Server); reason != "" {
			r.Skipped = append(r.Skipped, Skipped{name(source, runs), reason})
			continue
		}
		run := summarise(cases, source)
		run.Name = name(source, runs)
		if len(r.Runs) > 0 {
			run.Paired = pair(r.Runs[0], run)
		}
		r.Runs = append(r.Runs, run)
	}
	for _, run := range r.Runs {
		run.annotate(r.Runs)
	}
	return r
}

func summarise(cases []suite.Case, source eval.Run) *Run {
	r := &Run{Model: source.Server.Model, URL: source.URL, Variant: source.Variant, Cases: len(cases), source: source}
	for i, c := range cases {
		transcript := source.Transcripts[i]
		verdict := judge.Trial(c, r.Mode, transcript)
		r.Results = append(r.Results, Result{c.ID, c.Category, outcomes[verdict.Stage], verdict.Reason, verdict.Stage})
		r.stages[verdict.Stage]++
		r.Invalid.Add(verdict.Invalid)
		if verdict.Stage != judge.ServerError {
			r.charge(transcript)
		}
	}
	n := r.stages
	r.Passed, r.ServerErrors, r.Arguments = n[judge.Passed], n[judge.ServerError], Arguments{n[judge.Schema], n[judge.Values]}
	r.Failures = Failures{n[judge.ToolChoice], n[judge.Schema] + n[judge.Values], n[judge.Parsing], n[judge.Execution], n[judge.Interpretation]}
	judged := float64(max(r.Judged(), 1))
	r.Accuracy, r.Interval = float64(r.Passed)/judged, wilson(r.Passed, r.Judged())
	r.PromptTokens, r.Tokens, r.Seconds = r.PromptTokens/judged, r.Tokens/judged, r.Seconds/judged
	return r
}

func (r *Run) charge(t trial.Transcript) {
	for _, step := range t.Steps {
		r.PromptTokens += float64(step.PromptTokens)
		r.Tokens += float64(step.Tokens)
		r.Seconds += step.Seconds
		if step.Cut {
			r.CutReplies++
		}
	}
}

// Judged is the number of cases that the server answered.
func (r *Run) Judged() int { return r.Cases - r.ServerErrors }

func pair(first, other *Run) *Paired {
	var p Paired
	for i := range first.Results {
		both := []judge.Stage{first.Results[i].stage, other.Results[i].stage}
		switch {
		case slices.Contains(both, judge.ServerError):
		case both[0] != judge.Passed && both[1] == judge.Passed:
			p.Won++
		case both[0] == judge.Passed && both[1] != judge.Passed:
			p.Lost++
		}
	}
	p.P = mcNemar(p.Won, p.Lost)
	return &p
}

// WriteJSON writes the report for scripts.
func (r *Report) WriteJSON(out io.Writer) error {
	return json.MarshalEncode(jsontext.NewEncoder(out, chat.Lenient, jsontext.WithIndent("  ")), r)
}
