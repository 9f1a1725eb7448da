package turn

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/parser"
	"tcserve/template"
	"tcserve/vocab"
)

// A Turn is a request that is ready to run. Its methods are safe for concurrent use.
type Turn struct {
	Prompt        []vocab.Token
	Boundaries    []Boundary // In ascending order.
	MaxTokens     int        // Of the reply; it fits the window.
	ThoughtBudget int        // It leaves room to answer within MaxTokens.

	request *chat.Request
	constraints
	spec    parser.Spec
	matcher Matcher // At the start of the reply; only ever cloned.
	// The same for [parser.Spec.Branches]; often zero.
	thought, calls Matcher
	encoder        *encoder

	dialect      *dialect
	conversation template.Conversation
	options      template.Options
	prompt
	rendered  int    // How much of the prompt's text the template wrote.
	continued string // The start of the answer, where the prompt ends with it.
}

// NewMatcher returns a matcher at the start of the reply.
func (t *Turn) NewMatcher() Matcher { return t.matcher.Clone() }

// Prepare makes a request ready to run. A refusal is a [*chat.Error]; any other error is that of
// ctx. The turn keeps the request, which must not change afterwards.
func (p *Planner) Prepare(ctx context.Context, r *chat.Request) (*Turn, error) {
	if err := p.checkTokens("logit_bias", slices.Sorted(maps.Keys(r.Sampling.LogitBias))); err != nil {
		return nil, err
	}
	// The prompt comes first, so that no schema is compiled for a request that overflows.
	t, err := p.plan(ctx, r, p.writePrompt, p.encodePrompt, p.constrain, p.startMatcher)
	if err != nil {
		return nil, err
	}
	if t.MaxTokens = p.config.Window - len(t.Prompt); r.MaxTokens > 0 {
		t.MaxTokens = min(t.MaxTokens, r.MaxTokens)
	}
	t.ThoughtBudget = leaveRoomToAnswer(t.ThoughtBudget, t.MaxTokens)
	t.Boundaries = t.findBoundaries(ctx)
	return t, nil
}

// Preview returns a request's prompt as text, and the grammar of its reply.
func (p *Planner) Preview(ctx context.Context, r *chat.Request) (string, grammar.Expr, error) {
	t, err := p.plan(ctx, r, p.writePrompt, p.constrain)
	if err != nil {
		return "", grammar.Expr{}, err
	}
	return t.text, t.spec.Grammar(), nil
}

// plan takes a new turn through some stages of its preparation.
func (p *Planner) plan(ctx context.Context, r *chat.Request, stages ...func(context.Context, *Turn) error) (*Turn, error) {
	t := &Turn{request: r, encoder: p.encoder, dialect: p.dialectFor(r)}
	for _, stage := range stages {
		if err := stage(ctx, t); err != nil || ctx.Err() != nil {
			return nil, cmp.Or(ctx.Err(), err)
		}
	}
	return t, nil
}

// rawProtocol takes a whole reply as text.
var rawProtocol = parser.NewProtocol(parser.Prompted, parser.Frame{}, nil)

func (p *Planner) writePrompt(ctx context.Context, t *Turn) (err error) {
	r := t.request
	if r.Raw != nil {
		t.text, t.spec = r.Raw.Text, parser.Spec{Protocol: rawProtocol, Start: parser.InAnswer}
		return nil
	}
	calls := t.dialect.own
	if r.PromptTools {
		calls = t.dialect.prompted
	}
	if t.spec.Protocol = calls.protocol; r.Unconstrained {
		t.spec.Protocol = calls.unconstrained
	}

	thinking := t.dialect.template.Wanted(r)
	if t.ThoughtBudget = thoughtBudget(r.Thinking.Budget, thinking, p.config.ReasoningBudget); t.ThoughtBudget == 0 {
		thinking.Enabled = new(false)
	}
	t.options = template.Options{Thinking: thinking, ThoughtOpener: t.dialect.thought.open, Scribe: calls.scribe, Now: time.Now()}
	if t.conversation, err = t.dialect.conversation(r); err != nil {
		return err
	}
	if t.prompt, err = t.dialect.renderGuarded(ctx, t.conversation, t.options); err != nil {
		return p.blameSize(r, err)
	}
	t.findStart()
	return nil
}

