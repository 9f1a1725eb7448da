package grammar

import (
	"strconv"
	"unicode/utf8"
)

// extension reads one of our additions to GBNF, which docs/grammars.md lists.
func (p *gbnfReader) extension(name lexeme) Expr {
	switch name.text {
	case "@and", "@minus":
		return p.meet(name)
	case "@without":
		return Without(p.literals()...)
	case "@token":
		if spellings := p.literals(); len(spellings) == 1 {
			return Marker(spellings[0])
		}
		return p.fail(name, "@token takes one argument")
	case "@unordered":
		return p.unordered(name)
	case "@automaton":
		return p.automaton(name)
	}
	return p.fail(name, "unknown extension %.40s", name.text)
}

// arguments reads a list in parentheses, calling read for each item.
func (p *gbnfReader) arguments(read func()) {
	if p.expect("("); p.eat(")") {
		return
	}
	for more := true; more && p.fault == nil; more = p.eat(",") {
		read()
	}
	p.expect(")")
}

// label reads a name with a colon after it, if that comes next.
func (p *gbnfReader) label() string {
	if len(p.rest) < 2 || p.rest[1].text != ":" {
		return ""
	}
	defer p.next()
	return p.next().text
}

func (p *gbnfReader) meet(name lexeme) Expr {
	var operands []Expr
	switch p.arguments(func() { operands = append(operands, p.choice()) }); {
	case len(operands) != 2:
		return p.fail(name, "%s takes two arguments", name.text)
	case name.text == "@and":
		return p.budget.And(operands[0], operands[1])
	}
	return p.budget.Minus(operands[0], operands[1])
}

func (p *gbnfReader) literals() (texts []string) {
	p.arguments(func() {
		if l := p.next(); l.startsWith(`"`) {
			texts = append(texts, p.literal(l))
		} else {
			p.fail(l, "expected one quoted text")
		}
	})
	return texts
}

func (p *gbnfReader) unordered(name lexeme) Expr {
	set := Set{Max: Unbounded}
	if p.peek().startsWith("*+?{") {
		set.Min, set.Max = p.counts(name, p.next().text)
	}
	var extras, separators []Expr
	p.arguments(func() {
		switch start, label := p.peek(), p.label(); label {
		case "required", "optional":
			set.Members = append(set.Members, Member{p.choice(), label == "required"})
		case "extra":
			extras = append(extras, p.choice())
		case "separator":
			separators = append(separators, p.choice())
		default:
			p.fail(start, "expected required:, optional:, extra: or separator: before this")
		}
	})
	if set.Extra = Alt(extras...); separators != nil {
		set.Separator = Alt(separators...)
	}
	return Unordered(set)
}

// A tableState is a row of an automaton that is written out.
type tableState struct {
	accepts bool
	next    map[byte]int
}

// automaton reads states such as `accept: [0-4] 0 | [5-9] 1`, which are numbered from 0.
func (p *gbnfReader) automaton(name lexeme) Expr {
	var states []tableState
	last := 0 // The greatest state that a move leads to.
	p.arguments(func() {
		state := tableState{p.label() == "accept", map[byte]int{}}
		for more := !p.eat(`""`); more && p.fault == nil; more = p.eat("|") {
			last = max(last, p.move(state.next))
		}
		states = append(states, state)
	})
	switch {
	case len(states) == 0 || len(states) > maxStates:
		return p.fail(name, "@automaton takes from 1 to %d states", maxStates)
	case last >= len(states):
		return p.fail(name, "@automaton has no state %d", last)
	}
	return Automaton(tableDFA(states))
}

// move reads a class and the state that it leads to, which it returns.
func (p *gbnfReader) move(next map[byte]int) int {
	class, number := p.next(), p.next()
	if !class.startsWith("[") {
		p.fail(class, "expected a character class and the number of a state")
		return 0
	}
	target := p.number(number, number.text)
	for c := range p.class(class).n.first.All {
		if next[c] = target; c >= utf8.RuneSelf {
			p.fail(class, "an automaton takes only ASCII characters")
		}
	}
	return target
}

func tableDFA(states []tableState) DFA {
	alive := canAccept(states)
	var ascii []byte
	for c := range byte(utf8.RuneSelf) {
		ascii = append(ascii, c)
	}
	return DFA{
		Key:      "table " + strconv.FormatInt(serial.Add(1), 10),
		Alphabet: string(ascii),
		Accepts:  func(state int) bool { return states[state].accepts },
		Step: func(state int, c byte) (int, bool) {
			next, ok := states[state].next[c]
			return next, ok && alive[next]
		},
	}
}

// canAccept reports for each state whether an accepting one can be reached from it.
func canAccept(states []tableState) []bool {
	alive, sources := make([]bool, len(states)), make([][]int, len(states))
	var todo []int
	for i, state := range states {
		for _, target := range state.next {
			sources[target] = append(sources[target], i)
		}
		if state.accepts {
			todo = append(todo, i)
		}
	}
	for ; len(todo) > 0; todo = todo[1:] {
		if !alive[todo[0]] {
			alive[todo[0]], todo = true, append(todo, sources[todo[0]]...)
		}
	}
	return alive
}
