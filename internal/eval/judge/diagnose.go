package judge

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tcserve/internal/agent/guard"
	"tcserve/internal/eval/suite"
	"tcserve/internal/eval/trial"
)

type fault struct {
	stage  Stage
	reason string
}

// diagnose finds the first fault in a transcript whose calls are not right.
func (h *hearing) diagnose() fault {
	// What came to nothing before the last reply with a call that stands has been recovered from.
	recovered := 0
	for _, a := range h.attempts {
		if a.stands {
			recovered = a.step
		}
	}
	for i, step := range h.Steps {
		faults, tried := h.callFaults(i, i < recovered)
		unread := h.replyFault(step)
		if i < recovered {
			unread = fault{}
		}
		// A task's calls may yet come, and an unreadable reply may hold them.
		if missing := h.firstMissing(tried); missing >= 0 && !h.Task && len(faults) > 0 && unread.stage == Passed {
			faults = append(faults, h.missed(missing))
		}
		if unread.stage != Passed {
			faults = append(faults, unread)
		}
		if len(faults) > 0 {
			return slices.MinFunc(faults, func(a, b fault) int { return cmp.Compare(a.stage, b.stage) })
		}
	}
	if missing := h.firstMissing(nil); missing >= 0 {
		return h.missed(missing)
	}
	return fault{ToolChoice, "a call was due, and none was made"}
}

func (h *hearing) missed(i int) fault {
	return fault{ToolChoice, fmt.Sprintf("a call to %s is missing", h.Calls[i].Name)}
}

// callFaults returns the faults in a step's calls, and which expected calls they were tries at.
func (h *hearing) callFaults(step int, recovered bool) (faults []fault, tried []int) {
	for _, a := range h.attempts {
		if a.step != step || slices.Contains(h.made, a) || recovered && !a.stands {
			continue
		}
		aim := h.aimOf(a, tried)
		if f := h.callFault(a, aim); f.stage != Passed {
			faults = append(faults, f)
		}
		if aim >= 0 {
			tried = append(tried, aim)
		}
	}
	return faults, tried
}

// aimOf returns the open expected call that an attempt is most like, or -1.
func (h *hearing) aimOf(a *attempt, tried []int) int {
	aim := -1
	repeated := slices.ContainsFunc(h.Calls, func(e suite.Expected) bool { return h.meets(a, e) })
	for i, expected := range h.Calls {
		switch {
		case h.made[i] != nil || expected.Name != a.Name || slices.Contains(tried, i):
		case h.meets(a, expected):
			return i
		case repeated && expected.Optional:
		case aim < 0 || h.Calls[aim].Optional && !expected.Optional:
			aim = i
		}
	}
	return aim
}

func (h *hearing) callFault(a *attempt, aim int) fault {
	switch {
	case a.flaw.kind == unknown:
		return fault{ToolChoice, a.flaw.reason}
	case aim >= 0 || h.AnyCall:
	case slices.ContainsFunc(h.Calls, func(e suite.Expected) bool { return e.Name == a.Name }):
		return fault{ToolChoice, fmt.Sprintf("%s was called too often", a.Name)}
	default:
		return fault{ToolChoice, fmt.Sprintf("no call to %s was due", a.Name)}
	}
	switch {
	case a.flaw.kind == malformed && h.Steps[a.step].Cut:
		return fault{} // It is the reply's fault.
	case a.flaw.kind == malformed:
		return fault{Parsing, a.flaw.reason}
	case a.flaw.kind != sound:
		return fault{Schema, a.flaw.reason}
	case h.AnyCall:
		return fault{}
	}
	if err := h.Calls[aim].Check(a.arguments); err != nil {
		return fault{Values, fmt.Sprintf("%s: %v", a.Name, err)}
	}
	if a.Outcome == trial.Failed {
		return fault{Execution, fmt.Sprintf("%s: %s", a.Name, strings.TrimPrefix(a.Result, "Error: "))}
	}
	return fault{}
}

// replyFault is for what went wrong outside any one call.
func (h *hearing) replyFault(step trial.Step) fault {
	leftInText := holdsCall(step.Text) && (!h.guarded || len(step.Calls) == 0)
	unanswered := step.Text == "" || strings.HasPrefix(strings.TrimSpace(step.Text), "<think>") && !inlineThought.MatchString(step.Text)
	switch {
	case leftInText && len(h.Calls) == 0 && !h.AnyCall:
		return fault{ToolChoice, "it began a call where none was due"}
	case step.Cut && (len(step.Calls) > 0 || unanswered || leftInText || step.Unreadable != ""):
		return fault{Parsing, "the reply hit the token limit"}
	case leftInText, len(step.Calls) == 0 && h.imitatesCall(step.Text):
		return fault{Parsing, "the call is in the text, in a form that the server did not read"}
	case step.Unreadable != "":
		return fault{Parsing, step.Unreadable}
	case step.Crash != "":
		return fault{Execution, step.Crash}
	}
	return fault{}
}

// holdsCall reports whether a text opens a call in the form that the guard knows.
func holdsCall(text string) bool {
	_, calls, err := guard.Recover(inlineThought.ReplaceAllString(text, ""))
	return len(calls) > 0 || err != nil
}

// callMarker has the markers of most formats.
var callMarker = regexp.MustCompile(`(?i)[<\[][/|｜]?(tool.?calls?|function.?call|function=|python_tag|invoke name=|START_ACTION)`)

// imitatesCall reports whether a text has a call's marker, or a tool's name as a call would write it.
// That is weak evidence, so it only chooses the stage of a trial that has failed.
func (h *hearing) imitatesCall(text string) bool {
	text = inlineThought.ReplaceAllString(text, "")
	return callMarker.MatchString(text) || slices.ContainsFunc(h.Tools, func(t suite.Tool) bool {
		return strings.Contains(text, t.Name+"(") || strings.Contains(text, `"`+t.Name+`"`) && strings.Contains(text, "{")
	})
}
