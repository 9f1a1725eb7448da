package suite

import (
	"cmp"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"

	"tcserve/chat"
	"tcserve/internal/agent/guard"
)

// Builtin is the text of the built-in suite. A model wrote its tasks and their answers.
//
//go:embed builtin.jsonl
var Builtin string

// A line is a case, or else only tools, which later lines may use by name.
type line struct {
	ID       string      `json:"id"`
	Category string      `json:"category"`
	System   string      `json:"system"`
	Prompt   string      `json:"prompt"`
	Tools    []chat.JSON `json:"tools"`
	Calls    []callField `json:"calls"`
	Answer   chat.JSON   `json:"answer"`
}

type callField struct {
	Name      string    `json:"name"`
	Arguments chat.JSON `json:"arguments"`
	Optional  bool      `json:"optional"`
}

type toolField struct {
	Name        string    `json:"name"`
	Description string    `json:"description"`
	Parameters  chat.JSON `json:"parameters"`
	Strict      bool      `json:"strict"` // Allowed, so that a tool can be pasted, but the mode decides.
	Results     []struct {
		When   chat.JSON `json:"when"`
		Result chat.JSON `json:"result"`
		Error  string    `json:"error"`
		Times  uint16    `json:"times"`
	} `json:"results"`
}

// A reader has what the lines so far have defined.
type reader struct {
	tools map[string]Tool
	ids   map[string]int // The line of each.
	cases []Case
}

// Parse reads the cases of a file in the format of docs/eval.md.
func Parse(name, text string) ([]Case, error) {
	r := reader{tools: map[string]Tool{}, ids: map[string]int{}}
	err := EachLine(name, text, func(number int, l line) error {
		if l.Prompt == "" {
			return r.define(l)
		}
		l.ID = cmp.Or(l.ID, fmt.Sprintf("%s:%d", filepath.Base(name), number))
		if first, ok := r.ids[l.ID]; ok {
			return fmt.Errorf("line %d has the id %q too", first, l.ID)
		}
		c, err := r.newCase(l)
		r.ids[l.ID], r.cases = number, append(r.cases, c)
		return err
	}, json.RejectUnknownMembers(true))
	if err == nil && len(r.cases) == 0 {
		err = fmt.Errorf("%s has no cases", name)
	}
	return r.cases, err
}

func (r *reader) define(l line) error {
	if len(l.Tools) == 0 || l.ID+l.Category+l.System != "" || l.Calls != nil || !l.Answer.IsZero() {
		return errors.New(`"prompt" is missing`)
	}
	tools, err := r.offer(l.Tools)
	for _, t := range tools {
		r.tools[t.Name] = t
	}
	return err
}

func (r *reader) newCase(l line) (c Case, err error) {
	c = Case{ID: l.ID, Category: l.Category, Question: Question{System: l.System, Prompt: l.Prompt}}
	if l.Calls == nil {
		return c, errors.New(`"calls" is missing; write [] if no call is due`)
	}
	if c.Tools, err = r.offer(l.Tools); err != nil {
		return c, err
	}
	for _, call := range l.Calls {
		expected, err := call.expect(c.Tools)
		if err != nil {
			return c, err
		}
		c.Calls = append(c.Calls, expected)
	}
	c.Task = !l.Answer.IsZero() || slices.ContainsFunc(c.Tools, func(t Tool) bool { return len(t.Results) > 0 })
	c.Answer, err = answerPatterns(l.Answer)
	return c, err
}

func (r *reader) offer(fields []chat.JSON) (tools []Tool, err error) {
	for i, field := range fields {
		t, defined := r.tools[field.Text()]
		switch {
		case field.Kind() != chat.String:
			if t, err = newTool(field); err != nil {
				return nil, fmt.Errorf("tool %d: %w", i+1, err)
			}
		case !defined:
			return nil, fmt.Errorf("no earlier line defines the tool %s", field)
		}
		if slices.ContainsFunc(tools, func(other Tool) bool { return other.Name == t.Name }) {
			return nil, fmt.Errorf("two tools are named %q", t.Name)
		}
		tools = append(tools, t)
	}
	return tools, nil
}

