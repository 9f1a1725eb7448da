package markdown

import (
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/util"

	"tcserve/internal/agent/terminal/printable"
)

const (
	bold   = "\x1b[1m"
	faint  = "\x1b[2m"
	italic = "\x1b[3m"
	cyan   = "\x1b[36m"
	reset  = "\x1b[m"
)

func paint(text, style string) string {
	if style == "" || text == "" {
		return text
	}
	return style + text + reset
}

// inline returns a node's children as one styled text.
func (r renderer) inline(parent ast.Node, style string) string {
	var out strings.Builder
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		switch node := node.(type) {
		case *ast.Text:
			out.WriteString(paint(r.text(node), style))
			if node.SoftLineBreak() || node.HardLineBreak() { // Models break lines where they mean to.
				out.WriteByte('\n')
			}
		case *ast.CodeSpan:
			out.WriteString(r.inline(node, style+cyan))
		case *ast.Emphasis:
			out.WriteString(r.inline(node, style+map[int]string{1: italic, 2: bold}[node.Level]))
		case *ast.Link:
			out.WriteString(r.link(node, node.Destination, style))
		case *ast.Image:
			out.WriteString(r.link(node, node.Destination, style))
		default:
			out.WriteString(r.inline(node, style))
		}
	}
	return out.String()
}

func (r renderer) link(label ast.Node, destination []byte, style string) string {
	return r.inline(label, style) + paint(" ("+string(destination)+")", faint)
}

var oneLine = strings.NewReplacer("\n", " ", "\t", " ")

// text is made printable again, because &#27; spells an escape.
func (r renderer) text(node *ast.Text) string {
	value := node.Value(r.source)
	if !node.IsRaw() {
		value = util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(value)))
	}
	return oneLine.Replace(printable.Prose(string(value)))
}

// wrap breaks styled text into lines, and carries a style over each break.
func wrap(text string, width int) []string {
	lines := strings.Split(ansi.Hardwrap(ansi.Wrap(text, width, ""), width, true), "\n")
	open := ""
	for i, line := range lines {
		line = open + line
		open = ""
		unclosed := line[strings.LastIndex(line, reset)+1:]
		for _, style := range []string{bold, faint, italic, cyan} {
			if strings.Contains(unclosed, style) {
				open += style
			}
		}
		if lines[i] = line; open != "" {
			lines[i] += reset
		}
	}
	return lines
}
