package turn

import (
	"time"

	"tcserve/chat"
	"tcserve/grammar/lark"
	"tcserve/grammar/schema"
	"tcserve/parser"
)

// schemaCacheBytes bounds the JSON text of the schemas kept compiled. Agents send the same tools
// with every request: usually 20 to 100 KB of them, and a megabyte for 500.
const schemaCacheBytes = 2 << 20

// A short schema can compile to megabytes, but not quickly. So one that is slow counts in the cache
// as a byte for each timePerByte, which is three times what an ordinary byte takes.
const timePerByte = 2 * time.Microsecond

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
	tool *parser.Tool // Nil for an answer's schema.
}

// compileOnce returns what is kept under key, or else compiles it. Other requests go on meanwhile.
func (p *Planner) compileOnce(key schemaKey, compile func() (compiled, error)) (compiled, error) {
	if s, found := p.schemas.find(key); found {
		return s, nil
	}
	start := time.Now()
	s, err := compile()
	if err == nil {
		intricacy := min(int(time.Since(start)/timePerByte), schemaCacheBytes/4)
		p.schemas.keep(key, s, max(intricacy, len(key.text)+len(key.name)+len(key.input.Source)))
	}
	return s, err
}

func (p *Planner) compileTool(tool chat.Tool, protocol *parser.Protocol, field string) (compiled, error) {
	key := schemaKey{text: tool.Parameters.String(), strict: tool.Strict, name: tool.Name, protocol: protocol}
	if tool.Input != nil {
		key.input = *tool.Input
	}
	return p.compileOnce(key, func() (c compiled, err error) {
		options := schema.Options{Strict: tool.Strict, Arguments: true}
		if tool.Input != nil {
			if options.Strings, _, err = lark.Compile(*tool.Input); err != nil {
				return c, chat.Invalidf(field+".format", "the grammar of tool %q: %v", tool.Name, err)
			}
		}
		if c.Schema, err = compileSchema(tool.Parameters, options); err != nil {
			return c, chat.Invalidf(field+".function.parameters", "the schema of tool %q: %v", tool.Name, err)
		}
		c.tool = protocol.Tool(tool.Name, c.Schema)
		return c, nil
	})
}

var anyObject = chat.MustParseJSON(`{"type": "object", "additionalProperties": true}`)

// compileSchema fails only on a strict schema. Any other gives way to one that takes any object.
func compileSchema(doc chat.JSON, o schema.Options) (*schema.Schema, error) {
	s, err := schema.Compile(doc, o)
	if err != nil && !o.Strict {
		return schema.Compile(anyObject, o)
	}
	return s, err
}

// compileAnswerSchema keeps the value constraints of a sound schema even without strict, as other
// servers do: a program reads the answer, and cannot tell the model to try again as a tool can.
func compileAnswerSchema(answer chat.Answer) (*schema.Schema, error) {
	s, err := schema.Compile(answer.Schema, schema.Options{Strict: true})
	if err != nil && !answer.Strict {
		return compileSchema(answer.Schema, schema.Options{})
	}
	return s, err
}
