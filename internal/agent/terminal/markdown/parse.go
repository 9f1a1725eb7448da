package markdown

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// reader leaves out link definitions, which would vanish from the screen and change lines already printed.
var reader = sync.OnceValue(func() parser.Parser {
	return parser.NewParser(
		parser.WithBlockParsers(parser.DefaultBlockParsers()...),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewLinkParser(), 2),
			util.Prioritized(stars{parser.NewEmphasisParser()}, 3),
		),
		parser.WithParagraphTransformers(util.Prioritized(extension.NewTableParagraphTransformer(), 1)),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 1)),
	)
})

// stars is emphasis that opens only with * at the start of a word, so 2*3*4, src/*.go and __init__.py stay whole.
type stars struct{ parser.InlineParser }

func (stars) Trigger() []byte { return []byte{'*'} }

func (s stars) Parse(parent ast.Node, block text.Reader, state parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	node := s.InlineParser.Parse(parent, block, state)
	if delimiter, ok := node.(*parser.Delimiter); ok && before < utf8.RuneSelf && !strings.ContainsRune(" \n([|>\"'", before) {
		delimiter.CanOpen = false
	}
	return node
}

// Split cuts a growing document before its last block. No later text can change how the finished part reads.
func Split(source string) (finished, open string) {
	wholeLines := source[:strings.LastIndexByte(source, '\n')+1]
	last := reader().Parse(text.NewReader([]byte(wholeLines))).LastChild()
	if last == nil || last.PreviousSibling() == nil {
		return "", source
	}
	at := strings.LastIndexByte(source[:max(last.Pos(), 0)], '\n') + 1
	return source[:at], source[at:]
}
