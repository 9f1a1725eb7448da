package grammar

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/alecthomas/participle/v2/lexer"
)

// extension reads one of our additions to GBNF, which docs/grammars.md lists.
func (p *gbnfReader) extension(pos lexer.Position, syntax *extensionSyntax) Expr {
	arguments := syntax.Arguments
	switch name := syntax.Name; {
	case name == "@unordered":
		return p.unordered(pos, syntax)
	case syntax.Counts != "":
		return p.fail(pos, "%.40s takes no count", name)
	case name == "@and" && len(arguments) == 2:
		return Expr{p.combine(kindAnd, p.choice(arguments[0].Body).node(), p.choice(arguments[1].Body).node())}
	case name == "@minus" && len(arguments) == 2:
		return Expr{p.combine(kindMinus, p.choice(arguments[0].Body).node(), p.choice(arguments[1].Body).node())}
	case name == "@and" || name == "@minus":
		return p.fail(pos, "%s takes two arguments", name)
	case name == "@without":
		return Without(p.literals(arguments)...)
	case name == "@token" && len(arguments) == 1:
		return Marker(p.literals(arguments)[0])
	case name == "@token":
		return p.fail(pos, "@token takes one argument")
	case name == "@automaton":
		return p.automatonTable(pos, arguments)
	}
	return p.fail(pos, "unknown extension %.40s", syntax.Name)
}

func (p *gbnfReader) literals(arguments []*argumentSyntax) []string {
	texts := make([]string, len(arguments))
	for i, argument := range arguments {
		term := argument.Body.Terms[0]
		if len(argument.Body.Terms) > 1 || len(term.Repeats) > 0 || !strings.HasPrefix(term.Atom, `"`) {
			p.fail(term.Pos, "expected one quoted text")
			break
		}
		texts[i] = p.literal(term.Pos, term.Atom)
	}
	return texts
}

func (p *gbnfReader) unordered(pos lexer.Position, syntax *extensionSyntax) Expr {
	var set Set
	set.Min, set.Max = p.counts(pos, syntax.Counts)
	for _, argument := range syntax.Arguments {
		switch e := p.choice(argument.Body); argument.Label {
		case "required: ", "optional: ":
			set.Members = append(set.Members, Member{e, argument.Label == "required: "})
		case "extra: ":
			set.Extra = Alt(set.Extra, e)
		case "separator: ":
			set.Separator = Alt(set.Separator, e)
		default:
			return p.fail(argument.Body.Terms[0].Pos, "expected required:, optional:, extra: or separator: before this")
		}
	}
	return Unordered(set)
}

// A tableState is a row of an automaton that is written out.
type tableState struct {
	accepts bool
	next    map[byte]int
}

// automatonTable reads states such as `accept: [0-4] 0 | [5-9] 1`, which are numbered from 0.
func (p *gbnfReader) automatonTable(pos lexer.Position, arguments []*argumentSyntax) Expr {
	if len(arguments) == 0 || len(arguments) > maxStates {
		return p.fail(pos, "@automaton takes from 1 to %d states", maxStates)
	}
	states := make([]tableState, len(arguments))
	for i, argument := range arguments {
		states[i] = tableState{argument.Label == "accept: ", p.tableRow(argument.Body.Terms, len(states))}
	}
	alive := canAccept(states)
	var ascii []byte
	for c := range byte(utf8.RuneSelf) {
		ascii = append(ascii, c)
	}
	return Automaton(DFA{
		Key:      "table " + strconv.FormatInt(serial.Add(1), 10),
		Alphabet: string(ascii),
		Accepts:  func(state int) bool { return states[state].accepts },
		Step: func(state int, c byte) (int, bool) {
			next, ok := states[state].next[c]
			return next, ok && alive[next]
		},
	})
}

func (p *gbnfReader) tableRow(terms []*termSyntax, states int) map[byte]int {
	next := map[byte]int{}
	for ; len(terms) > 0 && terms[0].Atom != `""`; terms = terms[min(3, len(terms)):] {
		if len(terms) < 2 || len(terms) > 2 && !terms[2].Bar || !strings.HasPrefix(terms[0].Atom, "[") {
			p.fail(terms[0].Pos, "expected a character class and the number of a state")
			break
		}
		target := p.number(terms[1].Pos, terms[1].Atom)
		for c := range p.class(terms[0].Pos, terms[0].Atom).n.first.All {
			if target >= states || c >= utf8.RuneSelf {
				p.fail(terms[0].Pos, "expected ASCII characters and a state below %d", states)
				return nil
			}
			next[c] = target
		}
	}
	return next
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
