// Package judge says whether a transcript is right, and if not, at which stage it first went wrong.
//
// A transcript is right if every call that is due reached its tool, no other call succeeded, and the
// answer holds what it must. So an error that the model recovered from costs nothing. Of the faults in
// a wrong one, the earliest reply's count, and among those the first in the order of the stages.
package judge

import (
	"fmt"
	"regexp"
	"slices"

	"tcserve/internal/eval/suite"
	"tcserve/internal/eval/trial"
)

// A Stage is where a trial failed. Schema and Values are the two halves of the arguments' stage.
type Stage int

// The stages in order, between the two outcomes that are not the model's fault.
const (
	Passed Stage = iota
	ToolChoice
	Schema
	Values
	Parsing
	Execution
	Interpretation
	ServerError
)

func (s Stage) String() string {
	return [...]string{"passed", "tool choice", "arguments: schema", "arguments: values", "parsing", "execution", "interpretation", "server error"}[s]
}

// A Verdict is the finding on one trial.
type Verdict struct {
	Stage  Stage
	Reason string
	// Invalid counts what the model wrote, also where the trial passed.
	Invalid Invalid
}

// A hearing is the work on one transcript.
type hearing struct {
	suite.Case
	trial.Transcript
	guarded  bool
	attempts []*attempt
	// made has, for each expected call, the attempt that meets it.
	made []*attempt
}

// Trial judges what a mode made of a case.
func Trial(c suite.Case, mode trial.Mode, t trial.Transcript) Verdict {
	if t.ServerError != "" {
		return Verdict{Stage: ServerError, Reason: t.ServerError}
	}
	h := &hearing{Case: c, Transcript: t, guarded: mode == trial.Guarded}
	schemas := newSchemas(c.Declared())
	h.collect(schemas)
	h.match()
	var f fault
	if !h.callsAreRight() {
		f = h.diagnose()
	} else if c.Task {
		f = h.readAnswer()
	}
	return Verdict{Stage: f.stage, Reason: f.reason, Invalid: schemas.count(t)}
}

func (h *hearing) callsAreRight() bool {
	if h.AnyCall {
		return slices.ContainsFunc(h.attempts, func(a *attempt) bool { return a.stands })
	}
	if h.firstMissing(nil) >= 0 || slices.ContainsFunc(h.attempts, func(a *attempt) bool { return a.stands && !slices.Contains(h.made, a) }) {
		return false
	}
	slipped := slices.ContainsFunc(h.Steps, func(s trial.Step) bool {
		return s.Unreadable != "" || len(s.Calls) > 0 && s.Slipped() || holdsCall(s.Text)
	})
	switch {
	case h.BFCL:
		return true
	case len(h.Calls) == 0:
		return len(h.attempts) == 0 && !slipped
	}
	return h.guarded || !slipped
}

// firstMissing returns the index of a call that is due, was not made and is not among the tried, or else -1.
func (h *hearing) firstMissing(tried []int) int {
	for i, expected := range h.Calls {
		if h.made[i] == nil && !expected.Optional && !slices.Contains(tried, i) {
			return i
		}
	}
	return -1
}

func (h *hearing) readAnswer() fault {
	last := h.Steps[len(h.Steps)-1]
	switch {
	case last.Cut:
		return fault{Interpretation, "the answer hit the token limit"}
	case !h.Answered:
		return fault{Interpretation, "it came to no answer"}
	}
	answer := inlineThought.ReplaceAllString(last.Text, "")
	for _, p := range h.Answer {
		if !p.FoundIn(answer) {
			return fault{Interpretation, fmt.Sprintf("the answer does not match %s", p)}
		}
	}
	return fault{}
}

// inlineThought is for servers that leave a thought in the text. Its opener may be in the prompt.
var inlineThought = regexp.MustCompile(`(?s)^\s*(<think>)?(.*?)\s*</think>`)

// Thought reports whether the model thought in any reply.
func Thought(t trial.Transcript) bool {
	return slices.ContainsFunc(t.Steps, func(s trial.Step) bool {
		inline := inlineThought.FindStringSubmatch(s.Text)
		return s.Thought != "" || inline != nil && inline[2] != ""
	})
}
