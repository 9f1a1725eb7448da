package parser

import "tcserve/chat"

// calls reads the calls of a reply, or the way in which its format says that there are none.
func (p *Parser) calls() step {
	p.phase, p.committed = Calling, true
	noCalls := seq(space, p.spec.Protocol.noCalls)
	if _, o := p.take(&noCalls); o != hit {
		if p.format.unconstrained {
			return branch(o, nil, p.holdCalls)
		}
		return branch(o, nil, p.firstCall())
	}
	p.phase = Answering
	return p.skip(p.spec.afterNoCalls(), p.answer)
}

func (p *Parser) firstCall() step { return p.call(seq(space, p.format.open), p.ignore) }

// call returns the step that reads the markup before a call, and its head.
func (p *Parser) call(before pattern, otherwise step) step {
	opener := seq(before, p.head)
	return func() step {
		spelled, o := p.take(&opener)
		if o != hit {
			return branch(o, nil, otherwise)
		}
		t := p.spec.tool(spelled)
		p.announce(chat.Event{Kind: chat.CallStart, CallName: t.name})
		return t.read(p)
	}
}

// tail reads the markup after a call's arguments.
func (p *Parser) tail() step {
	_, o := p.take(&p.format.tail)
	return branch(o, p.endCall, p.ignore)
}

func (p *Parser) endCall() step {
	p.announce(chat.Event{Kind: chat.CallEnd})
	return p.call(p.format.next, p.closeCalls)
}

func (p *Parser) closeCalls() step {
	_, o := p.take(&p.format.close)
	p.closed = o == hit
	return branch(o, p.ignore, p.ignore)
}

// endLastCall ends a call whose own markup ran to the end of the turn.
func (p *Parser) endLastCall() step {
	p.announce(chat.Event{Kind: chat.CallEnd})
	p.closed = true
	return p.ignore
}

// ignore leaves unread what follows the last call, or a fault.
func (p *Parser) ignore() step { return nil }