func newTool(field chat.JSON) (Tool, error) {
	if function := field.Get("function"); !function.IsZero() { // As in OpenAI's API.
		if results := field.Get("results"); !results.IsZero() && function.Kind() == chat.Object {
			function = function.With("results", results)
		}
		field = function
	}
	var f toolField
	switch err := decode(field, &f); {
	case err != nil:
		return Tool{}, err
	case f.Name == "":
		return Tool{}, errors.New(`"name" is missing`)
	case !f.Parameters.IsZero() && (f.Parameters.Kind() != chat.Object || !guard.IsSchema(f.Parameters)):
		return Tool{}, errors.New(`"parameters" is not a valid JSON Schema`)
	}
	t := Tool{Tool: chat.Tool{Name: f.Name, Description: f.Description, Parameters: f.Parameters}}
	for _, r := range f.Results {
		when, err := t.pattern(r.When)
		if err != nil {
			return t, err
		}
		if r.Result.IsZero() == (r.Error == "") {
			return t, errors.New(`each of "results" needs either "result" or "error"`)
		}
		text := r.Result.Spaced()
		if r.Result.Kind() == chat.String {
			text = r.Result.Text()
		}
		t.Results = append(t.Results, Result{When: when, Text: cmp.Or(r.Error, text), Failed: r.Error != "", Times: int(r.Times)})
	}
	return t, nil
}

// pattern reads one for the tool's arguments. A misspelt name would otherwise fail every model.
func (t Tool) pattern(source chat.JSON) (Pattern, error) {
	if !source.IsZero() && source.Kind() != chat.Object {
		return Pattern{}, fmt.Errorf("the arguments of %s must be an object, not %s", t.Name, source)
	}
	p, err := newPattern(source)
	if err != nil || p.operator != "" || !ListsAllMembers(t.Parameters) {
		return p, err
	}
	for _, m := range source.Members() {
		if t.Parameters.Get("properties").Get(m.Key).IsZero() {
			return p, fmt.Errorf("%s has no parameter %q", t.Name, m.Key)
		}
	}
	return p, nil
}

// ListsAllMembers reports whether a schema has properties and no way to admit others. As for the
// server, that makes any other name a mistake.
func ListsAllMembers(schema chat.JSON) bool {
	others := schema.Get("additionalProperties")
	if len(schema.Get("properties").Members()) == 0 || others.IsTrue() || others.Kind() == chat.Object {
		return false
	}
	return !slices.ContainsFunc([]string{"allOf", "anyOf", "oneOf", "if", "$ref", "patternProperties", "dependentSchemas"},
		func(keyword string) bool { return !schema.Get(keyword).IsZero() })
}

func (f callField) expect(tools []Tool) (Expected, error) {
	i := slices.IndexFunc(tools, func(t Tool) bool { return t.Name == f.Name })
	if i < 0 {
		return Expected{}, fmt.Errorf(`"calls" names %q, which is not in "tools"`, f.Name)
	}
	p, err := tools[i].pattern(f.Arguments)
	return Expected{Name: f.Name, Arguments: f.Arguments, Check: p.check, Optional: f.Optional}, err
}

func answerPatterns(field chat.JSON) (patterns []Pattern, err error) {
	sources := field.Items()
	if !field.IsZero() && field.Kind() != chat.Array {
		sources = []chat.JSON{field}
	}
	for _, source := range sources {
		p, err := newPattern(source)
		if err != nil {
			return nil, err
		}
		if !p.isForText() {
			return nil, fmt.Errorf(`"answer" takes words, numbers, $any, $not and $regex, and not %s`, source)
		}
		patterns = append(patterns, p)
	}
	return patterns, nil
}
