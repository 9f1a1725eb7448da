package parser

import (
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/schema"
)

// A Format is one way of writing calls. Two calls in a reply are written as
//
//	open NAME named ARGUMENTS tail next NAME named ARGUMENTS tail close
type Format struct {
	names []string // Ours, then vLLM's.
	// hints are texts that together give away a template that prints no past calls.
	hints []string

	// marker is the start of open that commits an answer to a call. Without one, or where open
	// may leave it out, only a whole opener with a declared name does.
	marker string

	open, named, tail, next, close pattern

	follow     pattern // What shows that a name is whole, if named does not.
	quotedName bool    // The name is inside a JSON string.
	arguments  notation
	noCalls    *pattern // A way to say that no call is needed, after which the model must answer.

	unconstrained bool
	undeclared    pattern // Of an unconstrained format: a name that no tool has.
}

// A notation is a way of writing a call's arguments.
type notation interface {
	// bind returns the notation as a vocabulary spells it, inside a format that is already bound.
	bind(controls, *Format) notation
	compile(*schema.Schema) body
	endings() endings
	write(*strings.Builder, chat.JSON)
}

// endings are the ways to close unclosed arguments.
type endings struct {
	finish pattern
	// These have closing tags missing. The first needs another call to follow, and the second ends the turn.
	beforeCall, dropped pattern
}

// A body is one tool's arguments in a notation.
type body struct {
	// The arguments are either whole, or unclosed and followed by one of the format's endings.
	whole, unclosed grammar.Expr
	// read returns the step that starts to read them. The last step goes on to Parser.tail.
	read func(*Parser) step
}

// formats lists the families in the order in which detection tries them.
var formats = []*Format{
	hermes, qwenTags, seedTags, mistralArgs, mistralIDs, mistralList, llama, xlam, granite, commandR,
	deepSeekV3, deepSeekV31, deepSeekV32, glm, miniMax, kimi, harmony, gemma, lfm, pythonic, Prompted,
}

// Name returns the format's name.
func (f *Format) Name() string { return f.names[0] }

// IsNamed reports whether the format has a name. vLLM gives one name to all of Mistral's formats,
// so a detected format that has the name is a better choice than that of [Named].
func (f *Format) IsNamed(name string) bool { return slices.Contains(f.names, name) }

// Named returns the first format with one of our names, or one of vLLM's.
func Named(name string) (*Format, bool) {
	for _, f := range formats {
		if f.IsNamed(name) {
			return f, true
		}
	}
	return nil, false
}

// Names lists every name that [Named] knows.
func Names() []string {
	var names []string
	for _, f := range formats {
		names = append(names, f.names...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Write returns past calls as the model would have written them.
func (f *Format) Write(calls []chat.Call) string {
	var text strings.Builder
	before := f.open
	for i, call := range calls {
		text.WriteString(before.written(i) + f.spell(call.Name) + f.named.written(i))
		arguments, err := chat.ParseJSON(call.Arguments)
		if strings.TrimSpace(call.Arguments) == "" {
			arguments = chat.NewObject()
		} else if err != nil || arguments.Kind() != chat.Object {
			arguments = chat.NewObject(chat.Member{Key: "arguments", Value: chat.NewString(call.Arguments)})
		}
		f.arguments.write(&text, arguments)
		text.WriteString(f.tail.written(i))
		before = f.next
	}
	if len(calls) > 0 {
		text.WriteString(f.close.written(0))
	}
	return text.String()
}

// spell returns a tool's name as the format writes it.
func (f *Format) spell(name string) string {
	if f.quotedName {
		return escape(name)
	}
	return name
}

// escape returns text as the inside of a JSON string.
func escape(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // Invalid bytes are replaced.
	return string(quoted[1 : len(quoted)-1])
}
