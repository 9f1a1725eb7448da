// Package tool says what a tool is, for those that provide tools and those that run them.
//
// A call has two stages. Preparing it changes nothing and yields the question that the user must
// answer, if any. Running it does exactly what that question showed.
package tool

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"tcserve/chat"
)

// A Tool is a function for the model.
type Tool struct {
	chat.Tool
	// ReadOnly tools change nothing, so their calls may run at once.
	ReadOnly bool
	// Lines marks output that has one item on each line. A program gets it as a list.
	Lines bool
	// Prepare is given arguments that fit the schema.
	Prepare func(arguments chat.JSON) (Action, error)
}

// An Action is a prepared call.
type Action struct {
	Approval Approval
	// Run should keep its text within room bytes. More is cut from the middle.
	Run func(ctx context.Context, room int) (Output, error)
}

// Output is what a call gives back. It may come with an error.
type Output struct {
	Text string
	// Note is about the text, such as how to get the rest. It is no part of a program's value.
	Note string
	// Empty says that the note tells no more than the lack of text does.
	Empty bool
	// Seen, if set, is called once the model or its program has had the text.
	Seen func()
}

// AddNote adds a sentence to the note.
func (o *Output) AddNote(sentence string) {
	o.Note, o.Empty = strings.TrimSpace(o.Note+" "+sentence), false
}

// A Risk is a reason to ask the user first.
type Risk string

// The risks, by their names in the --allow flag.
const (
	Write   Risk = "write"
	Shell   Risk = "shell"
	MCP     Risk = "mcp"
	Outside Risk = "outside"
	Secrets Risk = "secrets"
)

// An Approval is a question for the user. One without risks is not asked.
type Approval struct {
	Risks []Risk
	// Verb and Subject say what is to be done to what. An answer of "always" covers exactly that pair.
	Verb, Subject string
	// Diff is the change to a file.
	Diff string
}

// Head returns the longest start of text that is within n bytes and splits no character.
func Head(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for least := max(n-utf8.UTFMax+1, 0); n > least && !utf8.RuneStart(text[n]); {
		n--
	}
	return text[:n]
}

// Tail returns the longest end of text that is within n bytes and splits no character.
func Tail(text string, n int) string {
	if len(text) <= n {
		return text
	}
	for least := max(n-utf8.UTFMax+1, 0); n > least && !utf8.RuneStart(text[len(text)-n]); {
		n--
	}
	return text[len(text)-n:]
}

// Clip keeps the two ends of a text that is longer than room.
func Clip(text string, room int) string {
	c := Clipper{Room: room}
	_, _ = c.Write([]byte(text)) // It cannot fail.
	return c.String()
}

// A Clipper is a writer that keeps the two ends of what it is given, in bounded memory.
type Clipper struct {
	Room int

	head, tail []byte
	total      int
}

func (c *Clipper) Write(p []byte) (int, error) {
	c.total += len(p)
	n := min(len(p), c.Room-len(c.head))
	c.head = append(c.head, p[:n]...)
	if c.tail = append(c.tail, p[max(len(p)-c.Room, 0):]...); len(c.tail) > 2*c.Room {
		c.tail = append(c.tail[:0], c.tail[len(c.tail)-c.Room:]...)
	}
	return len(p), nil
}

// Clipped reports whether anything was left out.
func (c *Clipper) Clipped() bool { return c.total > c.Room }

// String is valid UTF-8. Unless Room is tiny, the mark of a cut fits in it too.
func (c *Clipper) String() string {
	text := string(c.head)
	if c.Clipped() {
		const markRoom = 48
		half := max(c.Room-markRoom, 0) / 2
		head, tail := Head(text, half), Tail(string(c.tail), half)
		text = fmt.Sprintf("%s\n[... %d bytes left out ...]\n%s", head, c.total-len(head)-len(tail), tail)
	}
	return strings.ToValidUTF8(text, "?")
}
