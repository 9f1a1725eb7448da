// Package check proves an installation by putting a few questions to its model.
//
// A check fails only on what the server promises for every model, or on what every trained model can
// do. What depends on the model's wits is at worst [Weak]. Together the checks read about 1,500 tokens
// and write at most 600, so that they take a few minutes on a large model.
package check

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"tcserve/chat"
)

// A Verdict is how a check came out.
type Verdict string

// The verdicts.
const (
	Pass    Verdict = "pass"
	Weak    Verdict = "weak"    // The server kept its promises, and the model did not do as it was asked.
	Skipped Verdict = "skipped" // The model lacks what is checked.
	Fail    Verdict = "FAIL"    // The installation or the model's file is broken.
)

// A Result is one check's verdict, and what it saw.
type Result struct {
	Name    string
	Verdict Verdict
	Detail  string
	Took    time.Duration
}

func (v Verdict) because(format string, args ...any) (Result, error) {
	return Result{Verdict: v, Detail: fmt.Sprintf(format, args...)}, nil
}

// patience turns a hang into a failure. It lets a check pass at one token in three seconds.
const patience = 15 * time.Minute

var checks = []struct {
	name string
	run  func(subject, context.Context) (Result, error)
}{
	{"backend", subject.backend},
	{"tool round trip", subject.roundTrip},
	{"closed thought", subject.thought},
	{"strict, parallel", subject.strictCalls},
	{"penalties", subject.penalties},
	{"cache restore", subject.restore},
}

// Run checks one of a backend's models, whose prompt cache must be empty. It stops when ctx ends.
func Run(ctx context.Context, backend chat.Runner, model chat.Model) iter.Seq[Result] {
	return func(yield func(Result) bool) {
		for _, c := range checks {
			began := time.Now()
			limited, cancel := context.WithTimeout(ctx, patience)
			result, err := c.run(subject{backend, model}, limited)
			if cancel(); err != nil {
				result = fromError(err)
			}
			result.Name, result.Took = c.name, time.Since(began)
			if ctx.Err() != nil || !yield(result) {
				return
			}
		}
	}
}

func fromError(err error) Result {
	if refusal, ok := errors.AsType[*chat.Error](err); ok && refusal.Kind == chat.Overflow {
		return Result{Verdict: Skipped, Detail: "the window is too small: " + err.Error()}
	}
	return Result{Verdict: Fail, Detail: err.Error()}
}
