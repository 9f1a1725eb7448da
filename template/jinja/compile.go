package jinja

import (
	"slices"
	"strconv"
	"strings"

	"github.com/nikolalohinski/gonja/v2/config"
	"github.com/nikolalohinski/gonja/v2/nodes"
	"github.com/nikolalohinski/gonja/v2/parser"
	"github.com/nikolalohinski/gonja/v2/tokens"
)

// A compiler turns tokens into closures in one pass. gonja's parser walks the document, and
// calls back with the arguments of each tag.
type compiler struct {
	doc    *parser.Parser
	args   *parser.Parser // what is left of the current tag
	tag    *tokens.Token  // the name of the tag whose body is being read
	at     int            // the offset that an error reports
	read   int            // how many tokens were read
	depth  int
	inLoop bool

	symbols  map[string]*symbol
	block    *block
	mentions []*mention

	// unknown holds filters and tests that do not exist. Jinja2 refuses them at load, unless
	// they stand under a condition, which may never hold.
	unknown []unknownName
}

type unknownName struct {
	at    int
	fault failure
}

// A tagNode carries a compiled tag through gonja's tree.
type tagNode struct {
	name *tokens.Token
	run  statement
}

func (n tagNode) Position() *tokens.Token { return n.name }
func (n tagNode) String() string          { return n.name.Val }

func (c *compiler) document(all []*tokens.Token) statement {
	c.doc = parser.NewParser("", tokens.NewStream(all), config.New(), nil, c)
	defer c.openBlock()()
	root, err := c.doc.Parse()
	if err != nil {
		panic(failure{err})
	}
	c.settleMentions()
	return sequenceOf(root.Nodes)
}

// Get implements [parser.ControlStructureGetter]. gonja calls it on reading a tag's name.
func (c *compiler) Get(string) (parser.ControlStructureParser, bool) {
	c.doc.Stream().Backup()
	name := c.doc.Next()
	return func(_, args *parser.Parser) (nodes.ControlStructure, error) {
		defer restore(&c.tag, name)()
		defer restore(&c.depth, c.depth)()
		c.args, c.at = args, name.Pos
		c.descend()
		run := c.statement(name.Val)
		c.endTag()
		return tagNode{name, run}, nil
	}, true
}

// restore sets a field, and returns the function that puts its old value back.
func restore[T any](field *T, to T) func() {
	old := *field
	*field = to
	return func() { *field = old }
}

func (c *compiler) descend() {
	if c.depth++; c.depth > maxNesting {
		panic(failf("the template nests more than %d levels deep", maxNesting))
	}
}

// body ends the current tag and compiles up to one of the named tags, which becomes current.
func (c *compiler) body(ends ...string) (run statement, end string) {
	c.endTag()
	wrapper, args, err := c.doc.WrapUntil(ends...)
	if err != nil {
		c.at = c.tag.Pos
		panic(failf("%q is never closed by %q", c.tag.Val, ends[len(ends)-1]))
	}
	c.args = args
	return sequenceOf(wrapper.Nodes), wrapper.EndTag
}

// scopedBody is body for a tag whose body has variables of its own.
func (c *compiler) scopedBody(ends ...string) (run statement, end string) {
	defer c.openBlock()()
	return c.body(ends...)
}

func (c *compiler) refuseUnknown(from int) {
	if len(c.unknown) > from {
		c.at = c.unknown[from].at
		panic(c.unknown[from].fault)
	}
}

func sequenceOf(list []nodes.Node) statement {
	var steps []statement
	for _, node := range list {
		switch node := node.(type) {
		case *nodes.ControlStructureBlock:
			steps = append(steps, node.ControlStructure.(tagNode).run)
		case *nodes.Data:
			if text := node.Data.Val; text != "" {
				steps = append(steps, func(r *render) flow { return r.write(text) })
			}
		}
	}
	return func(r *render) flow {
		r.spend(1 + len(steps))
		for _, step := range steps {
			if f := step(r); f != onward {
				return f
			}
		}
		return onward
	}
}

func (c *compiler) next() *tokens.Token {
	c.read++
	c.at = c.args.Current().Pos
	return c.args.Next()
}

// sees reports whether the next token is one of the given operators or keywords.
// A string literal never is, because it keeps its quotes.
func (c *compiler) sees(texts ...string) bool { return slices.Contains(texts, c.args.Current().Val) }

func (c *compiler) seesType(types ...tokens.Type) bool { return c.args.Current(types...) != nil }

// seesPair reports whether a name and then the given text come next.
func (c *compiler) seesPair(second string) bool {
	return c.seesType(tokens.Name) && c.args.Peek().Val == second
}

func (c *compiler) accept(text string) bool {
	found := c.sees(text)
	if found {
		c.next()
	}
	return found
}

func (c *compiler) expect(text string) {
	if !c.accept(text) {
		panic(c.expected(strconv.Quote(text)))
	}
}

func (c *compiler) name() string {
	if !c.seesType(tokens.Name) {
		panic(c.expected("a name"))
	}
	return c.next().Val
}

func (c *compiler) endTag() {
	if !c.seesType(endOfTag) {
		panic(c.expected("the end of the tag"))
	}
}

func (c *compiler) expected(what string) failure {
	found := c.args.Current()
	c.at = found.Pos
	if found.Type == endOfTag {
		return failf("expected %s, found the end of the tag", what)
	}
	return failf("expected %s, found %.40q", what, strings.TrimSpace(found.Val))
}

// commaList reads items up to a closing bracket. A trailing comma is allowed.
func (c *compiler) commaList(closer string, item func()) {
	for !c.accept(closer) {
		item()
		if !c.accept(",") {
			c.expect(closer)
			return
		}
	}
}
