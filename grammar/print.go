package grammar

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Print writes e as GBNF. What plain GBNF cannot say briefly is written with extensions that start
// with @, which [Parse] reads back, except for an automaton of over 4,000 states.
func Print(e Expr) string {
	n, err := resolve(e.node())
	if err != nil {
		return "# " + err.Error() + "\n" + printNode(nothing)
	}
	return printNode(n)
}

// A printer writes rules. A node gets a rule of its own if it has a name, is used twice or lies deep.
type printer struct {
	strings.Builder
	uses   map[digest]int
	wanted map[digest]string // The names that nodes were given.
	names  map[digest]string // The names of rules, which differ from each other.
	taken  map[string]int
	queue  []*node
	rule   string // The name of the one being written.
}

func printNode(root *node) string {
	p := &printer{uses: map[digest]int{}, wanted: map[digest]string{}, taken: map[string]int{"root": 1}}
	p.names, p.queue = map[digest]string{root.id: "root"}, []*node{root}
	p.countUses(root)
	for ; len(p.queue) > 0; p.queue = p.queue[1:] {
		n := p.queue[0].bare()
		p.rule = p.names[n.id]
		p.WriteString(p.rule + " ::= ")
		if n.kind == kindCall {
			p.write(n.data.(*definition).body, inChoice, 0)
		} else {
			p.spell(n, inChoice, 0)
		}
		p.WriteByte('\n')
	}
	return p.String()
}

func (p *printer) countUses(root *node) {
	for todo := []*node{root}; len(todo) > 0; {
		n := todo[len(todo)-1]
		todo = todo[:len(todo)-1]
		switch n.kind {
		case kindNamed:
			p.wanted[n.id] = cmp.Or(p.wanted[n.id], n.text)
		case kindCall:
			p.wanted[n.id] = cmp.Or(p.wanted[n.id], n.data.(*definition).name)
		}
		if p.uses[n.id]++; p.uses[n.id] == 1 {
			todo = n.bare().appendChildren(todo)
		}
	}
}

// A place is where an expression is written, which decides whether it needs parentheses.
type place int

const (
	inChoice place = iota
	inSequence
	inRepeat
)

const maxPrintDepth = 16

func (p *printer) hasRule(n *node) bool {
	if _, wanted := p.wanted[n.id]; wanted || n.kind == kindCall {
		return true
	}
	brief := n.kind < kindSeq || n.kind >= kindMarker
	return p.uses[n.id] > 1 && (!brief || n.kind == kindClass && len(n.ranges()) > 4)
}

func (p *printer) write(n *node, where place, depth int) {
	if n = n.bare(); !p.hasRule(n) && depth < maxPrintDepth {
		p.spell(n, where, depth+1)
		return
	}
	if p.names[n.id] == "" {
		p.names[n.id] = p.freshName(cmp.Or(p.wanted[n.id], p.rule))
		p.queue = append(p.queue, n)
	}
	p.WriteString(p.names[n.id])
}

var (
	notInName = regexp.MustCompile(`[^a-zA-Z0-9]+`)
	numbering = regexp.MustCompile(`-\d+$`)
)

func (p *printer) freshName(wanted string) string {
	name := cmp.Or(strings.Trim(notInName.ReplaceAllString(fmt.Sprintf("%.60s", wanted), "-"), "-"), "rule")
	for stem := numbering.ReplaceAllString(name, ""); p.taken[name] > 0; {
		p.taken[stem]++
		name = stem + "-" + strconv.Itoa(p.taken[stem])
	}
	p.taken[name] = 1
	return name
}

func (p *printer) spell(n *node, where place, depth int) {
	if n.kind == kindAlt && where > inChoice || (n.kind == kindSeq || n.kind == kindRepeat) && where == inRepeat {
		p.WriteByte('(')
		defer p.WriteByte(')')
	}
	switch n.kind {
	case kindEmpty, kindLit:
		p.WriteString(quote(n.text))
	case kindClass:
		p.WriteString(spellClass(n.ranges()))
	case kindSeq:
		p.spellSequence(n, depth)
	case kindAlt:
		for i, item := range n.items {
			p.separate(i, " | ")
			p.write(item, inChoice, depth)
		}
	case kindRepeat:
		p.write(n.a, inRepeat, depth)
		p.WriteString(spellCounts(n.min, n.max))
	case kindMarker, kindTokens:
		p.WriteString(spellTerminal(n))
	case kindNothing:
		p.WriteString(`[^\x00-\U0010FFFF]`)
	default:
		p.spellExtension(n, depth)
	}
}

func (p *printer) separate(i int, separator string) {
	if i > 0 {
		p.WriteString(separator)
	}
}

