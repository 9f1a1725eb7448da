package parser

import (
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"tcserve/chat"
	"tcserve/grammar/schema"
)

// maxFreeGap bounds whitespace in markup that no grammar shaped.
const maxFreeGap = 128

var (
	undeclaredName = pattern{kind: run, chars: whitespace + `"'\<>[]{}(),:`, excluded: true, min: 1, max: maxUnlistedKey}
	undeclaredText = pattern{kind: run, chars: "\"\\\n", excluded: true, min: 1, max: maxUnlistedKey}
	anyValue, _    = schema.Compile(chat.NewObject(), schema.Options{})
	beforeJSONMark = regexp.MustCompile(`(?:^|")()[:,]`)
)

// Unconstrained returns the format for replies that no grammar shapes. Its calls may have any name
// and any arguments. They are held until the reply ends, and are text unless they parse.
func (f *Format) Unconstrained() *Format {
	free := *f
	free.unconstrained, free.undeclared = true, undeclaredName
	if f.quotedName {
		free.undeclared = undeclaredText
	}
	for _, p := range []*pattern{&free.open, &free.named, &free.tail, &free.next, &free.close} {
		*p = p.spacedFreely()
	}
	return &free
}

// spacedFreely returns the pattern with longer gaps, and with one before each of JSON's colons and commas.
func (p pattern) spacedFreely() pattern {
	if at := beforeJSONMark.FindStringSubmatchIndex(p.text); at != nil {
		mark := at[2]
		return seq(lit(p.text[:mark]), space.spacedFreely(), lit(p.text[mark:mark+1]), lit(p.text[mark+1:]).spacedFreely())
	}
	if p.kind == run && p.chars == whitespace {
		p.max = maxFreeGap
	}
	parts := make([]pattern, len(p.parts))
	for i, part := range p.parts {
		parts[i] = part.spacedFreely()
	}
	p.parts = parts
	return p
}

// holdCalls waits for the end of the reply. Then it delivers the calls and goes on with the answer,
// or else delivers all that is left as text.
func (p *Parser) holdCalls() step {
	if !p.ended {
		p.held.WriteString(p.next(len(p.text)))
		return nil
	}
	p.phase, p.text = Answering, p.held.String()+p.text
	p.held.Reset()

	trial := &Parser{input: input{text: p.text, ended: !p.cut}, spec: p.spec, format: p.format, head: p.head}
	trial.step = trial.firstCall()
	if events := trial.run(); trial.closed && haveObjects(events) {
		p.flush()
		p.events, p.text = append(p.events, events...), trial.text
		return p.skip(space, p.answer)
	}
	p.emit(chat.TextDelta, unmark(p.next(len(p.text))))
	return nil
}

// haveObjects reports whether the arguments of each call are a JSON object.
func haveObjects(events []chat.Event) bool {
	var reply chat.Reply
	for _, e := range events {
		reply.Add(e)
	}
	for _, c := range reply.Message().Calls {
		if value, err := chat.ParseJSON(c.Arguments); err != nil || value.Kind() != chat.Object {
			return false
		}
	}
	return true
}

// exactJSON reads arguments that are all there, and takes nothing but JSON.
func (p *Parser) exactJSON() step {
	decoder := jsontext.NewDecoder(strings.NewReader(p.text), jsontext.AllowDuplicateNames(true))
	value, err := decoder.ReadValue()
	if err != nil {
		return p.ignore
	}
	p.emitArguments(string(value))
	p.next(int(decoder.InputOffset()))
	return p.tail
}
