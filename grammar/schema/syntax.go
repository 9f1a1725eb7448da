package schema

import (
	"strings"
	"sync"

	"tcserve/grammar"
	"tcserve/grammar/schema/number"
	"tcserve/grammar/schema/pattern"
)

// A Syntax says how values are spelled. Declare one once and do not change it: it keeps the
// grammars that all schemas share, so that the matcher's caches serve them all.
type Syntax struct {
	Quotes            []string // The marks that may enclose a string. The same one closes it.
	Verbatim          bool     // There are no escapes: a string holds anything but its mark. Otherwise a mark is ' or ".
	ControlQuotes     bool     // The marks of verbatim strings are control tokens, not text.
	BareKeys          bool     // Keys have no quotes.
	True, False, Null []string
	RawTabs           bool // A string with no pattern may hold a tab that is not escaped.
	Compact           bool // There is no whitespace.

	once   sync.Once
	tokens *tokens
}

var (
	// JSON is the syntax of JSON.
	JSON = &Syntax{Quotes: []string{`"`}, True: []string{"true"}, False: []string{"false"}, Null: []string{"null"}}
	// Python is the syntax of Python's literals. It takes in JSON, which templates mix with them.
	Python = &Syntax{Quotes: []string{`'`, `"`}, RawTabs: true, True: []string{"True", "true"}, False: []string{"False", "false"}, Null: []string{"None", "null"}}
)

// The deepest indentation: ten levels of four spaces, or of tabs.
const maxSpaces, maxTabs = 40, 10

// tokens holds the grammars that depend on a syntax alone.
type tokens struct {
	quotings          []quoting
	bareKeys          bool
	atoms             map[atoms]grammar.Expr
	gap, comma, colon grammar.Expr
	anyString         grammar.Expr
	anyValue          grammar.Expr
}

func (s *Syntax) prepared() *tokens {
	s.once.Do(func() {
		t := &tokens{bareKeys: s.BareKeys, gap: grammar.Empty(), colon: grammar.Lit(":")}
		if !s.Compact {
			indent := grammar.Alt(grammar.Repeat(grammar.Lit(" "), 0, maxSpaces), grammar.Repeat(grammar.Lit("\t"), 1, maxTabs))
			t.gap = grammar.Named("gap", grammar.Opt(grammar.Alt(grammar.Lit(" "), grammar.Seq(grammar.Lit("\n"), indent))))
			t.colon = grammar.Seq(t.colon, grammar.Opt(grammar.Lit(" ")))
		}
		t.comma = grammar.Seq(grammar.Lit(","), t.gap)
		t.atoms = map[atoms]grammar.Expr{atomNull: literals(s.Null), atomTrue: literals(s.True), atomFalse: literals(s.False)}
		for _, mark := range s.Quotes {
			t.quotings = append(t.quotings, s.newQuoting(mark))
		}
		t.anyString = grammar.Named("string", t.sized(0, unlimited))
		t.anyValue = t.newAnyValue()
		s.tokens = t
	})
	return s.tokens
}

func literals(spellings []string) grammar.Expr { return pattern.Words(spellings).Spell(pattern.Raw) }

// A quoting is one way to write a string.
type quoting struct {
	mark      grammar.Expr
	plainMark string // The mark, if it is text that can be escaped.
	alphabet  *pattern.Alphabet
	char      grammar.Expr // One character in any of its spellings, not only the alphabet's.
	unmarked  grammar.Expr // For a verbatim string, any text without the mark.
}