func (p *printer) spellSequence(n *node, depth int) {
	for {
		p.write(n.a, inSequence, depth)
		p.WriteByte(' ')
		if n = n.b.bare(); n.kind != kindSeq || p.hasRule(n) {
			p.write(n, inSequence, depth)
			return
		}
	}
}

func (p *printer) spellExtension(n *node, depth int) {
	count := 0
	argument := func(label string, n *node) {
		p.separate(count, ", ")
		p.WriteString(label)
		p.write(n, inChoice, depth)
		count++
	}
	switch n.kind {
	case kindAnd, kindMinus:
		p.WriteString(map[kind]string{kindAnd: "@and(", kindMinus: "@minus("}[n.kind])
		argument("", n.a)
		argument("", n.b)
	case kindWithout:
		p.WriteString("@without(")
		for i, stop := range n.data.(*stopSet).stops {
			p.separate(i, ", ")
			p.WriteString(quote(stop))
		}
	case kindAutomaton:
		p.WriteString("@automaton(" + spellAutomaton(n))
	default:
		set := n.data.(*progress).set
		p.WriteString("@unordered" + spellCounts(max(set.min, 1), set.max) + "(")
		argument("separator: ", set.separator)
		for _, m := range set.members {
			argument(map[bool]string{true: "required: ", false: "optional: "}[m.required], m.node)
		}
		if set.extra != nothing {
			argument("extra: ", set.extra)
		}
	}
	p.WriteByte(')')
}

func spellAutomaton(n *node) string {
	states := chart(n, func(*node) bool { return true })
	if states == nil {
		return "\n  # Too many states to print: " + quote(n.data.(*DFA).Key) + "\n"
	}
	rows := make([]string, len(states))
	for i, state := range states {
		moves := make([]string, len(state.moves))
		for j, m := range state.moves {
			moves[j] = fmt.Sprint(spellClass(m.chars), " ", m.to)
		}
		rows[i] = map[bool]string{true: "\n  accept: ", false: "\n  "}[state.node.is(nullable)] + cmp.Or(strings.Join(moves, " | "), `""`)
	}
	return strings.Join(rows, ",")
}

func spellCounts(least, most int) string {
	switch {
	case least == 0 && most == 1:
		return "?"
	case least == 0 && most == Unbounded:
		return "*"
	case least == 1 && most == Unbounded:
		return "+"
	case least == most:
		return fmt.Sprintf("{%d}", least)
	case most == Unbounded:
		return fmt.Sprintf("{%d,}", least)
	}
	return fmt.Sprintf("{%d,%d}", least, most)
}

// plainMarker matches the spellings that GBNF can write as they are.
var plainMarker = regexp.MustCompile(`^<([^\[>\r][^>\r]*)?>$`)

func spellTerminal(n *node) string {
	text := n.text
	if n.kind == kindTokens {
		var items []string
		for _, r := range n.ranges() {
			items = append(items, strconv.Itoa(int(r.Lo)))
			if r.Hi > r.Lo {
				items[len(items)-1] += "-" + strconv.Itoa(int(r.Hi))
			}
		}
		text = "<[" + strings.Join(items, ",") + "]>"
	} else if !plainMarker.MatchString(text) {
		return "@token(" + quote(text) + ")"
	}
	if n.negated() {
		return "!" + text
	}
	return text
}

func quote(text string) string {
	quoted := []byte{'"'}
	for _, c := range text {
		quoted = append(quoted, spellChar(c, `"\`)...)
	}
	return string(quoted) + `"`
}

func spellClass(ranges []Range) string {
	text := []byte{'['}
	if slices.Equal(ranges, scalars) {
		return "."
	} else if ranges[len(ranges)-1].Hi == unicode.MaxRune {
		text, ranges = append(text, '^'), OtherChars(ranges)
	}
	for _, r := range ranges {
		text = append(text, spellChar(r.Lo, `[]\^-`)...)
		if r.Hi > r.Lo+1 {
			text = append(text, '-')
		}
		if r.Hi > r.Lo {
			text = append(text, spellChar(r.Hi, `[]\^-`)...)
		}
	}
	return string(text) + "]"
}

// spellChar escapes c if it is special where it stands, or cannot be seen.
func spellChar(c rune, special string) string {
	i := strings.IndexRune("\t\n\r\\\"[]", c)
	switch {
	case unicode.IsPrint(c) && !strings.ContainsRune(special, c):
		return string(c)
	case i >= 0:
		return `\` + `tnr\"[]`[i:i+1]
	case c <= 0xFF:
		return fmt.Sprintf(`\x%02X`, c)
	case c <= 0xFFFF:
		return fmt.Sprintf(`\u%04X`, c)
	}
	return fmt.Sprintf(`\U%08X`, c)
}
