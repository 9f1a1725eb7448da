// Package markdown lays out Markdown as lines for a terminal.
//
// No line is wider than asked for, each ends with its styles off, and the only escape sequences in
// them are this package's own.
package markdown

import (
	"fmt"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/yuin/goldmark/ast"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"

	"tcserve/internal/agent/terminal/printable"
)

// minWidth is where deep nesting stops being indented.
const minWidth = 8

// Render returns the lines of a document, which may be unfinished.
func Render(source string, width int, styled bool) []string {
	r := renderer{source: []byte(strings.ReplaceAll(printable.Prose(source), "\t", "    "))}
	lines := r.children(reader().Parse(text.NewReader(r.source)), max(width, 2), true)
	if !styled {
		for i, line := range lines {
			lines[i] = ansi.Strip(line)
		}
	}
	return lines
}

type renderer struct{ source []byte }

func (r renderer) children(parent ast.Node, width int, spaced bool) (lines []string) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		if spaced && lines != nil {
			lines = append(lines, "")
		}
		lines = append(lines, r.block(node, width)...)
	}
	return lines
}

func (r renderer) block(node ast.Node, width int) []string {
	switch node := node.(type) {
	case *ast.Paragraph, *ast.TextBlock:
		return wrap(r.inline(node, ""), width)
	case *ast.Heading:
		return wrap(r.inline(node, bold), width)
	case *ast.ThematicBreak:
		return []string{paint(strings.Repeat("─", width), faint)}
	case *ast.Blockquote:
		return r.indented(node, width, paint("│", faint)+" ", paint("│", faint)+" ", true)
	case *ast.List:
		return r.list(node, width)
	case *tables.Table:
		return r.table(node, width)
	}
	verbatim := string(node.Lines().Value(r.source))
	if html, ok := node.(*ast.HTMLBlock); ok && html.HasClosure() {
		verbatim += string(html.ClosureLine.Value(r.source))
	}
	var lines []string
	for line := range strings.Lines(ansi.Hardwrap(verbatim, width, true)) {
		lines = append(lines, paint(strings.TrimSuffix(line, "\n"), cyan))
	}
	return lines
}

func (r renderer) indented(parent ast.Node, width int, first, others string, spaced bool) []string {
	if width-ansi.StringWidth(first) < minWidth {
		return r.children(parent, width, spaced)
	}
	lines := r.children(parent, width-ansi.StringWidth(first), spaced)
	if lines == nil {
		return []string{first}
	}
	for i := range lines {
		lines[i], first = first+lines[i], others
	}
	return lines
}

func (r renderer) list(list *ast.List, width int) (lines []string) {
	number := list.Start
	for item := list.FirstChild(); item != nil; item = item.NextSibling() {
		marker := "• "
		if list.IsOrdered() {
			marker = fmt.Sprint(number, ". ")
			number++
		}
		lines = append(lines, r.indented(item, width, marker, strings.Repeat(" ", ansi.StringWidth(marker)), false)...)
	}
	return lines
}

func (r renderer) table(table *tables.Table, width int) (lines []string) {
	var rows [][]string
	widths := make([]int, len(table.Alignments))
	style := bold
	for row := table.FirstChild(); row != nil; row, style = row.NextSibling(), "" {
		var cells []string
		for cell := row.FirstChild(); cell != nil && len(cells) < len(widths); cell = cell.NextSibling() {
			content := r.inline(cell, style)
			widths[len(cells)] = max(widths[len(cells)], ansi.StringWidth(content))
			cells = append(cells, content)
		}
		rows = append(rows, cells)
	}
	for _, cells := range rows {
		for i := range len(cells) - 1 {
			cells[i] += strings.Repeat(" ", widths[i]-ansi.StringWidth(cells[i]))
		}
		lines = append(lines, wrap(strings.Join(cells, " "+paint("│", faint)+" "), width)...)
	}
	return lines
}