func (s *Syntax) newQuoting(mark string) quoting {
	q := quoting{mark: grammar.Lit(mark), alphabet: pattern.Raw, char: grammar.AnyChar()}
	if s.ControlQuotes {
		q.mark = grammar.Marker(mark)
	}
	if s.Verbatim {
		q.unmarked = grammar.Without(mark)
		return q
	}
	if q.plainMark, q.alphabet = mark, pattern.DoubleQuoted; mark == "'" {
		q.alphabet = pattern.SingleQuoted
	}
	escaped := `\x00-\x1F`
	if s.RawTabs {
		escaped = `\x00-\x08\x0A-\x1F`
	}
	// Half a surrogate pair is not a character, so each escape of one is followed by the other.
	const hex = `[0-9A-Fa-f]`
	q.char = grammar.Named("char", pattern.Whole(`[^`+escaped+`\\`+mark+`]|\\([\\/bfnrt`+strings.Join(s.Quotes, "")+`]|u(`+
		`[0-9A-CEFa-cef]`+hex+`{3}|[Dd]([0-7]`+hex+`{2}|[89ABab]`+hex+`{2}\\u[Dd][C-Fc-f]`+hex+`{2})))`).Spell(pattern.Raw))
	return q
}

// quoted returns a string in each quoting.
func (t *tokens) quoted(content func(quoting) grammar.Expr) grammar.Expr {
	choices := make([]grammar.Expr, len(t.quotings))
	for i, q := range t.quotings {
		inside := content(q)
		if !q.unmarked.IsZero() {
			inside = grammar.And(inside, q.unmarked)
		}
		choices[i] = grammar.Seq(q.mark, inside, q.mark)
	}
	return grammar.Alt(choices...)
}

func (t *tokens) sized(least, most int) grammar.Expr {
	return t.quoted(func(q quoting) grammar.Expr { return grammar.Repeat(q.char, least, pattern.Bound(most)) })
}

func (t *tokens) string(l *pattern.Language) grammar.Expr {
	if l == pattern.Any {
		return t.anyString
	}
	if least, most, only := l.Lengths(); only {
		return t.sized(least, most)
	}
	return t.quoted(func(q quoting) grammar.Expr { return l.Spell(q.alphabet) })
}

var bareName = pattern.Whole(`[^\x00-\x20,:{}\[\]<>"']+`)

func (t *tokens) listedKey(name string) grammar.Expr {
	if t.bareKeys {
		return grammar.Lit(name)
	}
	if q := t.quotings[0]; len(t.quotings) == 1 && q.plainMark != "" { // One literal is cheapest to match.
		return grammar.Lit(q.plainMark + q.alphabet.Escape(name) + q.plainMark)
	}
	return t.quoted(func(q quoting) grammar.Expr { return grammar.Lit(q.alphabet.Escape(name)) })
}

func (t *tokens) unlistedKey(names *pattern.Language) grammar.Expr {
	if t.bareKeys {
		return pattern.And(names, bareName).Spell(pattern.Raw)
	}
	return t.string(names)
}

// enclosed returns brackets around what is inside, or around nothing if that is allowed.
func (t *tokens) enclosed(opener, closer string, inside grammar.Expr, mayBeEmpty bool) grammar.Expr {
	rest := grammar.Seq(inside, t.gap, grammar.Lit(closer))
	if mayBeEmpty {
		rest = grammar.Alt(grammar.Lit(closer), rest)
	}
	return grammar.Seq(grammar.Lit(opener), t.gap, rest)
}

func (t *tokens) separated(e grammar.Expr) grammar.Expr {
	return grammar.Seq(e, grammar.Star(grammar.Seq(t.comma, e)))
}

func (t *tokens) newAnyValue() grammar.Expr {
	value := grammar.NewRule("value")
	anyNumber, _ := number.Set{}.Expr(grammar.Unmetered()) // It has no divisor to fail on.
	value.Define(grammar.Alt(
		t.atoms[atomNull], t.atoms[atomTrue], t.atoms[atomFalse], anyNumber, t.anyString,
		t.enclosed("[", "]", t.separated(value.Ref()), true),
		t.enclosed("{", "}", t.separated(grammar.Seq(t.unlistedKey(pattern.Any), t.colon, value.Ref())), true),
	))
	return value.Ref()
}