// findStart reads from the prompt where the reply starts, and rules out a thought that is unwanted.
func (t *Turn) findStart() {
	var unfinished string
	if t.rendered = len(t.text); t.conversation.Unfinished() {
		unfinished = t.conversation.Messages[len(t.conversation.Messages)-1].Text
	}
	t.spec.Start, t.continued = t.dialect.frame.Start(t.text, unfinished)
	if t.ThoughtBudget > 0 || t.spec.Start == parser.InAnswer {
		return
	}
	if t.spec.Start == parser.InThought {
		t.text += t.spec.NewParser().ThoughtCloser()
	}
	if t.spec.Start == parser.InThought || !t.request.Unconstrained { // Only a grammar keeps a thought from opening.
		t.spec.Start = parser.AfterThought
	}
}

// blameSize turns a failure to render into an overflow if the request could never have fitted:
// the template ran out of its budget, and clients answer an overflow by compacting.
func (p *Planner) blameSize(r *chat.Request, err error) error {
	const bytesPerToken, tokensPerMessage = 4, 3
	tokens := 0
	for _, m := range r.Messages {
		tokens += len(m.Text)/bytesPerToken + tokensPerMessage
	}
	if tokens > p.config.Window {
		return chat.NewOverflow(tokens, p.config.Window-1)
	}
	return err
}

func (p *Planner) encodePrompt(ctx context.Context, t *Turn) error {
	var count int
	if raw := t.request.Raw; raw != nil && len(raw.Tokens) > 0 {
		if err := p.checkTokens("prompt", raw.Tokens); err != nil {
			return err
		}
		t.Prompt, count = raw.Tokens, len(raw.Tokens)
	} else {
		t.Prompt, count = p.encoder.encode(ctx, t.prompt)
	}
	switch {
	case count >= p.config.Window: // The reply needs at least one token.
		return chat.NewOverflow(count, p.config.Window-1)
	case count == 0:
		return chat.Invalidf("prompt", "it is empty")
	default:
		return nil
	}
}

// checkTokens refuses ids that the vocabulary does not have.
func (p *Planner) checkTokens(field string, ids []int32) error {
	size := int32(p.config.Vocab.Len())
	if i := slices.IndexFunc(ids, func(id int32) bool { return id < 0 || id >= size }); i >= 0 {
		return chat.Invalidf(field, "there is no token %d: the model's ids run from 0 to %d", ids[i], size-1)
	}
	return nil
}

func (p *Planner) constrain(ctx context.Context, t *Turn) (err error) {
	r := t.request
	t.constraints, err = p.compileConstraints(ctx, r, t.spec.Protocol)
	if t.spec.Answer = t.answer; r.Raw == nil {
		t.spec.Tools, t.spec.Mode, t.spec.SingleCall = t.tools, r.ToolChoice.Mode, r.SingleCall
	}
	if t.continued != "" && !t.answer.IsZero() && t.spec.Mode != chat.ToolsRequired {
		t.spec.Mode = chat.ToolsNone // Calls come only in place of such an answer, and it has begun.
	}
	if r.Answer.Grammar != "" && p.grammars != nil {
		m, err := p.grammars.NewMatcher(t.answer) // An error comes again with the whole grammar.
		t.spec.AnswerBreaksLine = err == nil && p.accepts(Matcher{m}, "\n")
	}
	return err
}

func (p *Planner) startMatcher(ctx context.Context, t *Turn) (err error) {
	if t.request.Unconstrained {
		return nil
	}
	if t.matcher.grammar, err = p.grammars.NewMatcher(t.spec.Grammar()); err != nil {
		return chat.Invalidf(grammarField(t.request), "%v", err)
	}
	// A part of a sound grammar fails only by matching nothing.
	thought, calls := t.spec.Branches()
	t.thought.grammar, _ = p.grammars.NewMatcher(thought)
	if t.calls.grammar, err = p.grammars.NewMatcher(calls); err != nil && !calls.IsZero() {
		t.spec.Mode = chat.ToolsNone
		return p.startMatcher(ctx, t)
	}
	if t.answer.IsZero() || t.spec.Start != parser.InAnswer || t.spec.Mode == chat.ToolsRequired {
		return nil
	}
	// The answer's grammar covers the part that the client wrote, too.
	if !p.accepts(t.matcher, t.continued) {
		return chat.Invalidf(grammarField(t.request), "the last message cannot start an answer that follows it")
	}
	return nil
}

// accepts moves m past text, and reports whether all of it was allowed.
func (p *Planner) accepts(m Matcher, text string) bool {
	return !slices.ContainsFunc(p.encoder.encodeInside(text), func(t vocab.Token) bool { return !m.Accept(t) })
}
