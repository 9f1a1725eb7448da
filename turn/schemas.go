package turn

import (
	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/lark"
	"tcserve/grammar/schema"
	"tcserve/parser"
)

// schemaCacheBytes bounds the memory of the schemas kept compiled, since agents send the same tools
// with every request. It holds about a thousand tools of ten arguments.
const schemaCacheBytes = 96 << 20

type schemaKey struct {
	text   string
	strict bool

	// Of a tool.
	name     string
	input    chat.InputGrammar
	protocol *parser.Protocol
}

type compiled struct {
	*schema.Schema
	tool    *parser.Tool // Nil for an answer's schema.
	steps   int          // What compiling took.
	checked bool         // It is strict and its grammar is not exact, so a value is validated when finished.
}

// bytes estimates the memory that c holds. A tool's calls, in tags above all, take more than its schema.
func (c compiled) bytes() int {
	size := c.steps * grammar.StepBytes
	if c.tool != nil {
		size += 16<<10 + min(2*size, 8<<20) // Past that, the steps were time and not arguments.
	}
	return size
}

// newCompiled builds a validator now if one is needed, so that the decode loop never has to.
func newCompiled(s *schema.Schema, strict bool) (c compiled, err error) {
	if c = (compiled{Schema: s, steps: s.Cost()}); strict {
		c.checked, err = s.NeedsValidation()
	}
	return c, err
}

// compileOnce returns what is kept under key, or else compiles it. Other requests go on meanwhile.
func (p *Planner) compileOnce(key schemaKey, compile func() (compiled, error)) (compiled, error) {
	if s, found := p.schemas.find(key); found {
		return s, nil
	}
	s, err := compile()
	if err == nil {
		p.schemas.keep(key, s, len(key.text)+len(key.name)+len(key.input.Source)+s.bytes())
	}
	return s, err
}

func (p *Planner) compileTool(tool chat.Tool, protocol *parser.Protocol, field string) (compiled, error) {
	key := schemaKey{text: tool.Parameters.String(), strict: tool.Strict, name: tool.Name, protocol: protocol}
	if tool.Input != nil {
		key.input = *tool.Input
	}
	return p.compileOnce(key, func() (c compiled, err error) {
		options, inputSteps := schema.Options{Strict: tool.Strict, Arguments: true}, 0
		if tool.Input != nil {
			if options.Strings, inputSteps, err = lark.Compile(*tool.Input); err != nil {
				return c, chat.Invalidf(field+".format", "the grammar of tool %q: %v", tool.Name, err)
			}
		}
		if c, err = compileSchema(tool.Parameters, options); err != nil {
			return c, chat.Invalidf(field+".function.parameters", "the schema of tool %q: %v", tool.Name, err)
		}
		c.tool, c.steps = protocol.Tool(tool.Name, c.Schema), c.steps+inputSteps
		return c, nil
	})
}

var anyObject = chat.MustParseJSON(`{"type": "object", "additionalProperties": true}`)

// compileSchema fails only on a strict schema. Any other gives way to one that takes any object.
func compileSchema(doc chat.JSON, o schema.Options) (compiled, error) {
	s, err := schema.Compile(doc, o)
	if err != nil && !o.Strict {
		s, err = schema.Compile(anyObject, o)
	}
	if err != nil {
		return compiled{}, err
	}
	return newCompiled(s, o.Strict)
}

// compileAnswerSchema keeps the value constraints of a sound schema even without strict, as other
// servers do: a program reads the answer, and cannot tell the model to try again as a tool can.
func compileAnswerSchema(answer chat.Answer) (compiled, error) {
	s, err := schema.Compile(answer.Schema, schema.Options{Strict: true})
	switch {
	case err == nil:
		return newCompiled(s, answer.Strict)
	case answer.Strict:
		return compiled{}, err
	}
	return compileSchema(answer.Schema, schema.Options{})
}
