package parser

import "tcserve/grammar"

// Grammar returns the grammar of the whole reply.
func (s *Spec) Grammar() grammar.Expr {
	if s.Protocol.format.unconstrained {
		return anyText
	}
	return grammar.Alt(s.replies(s.answer))
}

// Branches returns parts of [Spec.Grammar] if the answer has a grammar of its own, which may admit
// markup and anything after it. Each is zero if the reply has no such choice to make.
//
// Thought must hold once the parser is [Thinking], and calls once it is [Parser.Committed].
// [Parser.RuleOutCalls] must come before a token that calls refuses.
func (s *Spec) Branches() (thought, calls grammar.Expr) {
	if s.Answer.IsZero() || s.mustCall() {
		return thought, calls
	}
	if s.Start == BeforeThought {
		thought, _ = s.replies(s.answer)
	}
	if s.mayCall() {
		calls = grammar.Alt(s.replies(func(grammar.Expr, pattern) grammar.Expr {
			return grammar.Seq(s.answerOpen(), space.expr(), s.noCalls(), s.boundAnswer())
		}))
	}
	return thought, calls
}

// replies returns those that have a thought, and those that have none.
func (s *Spec) replies(answer func(calls grammar.Expr, banned pattern) grammar.Expr) (thoughtful, direct grammar.Expr) {
	p, calls := s.Protocol, s.calls()
	rest := func(banned pattern) grammar.Expr {
		if s.mustCall() {
			return grammar.Seq(space.expr(), calls)
		}
		return grammar.Alt(grammar.Seq(space.expr(), calls), answer(calls, banned))
	}
	if s.Start == AfterThought || s.Start == InAnswer {
		return grammar.Nothing(), rest(p.thoughtOpen)
	}

	opener, _ := s.triggers()
	thought := grammar.Seq(
		grammar.Named("thought", textWithout(alt(p.thoughtClose, opener))),
		grammar.Alt(calls, grammar.Seq(p.thoughtClose.expr(), s.afterThought().expr(), rest(never))),
	)
	if s.Start == InThought {
		return thought, grammar.Nothing()
	}
	return grammar.Seq(seq(space, p.thoughtOpen).expr(), thought), rest(p.thoughtOpen)
}

// calls is the calls of a reply, and its end.
func (s *Spec) calls() grammar.Expr {
	if !s.mayCall() {
		return grammar.Nothing()
	}
	f := &s.Protocol.format
	end := seq(f.close, space)
	if s.Start == BeforeThought || s.Start == InThought {
		// A model that called from inside its thought may yet want to close it.
		end = seq(end, rarely(s.Protocol.thoughtClose))
	}
	more := grammar.Nothing()
	if !s.SingleCall {
		more = seq(f.tail, f.next).expr()
	}
	last := seq(f.tail, end).expr()
	whole, unclosed := s.bodies()
	endings := f.arguments.endings()

	// Whole and unclosed calls come in any order. This says so without recursion, which would keep
	// matchers from sharing work between requests, and without two ways to match one call's arguments.
	wholes := grammar.Seq(whole, grammar.Star(grammar.Seq(more, whole)))
	closeAndMore := grammar.Seq(alt(endings.finish, endings.beforeCall).expr(), more)
	mixed := grammar.Seq(
		unclosed, grammar.Star(grammar.Seq(closeAndMore, grammar.Opt(grammar.Seq(wholes, more)), unclosed)),
		grammar.Alt(grammar.Seq(grammar.Alt(endings.finish.expr(), grammar.Seq(closeAndMore, wholes)), last), endings.dropped.expr()),
	)
	all := grammar.Alt(grammar.Seq(wholes, grammar.Alt(last, grammar.Seq(more, mixed))), mixed)
	return grammar.Named("calls", grammar.Seq(f.open.expr(), all))
}

// bodies returns a call of any tool from its name on, with whole and with unclosed arguments.
func (s *Spec) bodies() (whole, unclosed grammar.Expr) {
	named := s.Protocol.format.named.expr()
	var wholes, uncloseds []grammar.Expr
	for _, t := range s.Tools {
		wholes = append(wholes, grammar.Seq(grammar.Lit(t.spelled), named, t.whole))
		uncloseds = append(uncloseds, grammar.Seq(grammar.Lit(t.spelled), named, t.unclosed))
	}
	return grammar.Named("call", grammar.Alt(wholes...)), grammar.Named("unclosed-call", grammar.Alt(uncloseds...))
}

// answer is text that does not start with banned, and the calls that may follow it.
func (s *Spec) answer(calls grammar.Expr, banned pattern) grammar.Expr {
	p := s.Protocol
	open, closer := p.answerOpen.expr(), p.answerClose.expr()
	first, noCalls := s.answerOpen(), s.noCalls()
	if !s.Answer.IsZero() {
		return grammar.Seq(first, grammar.Alt(s.padding().expr(), grammar.Seq(space.expr(), noCalls)), s.boundAnswer())
	}
	if s.Start == InAnswer {
		banned = never
	}

	_, trigger := s.triggers()
	prose := grammar.Named("prose", textWithout(alt(trigger, p.answerClose)))
	words := grammar.Minus(prose, grammar.Star(space.class()))
	return grammar.Seq(first, grammar.Alt(
		grammar.Seq(
			grammar.Minus(prose, grammar.Seq(seq(space, banned).inText(), anyText)),
			grammar.Star(grammar.Seq(closer, open, prose)),
			grammar.Opt(closer), grammar.Opt(calls),
		),
		// Saying that no call is needed is not yet an answer.
		grammar.Seq(space.expr(), noCalls, words),
		grammar.Seq(grammar.Minus(words, grammar.Seq(seq(space, banned).inText(), anyText)), noCalls),
	))
}

func (s *Spec) answerOpen() grammar.Expr {
	if s.Start == InAnswer {
		return grammar.Empty()
	}
	return s.Protocol.answerOpen.expr()
}

func (s *Spec) noCalls() grammar.Expr {
	if !s.mayCall() {
		return grammar.Nothing()
	}
	return seq(s.Protocol.noCalls, s.afterNoCalls()).expr()
}

// boundAnswer is an answer that has a grammar, and its end.
func (s *Spec) boundAnswer() grammar.Expr {
	return grammar.Seq(s.Answer, grammar.Opt(s.Protocol.answerClose.expr()))
}
