package grammar

import (
	"cmp"
	"slices"
	"strconv"
	"unicode/utf8"
)

// extension reads one of our additions to GBNF, which docs/grammars.md lists.
func (p *gbnfReader) extension(at lexeme, syntax *extensionSyntax) Expr {
	arguments := syntax.Arguments
	switch name := syntax.Name; {
	case name == "@unordered":
		return p.unordered(at, syntax)
	case syntax.Counts != "":
		return p.fail(at, "%.40s takes no count", name)
	case name == "@and" && len(arguments) == 2:
		return p.budget.And(p.choice(arguments[0].Body), p.choice(arguments[1].Body))
	case name == "@minus" && len(arguments) == 2:
		return p.budget.Minus(p.choice(arguments[0].Body), p.choice(arguments[1].Body))
	case name == "@and" || name == "@minus":
		return p.fail(at, "%s takes two arguments", name)
	case name == "@without":
		return Without(p.literals(arguments)...)
	case name == "@token" && len(arguments) == 1:
		return Marker(p.literals(arguments)[0])
	case name == "@token":
		return p.fail(at, "@token takes one argument")
	case name == "@automaton":
		return p.automaton(at, arguments)
	}
	return p.fail(at, "unknown extension %.40s", syntax.Name)
}

func (p *gbnfReader) literals(arguments []*argumentSyntax) []string {
	texts := make([]string, len(arguments))
	for i, argument := range arguments {
		term := argument.Body[0]
		if len(argument.Body) > 1 || len(term.Repeats) > 0 || !term.lexeme().startsWith(`"`) {
			p.fail(term.lexeme(), "expected one quoted text")
			break
		}
		texts[i] = p.literal(term.lexeme())
	}
	return texts
}

func (p *gbnfReader) unordered(at lexeme, syntax *extensionSyntax) Expr {
	var set Set
	set.Min, set.Max = p.counts(at, cmp.Or(syntax.Counts, "*"))
	var extras, separators []Expr
	for _, argument := range syntax.Arguments {
		switch e := p.choice(argument.Body); argument.Label {
		case "required: ", "optional: ":
			set.Members = append(set.Members, Member{e, argument.Label == "required: "})
		case "extra: ":
			extras = append(extras, e)
		case "separator: ":
			separators = append(separators, e)
		default:
			return p.fail(argument.Body[0].lexeme(), "expected required:, optional:, extra: or separator: before this")
		}
	}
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
func (p *gbnfReader) automaton(at lexeme, arguments []*argumentSyntax) Expr {
	if len(arguments) == 0 || len(arguments) > maxStates {
		return p.fail(at, "@automaton takes from 1 to %d states", maxStates)
	}
	states := make([]tableState, len(arguments))
	for i, argument := range arguments {
		states[i] = tableState{argument.Label == "accept: ", p.tableRow(argument.Body, len(states))}
	}
	return Automaton(tableDFA(states))
}

// tableRow reads moves, each a class and a state, between bars. A state with none is written "".
func (p *gbnfReader) tableRow(terms []*termSyntax, states int) map[byte]int {
	next := map[byte]int{}
	for move := range slices.Chunk(terms, 3) {
		class := move[0].lexeme()
		if class.text == `""` {
			break
		}
		if len(move) < 2 || len(move) > 2 && !move[2].Bar || !class.startsWith("[") {
			p.fail(class, "expected a character class and the number of a state")
			break
		}
		target := p.number(move[1].lexeme(), move[1].Atom)
		for c := range p.class(class).n.first.All {
			if target >= states || c >= utf8.RuneSelf {
				p.fail(class, "expected ASCII characters and a state below %d", states)
				return nil
			}
			next[c] = target
		}
	}
	return next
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
