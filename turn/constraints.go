package turn

import (
	"context"
	"fmt"
	"slices"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/schema"
	"tcserve/parser"
)

const (
	// maxTools is far more than fit a window with their descriptions.
	maxTools = 4096
	// maxToolSteps is for all of a request's tools, since each schema has a budget of its own.
	// A megabyte of ordinary ones takes about two million.
	maxToolSteps = 16_000_000
)

// constraints are what a request demands of its reply, compiled.
type constraints struct {
	tools  []*parser.Tool // Those that may be called.
	answer grammar.Expr   // Zero for free text.

	// The strict schemas whose grammars are not exact, and which are checked afterwards.
	checkedTools  map[string]*schema.Schema
	checkedAnswer *schema.Schema
}

func (p *Planner) compileConstraints(ctx context.Context, r *chat.Request, protocol *parser.Protocol) (constraints, error) {
	c := constraints{checkedTools: map[string]*schema.Schema{}}
	if field := needsGrammar(r); r.Unconstrained && field != "" {
		return c, chat.Invalidf(field, "cannot be honoured when constrained is false")
	}
	callable, err := callableTools(r)
	if err != nil {
		return c, err
	}
	steps := 0
	for i, tool := range r.Tools {
		if err := ctx.Err(); err != nil {
			return c, err
		}
		s, err := p.compileTool(tool, protocol, fmt.Sprintf("tools[%d]", i))
		if err != nil {
			return c, err
		}
		if steps += s.steps; steps > maxToolSteps {
			return c, chat.Invalidf("tools", "their schemas are too intricate: the first %d take over %d steps to compile", i+1, maxToolSteps)
		}
		if callable[tool.Name] {
			c.tools = append(c.tools, s.tool)
		}
		if s.checked {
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
	if len(r.Tools) > maxTools {
		return nil, chat.Invalidf("tools", "there are %d, and the limit is %d", len(r.Tools), maxTools)
	}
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
		s, err := p.compileOnce(schemaKey{text: answer.Schema.String(), strict: answer.Strict}, func() (compiled, error) {
			return compileAnswerSchema(answer)
		})
		if err != nil {
			return chat.Invalidf("response_format", "%v", err)
		}
		if c.answer = s.Value(schema.JSON); s.checked {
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
