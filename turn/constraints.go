package turn

import (
	"fmt"
	"slices"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/lark"
	"tcserve/grammar/schema"
	"tcserve/parser"
)

// constraints are what a request demands of its reply, compiled.
type constraints struct {
	tools  []*parser.Tool // Those that may be called.
	answer grammar.Expr   // Zero for free text.

	// The strict schemas whose grammars are not exact, and which are checked afterwards.
	checkedTools  map[string]*schema.Schema
	checkedAnswer *schema.Schema
}

func (p *Planner) compileConstraints(r *chat.Request, protocol *parser.Protocol) (constraints, error) {
	c := constraints{checkedTools: map[string]*schema.Schema{}}
	if field := needsGrammar(r); r.Unconstrained && field != "" {
		return c, chat.Invalidf(field, "cannot be honoured when constrained is false")
	}
	callable, err := callableTools(r)
	if err != nil {
		return c, err
	}
	for i, tool := range r.Tools {
		s, err := p.compileTool(tool, protocol, fmt.Sprintf("tools[%d]", i))
		if err != nil {
			return c, err
		}
		if callable[tool.Name] {
			c.tools = append(c.tools, s.tool)
		}
		if tool.Strict && len(s.Unenforced()) > 0 {
			c.checkedTools[tool.Name] = s.Schema
		}
	}
	err = p.compileAnswer(&c, r.Answer)
	return c, err
}

// needsGrammar names a field of the request that only constrained sampling can honour.
func needsGrammar(r *chat.Request) string {
	strict := slices.IndexFunc(r.Tools, func(t chat.Tool) bool { return t.Strict || t.Input != nil })
	switch {
	case r.Answer.Grammar != "" || !r.Answer.Schema.IsZero():
		return grammarField(r)
	case r.ToolChoice.Mode == chat.ToolsRequired || len(r.ToolChoice.Names) > 0:
		return "tool_choice"
	case strict >= 0:
		return fmt.Sprintf("tools[%d].function.strict", strict)
	case r.SingleCall:
		return "parallel_tool_calls"
	case r.Thinking.Budget != nil && *r.Thinking.Budget > 0:
		return "thinking_budget"
	default:
		return ""
	}
}

// callableTools checks the names of a request's tools, and says of each whether it may be called.
func callableTools(r *chat.Request) (map[string]bool, error) {
	callable := map[string]bool{}
	for i, tool := range r.Tools {
		field := fmt.Sprintf("tools[%d].function.name", i)
		if tool.Name == "" {
			return nil, chat.Invalidf(field, "must not be empty")
		}
		if _, repeated := callable[tool.Name]; repeated {
			return nil, chat.Invalidf(field, "%q is a duplicate: each tool needs a name of its own", tool.Name)
		}
		callable[tool.Name] = len(r.ToolChoice.Names) == 0
	}
	for _, name := range r.ToolChoice.Names {
		if _, declared := callable[name]; !declared {
			return nil, chat.Invalidf("tool_choice", "%q is not one of the tools", name)
		}
		callable[name] = true
	}
	if r.ToolChoice.Mode == chat.ToolsRequired && len(r.Tools) == 0 {
		return nil, chat.Invalidf("tool_choice", "a call is required, but there are no tools")
	}
	return callable, nil
}

func (p *Planner) compileTool(tool chat.Tool, protocol *parser.Protocol, field string) (compiled, error) {
	key := schemaKey{text: tool.Parameters.String(), strict: tool.Strict, name: tool.Name, protocol: protocol}
	if tool.Input != nil {
		key.input = *tool.Input
	}
	return p.schemas.get(key, func() (c compiled, err error) {
		options := schema.Options{Strict: tool.Strict, Arguments: true}
		if tool.Input != nil {
			if options.Strings, err = lark.Compile(*tool.Input); err != nil {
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

func (p *Planner) compileAnswer(c *constraints, answer chat.Answer) (err error) {
	switch {
	case answer.Grammar != "":
		if c.answer, err = grammar.Parse(answer.Grammar); err != nil {
			return chat.Invalidf("grammar", "%v", err)
		}
		if empty, _ := grammar.IsEmpty(c.answer); empty {
			return chat.Invalidf("grammar", "it matches no text")
		}
	case !answer.Schema.IsZero():
		s, err := p.schemas.get(schemaKey{text: answer.Schema.String(), strict: answer.Strict}, func() (compiled, error) {
			s, err := compileAnswerSchema(answer)
			return compiled{Schema: s}, err
		})
		if err != nil {
			return chat.Invalidf("response_format", "%v", err)
		}
		if c.answer = s.Value(schema.JSON); answer.Strict && len(s.Unenforced()) > 0 {
			c.checkedAnswer = s.Schema
		}
	}
	return nil
}

// grammarField names the field to blame for a grammar that the matcher refuses.
func grammarField(r *chat.Request) string {
	switch {
	case r.Answer.Grammar != "":
		return "grammar"
	case !r.Answer.Schema.IsZero():
		return "response_format"
	default:
		return "tools"
	}
}

// checkTokens refuses ids that the vocabulary does not have.
func (p *Planner) checkTokens(field string, ids []int32) error {
	size := int32(p.config.Vocab.Len())
	if i := slices.IndexFunc(ids, func(id int32) bool { return id < 0 || id >= size }); i >= 0 {
		return chat.Invalidf(field, "there is no token %d: the model's ids run from 0 to %d", ids[i], size-1)
	}
	return nil
}
