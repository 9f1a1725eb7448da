package parser

import "tcserve/grammar"

// Grammar returns the grammar of the whole reply.
func (s *Spec) Grammar() grammar.Expr {
	p, calls := s.Protocol, s.calls()
	answer := func(banned pattern) grammar.Expr {
		if s.mustCall() {
			return grammar.Seq(space.expr(), calls)
		}
		return grammar.Alt(grammar.Seq(space.expr(), calls), s.answer(calls, banned))
	}
	if s.Start == AfterThought || s.Start == InAnswer {
		return answer(p.thoughtOpen)
	}

	opener, _ := s.triggers()
	thought := grammar.Seq(
		grammar.Named("thought", textWithout(alt(p.thoughtClose, opener))),
		grammar.Alt(calls, grammar.Seq(p.thoughtClose.expr(), lineBreaks.expr(), answer(never))),
	)
	if s.Start == InThought {
		return thought
	}
	return grammar.Alt(grammar.Seq(seq(space, p.thoughtOpen).expr(), thought), answer(p.thoughtOpen))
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
	call := grammar.NewRule("call")
	more := grammar.Nothing()
	if !s.SingleCall {
		more = grammar.Seq(f.next.expr(), call.Ref())
	}
	rest := grammar.Named("after-call", grammar.Seq(f.tail.expr(), grammar.Alt(end.expr(), more)))
	named := f.named.expr()
	choices := make([]grammar.Expr, len(s.Tools))
	for i, t := range s.Tools {
		choices[i] = grammar.Seq(grammar.Lit(t.spelled), named, t.expr(rest))
	}
	call.Define(grammar.Alt(choices...))
	return grammar.Named("calls", grammar.Seq(f.open.expr(), call.Ref()))
}

// answer is text that does not start with banned, and the calls that may follow it.
func (s *Spec) answer(calls grammar.Expr, banned pattern) grammar.Expr {
	p := s.Protocol
	open, closer := p.answerOpen.expr(), p.answerClose.expr()
	first, noCalls := open, grammar.Nothing()
	if s.Start == InAnswer {
		first, banned = grammar.Empty(), never
	}
	if s.mayCall() {
		noCalls = seq(p.noCalls, space).expr()
	}
	if !s.Answer.IsZero() {
		return grammar.Seq(first, grammar.Opt(grammar.Seq(space.expr(), noCalls)), s.Answer, grammar.Opt(closer))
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
