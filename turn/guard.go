package turn

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"unicode"

	"tcserve/chat"
	"tcserve/template"
)

// A guard keeps request text from becoming marker tokens.
//
// A template's output does not say where its bytes came from. So before rendering, the guard puts
// a flag wherever a request's string spells a marker or could complete one; afterwards it takes
// the flags out, and cuts each flagged marker in two for the tokenizer. A flag is a random number,
// which no request can guess and no filter escapes.
type guard struct {
	*dialect
	flag    string
	flagged int
	certain bool // Some string spells a whole marker.
}

// The last digit of a flag says which of its neighbours came from the request.
const (
	byteBefore = "0"
	byteAfter  = "1"
)

func newGuard(d *dialect) *guard {
	return &guard{dialect: d, flag: fmt.Sprintf("%020d", rand.Uint64())}
}

// A keeper says whether the marker at some place in a string may stay one token.
type keeper func(marker string, at int) bool

func keepNone(string, int) bool { return false }

// flagConversation returns a copy of c with flags in it.
func (g *guard) flagConversation(c template.Conversation) template.Conversation {
	c.Messages, c.Tools = slices.Clone(c.Messages), slices.Clone(c.Tools)
	for i := range c.Messages {
		g.flagMessage(&c.Messages[i], i == len(c.Messages)-1 && c.Unfinished())
	}
	for i := range c.Tools {
		t := &c.Tools[i]
		g.flagAll(&t.Name, &t.Description)
		t.Parameters = g.flagJSON(t.Parameters)
	}
	c.Variables = g.flagJSON(c.Variables)
	return c
}

func (g *guard) flagMessage(m *template.Message, unfinished bool) {
	keep := keepNone
	switch m.Role {
	case chat.System:
		keep = func(marker string, _ int) bool { return g.keepable[marker] }
	case chat.Assistant:
		lastClose := strings.LastIndex(m.Text, g.thought.close)
		keep = func(marker string, at int) bool {
			if g.thoughtTags[marker] && at > lastClose {
				return unfinished && at == 0 // Any other opener with no closer is a mention.
			}
			return g.keepable[marker] || g.thoughtTags[marker]
		}
	}
	m.Text = g.flagText(m.Text, keep, m.Role == chat.User)
	m.Reasoning = g.flagText(m.Reasoning, func(marker string, _ int) bool { return g.keepable[marker] && !g.thoughtTags[marker] }, false)
	g.flagAll(&m.Name, &m.CallID)
	m.Calls = slices.Clone(m.Calls)
	for i := range m.Calls {
		c := &m.Calls[i]
		g.flagAll(&c.ID, &c.Name, &c.Result)
		c.Arguments = g.flagJSON(c.Arguments)
	}
}

func (g *guard) flagPlain(text string) string { return g.flagText(text, keepNone, false) }

func (g *guard) flagAll(texts ...*string) {
	for _, text := range texts {
		*text = g.flagPlain(*text)
	}
}

// flagJSON flags keys and strings, and copies only what it changes.
func (g *guard) flagJSON(value chat.JSON) chat.JSON {
	if value.Kind() == chat.String {
		return chat.NewString(g.flagPlain(value.Text()))
	}
	start := g.flagged
	if items := flagEach(g, value.Items(), g.flagJSON); g.flagged > start {
		return chat.NewArray(items...)
	}
	members := flagEach(g, value.Members(), func(m chat.Member) chat.Member {
		return chat.Member{Key: g.flagPlain(m.Key), Value: g.flagJSON(m.Value)}
	})
	if g.flagged > start {
		return chat.NewObject(members...)
	}
	return value
}

// flagEach returns the flagged items, or nil if none needed a flag.
func flagEach[T any](g *guard, items []T, flag func(T) T) []T {
	var changed []T
	start := g.flagged
	for i, item := range items {
		if item = flag(item); g.flagged > start {
			if changed == nil {
				changed = slices.Clone(items)
			}
			changed[i] = item
		}
	}
	return changed
}

// flagText flags a string. A flag inside a marker also hides it from a template that would cut the
// text there. Templates trim text, so no flag goes outside it. They test how a user's text starts
// and ends, so with spareEdges a marker at either edge stays whole, and is flagged from its inner side.
func (g *guard) flagText(text string, keep keeper, spareEdges bool) string {
	end := len(strings.TrimRightFunc(text, isSpace))
	start := end - len(strings.TrimLeftFunc(text[:end], isSpace))
	var out strings.Builder
	done := 0
	put := func(at int, side string) {
		if at >= done {
			out.WriteString(text[done:at] + g.flag + side)
			done = at
			g.flagged++
		}
	}
	if n := g.markers.bracketed(text[start:end]); n > 0 {
		put(start+n, byteBefore)
	}
	for at, marker := range g.markers.all(text) {
		if keep(marker, at) {
			continue
		}
		g.certain = true
		switch opens, closes := at == start, at+len(marker) == end; {
		case spareEdges && opens && !closes:
			put(at+len(marker), byteBefore)
		case spareEdges && closes && !opens:
			put(at, byteAfter)
		default:
			put(at+seam(marker), byteBefore)
		}
	}
	if g.markers.endsOpen(text[start:end]) {
		put(end, byteBefore)
	}
	if out.Len() == 0 {
		return text
	}
	return out.String() + text[done:]
}

// isSpace reports whether Python's strip removes r.
func isSpace(r rune) bool { return unicode.IsSpace(r) || '\x1c' <= r && r <= '\x1f' }

// resolve takes the flags out of a rendered prompt, and cuts the markers that they touch.
func (g *guard) resolve(rendered string) prompt {
	var text strings.Builder
	var touched []int
	for {
		before, rest, found := strings.Cut(rendered, g.flag)
		text.WriteString(before)
		if !found || rest == "" {
			break
		}
		if at := text.Len(); rest[:1] == byteAfter {
			touched = append(touched, at)
		} else {
			touched = append(touched, at-1)
		}
		rendered = rest[1:]
	}
	p := prompt{text: text.String()}
	spelled := 0 // The end of the last marker that the request spelled.
	for at, marker := range g.markers.all(p.text) {
		for len(touched) > 0 && touched[0] < at {
			touched = touched[1:]
		}
		if len(touched) > 0 && touched[0] < at+len(marker) || at+len(marker) <= spelled {
			p.cuts, spelled = append(p.cuts, at+seam(marker)), max(spelled, at+len(marker))
		}
	}
	return p
}

// renderGuarded renders a conversation so that only the template's own markers become tokens.
func (d *dialect) renderGuarded(ctx context.Context, c template.Conversation, o template.Options) (prompt, error) {
	g := newGuard(d)
	if flagged := g.flagConversation(c); g.flagged > 0 {
		text, err := d.template.Render(ctx, flagged, o)
		// A string that only might have completed a marker, and did not, needs no flag.
		if p := g.resolve(text); err != nil || g.certain || len(p.cuts) > 0 {
			return p, err
		}
	}
	text, err := d.template.Render(ctx, c, o)
	return prompt{text: text}, err
}
