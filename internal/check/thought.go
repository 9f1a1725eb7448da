package check

import (
	"context"
	"strings"

	"tcserve/chat"
)

// thought asks for more thought than its budget allows.
func (s subject) thought(ctx context.Context) (Result, error) {
	// Markers come on top of the budget, and take many tokens where the vocabulary has to spell them.
	const budget, overrun = 32, 24
	if !s.model.Thinks {
		return Skipped.because("the model's template has no thinking")
	}
	request := plain(2*budget+overrun, user("How many prime numbers are there between 100 and 200?"))
	request.Thinking = chat.Thinking{Enabled: new(true), Budget: new(budget)}
	a, err := s.ask(ctx, request)
	if err != nil {
		return Result{}, err
	}
	switch m := a.Message(); {
	case a.Usage.Reasoning > budget+overrun:
		return Fail.because("the thought took %d tokens of a budget of %d", a.Usage.Reasoning, budget)
	case strings.TrimSpace(m.Reasoning) == "":
		return Weak.because("the model chose not to think")
	case strings.TrimSpace(m.Text) == "":
		return Weak.because("the thought was closed, but the model gave no answer")
	}
	return Pass.because("%d tokens of thought on a budget of %d, then an answer", a.Usage.Reasoning, budget)
}
