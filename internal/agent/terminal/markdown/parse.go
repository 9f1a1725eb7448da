package markdown

import (
	"strings"
	"sync"
	"unicode"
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
		parser.WithParagraphTransformers(util.Prioritized(wholeTables{extension.NewTableParagraphTransformer()}, 1)),
		parser.WithASTTransformers(util.Prioritized(extension.NewTableASTTransformer(), 1)),
	)
})

// stars is emphasis that opens only with * at the start of a word, so 2*3*4, src/*.go and __init__.py stay whole.
// Unlike CommonMark's, it closes between punctuation and a Korean particle, as in **"a"**은.
type stars struct{ parser.InlineParser }

func (stars) Trigger() []byte { return []byte{'*'} }

func (s stars) Parse(parent ast.Node, block text.Reader, state parser.Context) ast.Node {
	before := block.PrecendingCharacter()
	node := s.InlineParser.Parse(parent, block, state)
	if delimiter, ok := node.(*parser.Delimiter); ok {
		after, _ := block.PeekLine()
		next, _ := utf8.DecodeRune(after)
		startsWord := strings.ContainsRune(" \n([|>\"'", before)
		delimiter.CanOpen = delimiter.CanOpen && (startsWord || before >= utf8.RuneSelf)
		delimiter.CanClose = delimiter.CanClose || !unicode.IsSpace(before) && next >= utf8.RuneSelf && unicode.IsLetter(next)
	}
	return node
}

// wholeTables leaves a table as text if a row has more cells than its head, as `ls | wc` makes it,
// since those cells would be dropped.
type wholeTables struct{ parser.ParagraphTransformer }

func (w wholeTables) Transform(node *ast.Paragraph, source text.Reader, state parser.Context) {
	columns := 0
	for line := range strings.Lines(string(node.Lines().Value(source.Source()))) {
		line = strings.Trim(strings.ReplaceAll(line, `\|`, "x"), "| \n")
		switch cells := strings.Count(line, "|") + 1; {
		case columns == 0 && line != "" && strings.Trim(line, "|-: ") == "":
			columns = cells
		case columns > 0 && cells > columns:
			return
		}
	}
	w.ParagraphTransformer.Transform(node, source, state)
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
