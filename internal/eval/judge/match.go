package judge

import (
	"slices"

	"tcserve/chat"
	"tcserve/internal/eval/suite"
	"tcserve/internal/eval/trial"
)

// An attempt is a call that the model wrote.
type attempt struct {
	trial.Call
	step      int
	arguments chat.JSON
	flaw      flaw
	// stands says that the call took effect, so it is either due or a mistake that cannot be made good.
	stands bool
}

func (a *attempt) identity() string { return a.Name + a.arguments.String() }

func (h *hearing) collect(s schemas) {
	// A call that succeeded in a step that did not may be made again, since a model retries whole replies.
	repeatable := map[string]bool{}
	for i, step := range h.Steps {
		first := len(h.attempts)
		for _, call := range step.Calls {
			a := &attempt{Call: call, step: i, stands: call.Outcome == trial.Done}
			if a.arguments, a.flaw = s.inspect(call); !a.stands || !repeatable[a.identity()] {
				h.attempts = append(h.attempts, a)
			}
		}
		if step.Slipped() || step.Crash != "" || slices.ContainsFunc(step.Calls, func(c trial.Call) bool { return c.Outcome == trial.Failed }) {
			for _, a := range h.attempts[first:] {
				repeatable[a.identity()] = repeatable[a.identity()] || a.stands
			}
		}
	}
	if h.BFCL && !h.guarded { // It takes the calls as written: all of them, or none if one cannot be read.
		readable := !slices.ContainsFunc(h.attempts, func(a *attempt) bool { return a.arguments.IsZero() })
		for _, a := range h.attempts {
			a.stands = readable
		}
	}
}

// match pairs expected calls with attempts, those that are due first.
func (h *hearing) match() {
	h.made = make([]*attempt, len(h.Calls))
	for _, optional := range []bool{false, true} {
		for i, expected := range h.Calls {
			if expected.Optional == optional {
				h.assign(i, map[*attempt]bool{})
			}
		}
	}
}

// assign finds an attempt for an expected call, and may take one from another call that can do without
// it. BFCL's rules take the first that is free, and never go back.
func (h *hearing) assign(i int, seen map[*attempt]bool) bool {
	for _, a := range h.attempts {
		if !a.stands || seen[a] || !h.meets(a, h.Calls[i]) {
			continue
		}
		seen[a] = true
		if other := slices.Index(h.made, a); other < 0 || !h.BFCL && h.assign(other, seen) {
			h.made[i] = a
			return true
		}
	}
	return false
}

func (h *hearing) meets(a *attempt, expected suite.Expected) bool {
	return a.Name == expected.Name && !a.arguments.IsZero() && (h.BFCL || a.flaw.kind == sound) && expected.Check(a.arguments) == nil
}
