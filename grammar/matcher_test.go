package grammar_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	g "tcserve/grammar"
	"tcserve/grammar/grammartest"
	"tcserve/vocab"
)

func newMatcher(t testing.TB, engine *g.Engine, e g.Expr) *g.Matcher {
	t.Helper()
	m, err := engine.NewMatcher(e)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// tagged has a token of every kind.
var tagged = grammartest.Vocab("ab", "abc", "<t>", "<|c|>", "<br", "a\xc3")

func TestMasks(t *testing.T) {
	engine := g.NewEngine(tagged)
	for _, c := range []struct{ gbnf, prefix, want string }{
		{`root ::= "abc"`, "", "a ab abc"},
		{`root ::= "a" "b"?`, "a", "b <|end|>"},
		{`root ::= "aé"`, "", "a a\xc3"},
		{`root ::= "aé"`, "a\xc3", "\xa9"},
		{`root ::= [\uD7FF-\uE000]`, "\xed", "\x9f"},
		{`root ::= "<t>"`, "", "< <t>"},
		{`root ::= <t>`, "", "<t>"},
		{`root ::= "<|c|>"`, "", "<"},
		{`root ::= <|c|> | "x"`, "", "x <|c|>"},
		{`root ::= <[97-98,256-257]>`, "", "a b ab"},
		{`root ::= !<[0-258]>`, "", "<t> <|c|> <br a\xc3"},
		// None of the refused tokens could be finished.
		{`root ::= "a" loop | "b"` + "\n" + `loop ::= "x" loop`, "", "b"},
		{`root ::= @and("a" "bb"* | "c"+, .{4})`, "", "c"},
		{`root ::= @and([a-c]* "xyz", .{0,5})`, "a", "a b c x"},
		{`root ::= @and("a" "xx"+ | "b" "x"+, .{1000})`, "", "b"},
		{`root ::= @and("a" .* "\n" | "b" .*, [^\n]{0,524288})`, "", "b"},
		{`root ::= @minus([ab]{2}, "aa" | "ab" | "bb")`, "", "b"},
		{`root ::= @and(@without("à", "á"), [aàá])`, "", "a"},
		{`root ::= @unordered{0,2}(required: "x", required: "y", optional: "z", extra: "e")`, "", "x y"},
		{`root ::= @unordered{0,2}(separator: ",", optional: "x", optional: "y", optional: "z")`, "x,z", "<|end|>"},
		{`root ::= @unordered{2,}(separator: ",", optional: "x", optional: "y")`, "x", ","},
		{`root ::= @unordered(separator: ",", optional: "x", optional: "y")`, "y,x", "<|end|>"},
	} {
		m := newMatcher(t, engine, mustParse(t, c.gbnf))
		var got []string
		if feed(m, c.prefix) {
			for token := range m.Mask().All {
				got = append(got, tagged.Piece(token))
			}
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s after %q: got %q, want %q", c.gbnf, c.prefix, got, c.want)
		}
		checkMasksAlongWalk(t, rand.New(rand.NewPCG(0, 0)), m, tagged, 3)
	}
}

func TestNewMatcherErrors(t *testing.T) {
	left := g.NewRule("sum")
	left.Define(g.Alt(g.Seq(left.Ref(), g.Lit("+")), g.Lit("1")))
	for want, e := range map[string]g.Expr{
		"matches no text":            g.And(g.Lit("a"), g.Lit("b")),
		"rule sum is left-recursive": left.Ref(),
		"rule x is not defined":      g.Opt(g.NewRule("x").Ref()),
		"<gone> names no token":      g.Seq(g.Lit("a"), g.Marker("<gone>")),
		"<|end|> names no token":     g.Marker("<|end|>"),
		"holds recursion, a token":   g.Alt(g.Lit("a"), g.Minus(g.AnyChar(), g.Marker("<t>"))),
		"negative count":             g.Star(g.Repeat(g.Lit("a"), -1, 2)),
		"not ASCII":                  g.Automaton(g.DFA{Alphabet: "é"}),
	} {
		if _, err := g.NewEngine(tagged).NewMatcher(e); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestForced(t *testing.T) {
	engine := g.NewEngine(tagged)
	for gbnf, want := range map[string]string{
		`root ::= "user" ("Id" | "Name")`:   "user",
		`root ::= "ab" "c"?`:                "ab",
		`root ::= "a" (<t> | "b")`:          "a",
		`root ::= "a" [àá]`:                 "a\xc3",
		`root ::= @minus([ab] "c", "ac")`:   "bc",
		`root ::= "a"{1000000}`:             as(1024),
		`root ::= @without("x") "x" "rest"`: "",
	} {
		if got := newMatcher(t, engine, mustParse(t, gbnf)).Forced(); got != want {
			t.Errorf("%s: got %.40q, want %.40q", gbnf, got, want)
		}
	}
}

func TestRefusalAndClonesLeaveTheMatcherAlone(t *testing.T) {
	m := newMatcher(t, g.NewEngine(tagged), g.Lit("abd"))
	clone := m.Clone()
	if !feed(clone, "abd") || m.Accept(grammartest.End+2) || m.Accept(-1) || m.Accept(1<<20) || m.Forced() != "abd" {
		t.Errorf("the matcher moved: %q is left", m.Forced())
	}
	if !clone.Accept(grammartest.End) || clone.Allows('a') {
		t.Error("the clone did not end")
	}
}

func TestExhaustedBudgetAllowsNothing(t *testing.T) {
	// Once the x is read, nothing short of 2^40 states shows that the rest is empty.
	hard := mustParse(t, `root ::= @minus("y" | "x" [ab]* "a" [ab]{40}, "x" [ab]* "a" [ab]{39} .)?`)
	m := newMatcher(t, g.NewEngine(tagged), hard)
	clone := m.Clone()
	if m.Allows('x') || m.Err() == nil || m.Allows('y') || len(slices.Collect(m.Mask().All)) > 0 {
		t.Errorf("the matcher goes on; error %v", m.Err())
	}
	if !clone.Accept('y') || clone.Err() != nil {
		t.Errorf("the clone failed too: %v", clone.Err())
	}
}

// reply is like the server's grammar: free text and calls, with many tools and properties.
func reply(tools, properties int) g.Expr {
	text := g.Seq(g.Lit(`"`), g.Repeat(g.NotClass(g.Range{Lo: '"', Hi: '"'}), 0, 524288), g.Lit(`"`))
	var calls []g.Expr
	for i := range tools {
		set := g.Set{Separator: g.Lit(","), Max: g.Unbounded}
		for j := range properties {
			set.Members = append(set.Members, g.Member{Expr: g.Seq(g.Lit(fmt.Sprintf("p%d=", j)), text), Required: j == i%properties})
		}
		calls = append(calls, g.Seq(g.Lit(fmt.Sprintf("t%d(", i)), g.Unordered(set), g.Lit(")")))
	}
	prose := g.Without("<t>")
	return g.Seq(prose, g.Star(g.Seq(g.Lit("<t>"), g.Alt(calls...), prose)))
}

func TestLargeGrammarsAndLongTexts(t *testing.T) {
	m := newMatcher(t, g.NewEngine(tagged), reply(300, 150))
	var members []string
	for _, j := range rand.New(rand.NewPCG(0, 0)).Perm(150) {
		members = append(members, fmt.Sprintf(`p%d="x"`, j))
	}
	if !feed(m, "Well <t<t>t299("+strings.Join(members, ",")) || m.Forced() != ")" {
		t.Errorf("after all the members, %q is forced; error %v", m.Forced(), m.Err())
	}
	if !feed(m, `)<t>t0(p0="`+as(524288)) || m.Forced() != `"` {
		t.Errorf("at the longest length, %q is forced; error %v", m.Forced(), m.Err())
	}
}

func TestALowerCountInAMeetCostsWhatASmallOneDoes(t *testing.T) {
	for _, least := range []int{20, 1 << 20} {
		budget := g.Budget{Limit: 2000}
		e := budget.And(g.Seq(g.Repeat(g.AnyChar(), least, 2*least), g.Lit(".")), g.Without("</p>"))
		if m := newMatcher(t, g.NewEngine(tagged), e); !feed(m, "a</p") || feed(m, ">") || m.Err() != nil {
			t.Errorf("at least %d: error %v", least, m.Err())
		}
	}
}

func TestAmbiguityDoesNotMultiply(t *testing.T) {
	// Each level doubles the stacks of a parser that does not share them.
	e := mustParse(t, `root ::= "[" root "]" | "[" root ")" | "[" root ","? "]" | "x"`)
	if !g.Matches(e, strings.Repeat("[", 500)+"x"+strings.Repeat("]),]", 166)+"))") {
		t.Error("no match")
	}
}

func TestTokensAllocateNothing(t *testing.T) {
	for name, prefix := range map[string]string{"prose": "", "a counted string": `<t>t0(p0="`} {
		m := newMatcher(t, g.NewEngine(tagged), reply(2, 2))
		feed(m, prefix)
		if allocations := testing.AllocsPerRun(1000, func() { _ = m.Mask().Has('a') && m.Accept(grammartest.End+1) }); allocations > 0 {
			t.Errorf("%s: %v allocations for each token", name, allocations)
		}
	}
}

func TestGrammarsShareSurveys(t *testing.T) {
	engine := g.NewEngine(wordyVocab())
	object := func(key string) *g.Matcher {
		return newMatcher(t, engine, mustParse(t, `root ::= "{" @minus([^:]*, "`+key+`") ":" [^;]{0,5000} ";`+key+`"`))
	}
	object("a").Warm(context.Background())
	m, warmed := object("bc"), engine.CacheSize()
	for _, text := range []string{"{", "b", "b:", "value"} {
		if !feed(m, text) || !m.Mask().Has('a') || engine.CacheSize() != warmed {
			t.Errorf("after %q the cache grew from %d to %d", text, warmed, engine.CacheSize())
		}
	}
}

// The relaxed survey of a key takes in what comes before it, here both with and without spaces.
func TestExcludedKeysAfterOptionalSpace(t *testing.T) {
	pieces := []string{`"id"`, `"ids"`, ` "id"`, ` "ids"`}
	for i := range 100 {
		pieces = append(pieces, fmt.Sprintf(` "%d`, i))
	}
	v := grammartest.Vocab(pieces...)
	m := newMatcher(t, g.NewEngine(v), mustParse(t, `root ::= " "* "\"" @minus([^"]*, "id") "\""`))
	checkMasksAlongWalk(t, rand.New(rand.NewPCG(0, 0)), m, v, 1)
}

func TestMatchersRunAtOnce(t *testing.T) {
	v, e := wordyVocab(), g.Seq(g.Lit("<t>"), reply(3, 3))
	first := newMatcher(t, g.NewEngine(v), e)
	var group sync.WaitGroup
	for seed := range uint64(4) {
		m := first.Clone()
		group.Go(func() {
			m.Warm(t.Context())
			walk := grammartest.Walk(rand.New(rand.NewPCG(seed, 0)), m, v, 200)
			if text := grammartest.Text(v, walk); walk[len(walk)-1] != grammartest.End || !g.Matches(e, text) {
				t.Errorf("the walk gave %q", text)
			}
		})
	}
	group.Wait()
}

func TestWalkFindsALongCloser(t *testing.T) {
	e := mustParse(t, `root ::= @unordered(required: "a=" value, required: "b=" value)`+"\n"+`value ::= @without("</parameter>") "</parameter>"`)
	for seed := range uint64(10) {
		walk := grammartest.Walk(rand.New(rand.NewPCG(seed, 0)), newMatcher(t, g.NewEngine(tagged), e), tagged, 200)
		if text := grammartest.Text(tagged, walk); !g.Matches(e, text) {
			t.Errorf("the walk gave %q", text)
		}
	}
}

func BenchmarkAcceptByte(b *testing.B) {
	prose := g.Without("<t>", "</parameter>")
	for name, e := range map[string]g.Expr{"prose": reply(300, 10), "counted": g.And(prose, g.Repeat(g.AnyChar(), 1, 1<<30))} {
		b.Run(name, func(b *testing.B) {
			m := newMatcher(b, g.NewEngine(tagged), e)
			for i := 0; b.Loop(); i++ {
				m.Accept(vocab.Token("Some text. "[i%11]))
			}
		})
	}
}

func BenchmarkNewMatcherOfKnownTools(b *testing.B) {
	engine, tools := g.NewEngine(tagged), reply(300, 150)
	for b.Loop() {
		newMatcher(b, engine, g.Seq(g.Without("</think>"), g.Lit("</think>"), tools))
	}
}
