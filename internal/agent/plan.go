package agent

import (
	"context"
	"fmt"
	"strings"

	"tcserve/chat"
	"tcserve/internal/agent/guard"
	"tcserve/internal/agent/llm"
	"tcserve/internal/agent/tool"
)

// maxPlanSteps is more than a small model can keep straight.
const maxPlanSteps = 12

// A Step is one call of a plan.
type Step struct {
	Tool string
	// Arguments are absent if they depend on an earlier result. Later then says what the step is for.
	Arguments chat.JSON
	Later     string
}

func planInstructions(tools []tool.Tool) string {
	var text strings.Builder
	text.WriteString("\n\nThe tools are:\n")
	for _, t := range tools {
		fmt.Fprintf(&text, "- %s: %s Arguments: %s\n", t.Name, t.Description, t.Parameters.Get("properties"))
	}
	text.WriteString(`
Reply to a task with a plan in JSON, in as few steps as will do:
{"steps": [{"tool": NAME, "arguments": {...}}, ...]}
If a step's arguments depend on an earlier step's result, write {"tool": NAME, "later": "what it is for"}, and you will be asked for them.
If no tool is needed, reply {"steps": []}.`)
	return text.String()
}

func planSchema(tools []chat.Tool) chat.Answer {
	const step = `{"type": "object", "properties": {"tool": %s, %q: %s}, "required": ["tool", %[2]q], "additionalProperties": false}`
	strict := true
	var choices []string
	var names []chat.JSON
	for _, t := range tools {
		strict = strict && t.Strict
		parameters := t.Parameters.String()
		if t.Parameters.IsZero() || strings.Contains(parameters, `"$ref"`) { // A reference would not survive the move.
			parameters = `{"type": "object"}`
		}
		names = append(names, chat.NewString(t.Name))
		choices = append(choices, fmt.Sprintf(step, `{"const": `+chat.NewString(t.Name).String()+`}`, "arguments", parameters))
	}
	choices = append(choices, fmt.Sprintf(step, `{"enum": `+chat.NewArray(names...).String()+`}`, "later", `{"type": "string"}`))
	schema, err := chat.ParseJSON(fmt.Sprintf(`{"type": "object", "required": ["steps"], "additionalProperties": false,
		"properties": {"steps": {"type": "array", "maxItems": %d, "items": {"anyOf": [%s]}}}}`, maxPlanSteps, strings.Join(choices, ",")))
	if err != nil { // A tool's schema was nested almost to the limit.
		return chat.Answer{Schema: chat.MustParseJSON(`{"type": "object"}`)}
	}
	return chat.Answer{Schema: schema, Strict: strict}
}

func parsePlan(text string) (Steps, error) {
	plan, err := chat.ParseJSON(unfenced(text))
	items := plan.Get("steps")
	if err != nil || items.Kind() != chat.Array || len(items.Items()) > maxPlanSteps {
		return nil, fmt.Errorf(`the plan must be JSON of the form {"steps": [...]}, with at most %d steps`, maxPlanSteps)
	}
	var steps Steps
	for _, item := range items.Items() {
		steps = append(steps, Step{Tool: item.Get("tool").Text(), Arguments: item.Get("arguments"), Later: item.Get("later").Text()})
	}
	return steps, nil
}

// unfenced takes off the code fence that a model puts around JSON when nothing constrains it.
func unfenced(text string) string {
	return strings.TrimPrefix(strings.Trim(text, "` \r\n"), "json")
}

// A planner is a turn in plan mode.
type planner struct {
	*turn
	// news is what has happened since the model last spoke.
	news []string
}

func (t *turn) plan(ctx context.Context) error {
	p := &planner{turn: t}
	for request := t.prompt; ; request = "Make a new plan for what is left of the task, or an empty one if it cannot be done." {
		done, err := p.attempt(ctx, request)
		if err == nil {
			err = t.stuck()
		}
		if err != nil {
			p.tell("")
			return err
		}
		if done {
			break
		}
	}
	p.tell("Now answer in plain words, not JSON: " + t.prompt)
	reply, err := t.step(ctx, llm.Request{}, t.showText)
	if err != nil {
		return err
	}
	return t.answer(reply)
}

// tell adds the news and a request to the history.
func (p *planner) tell(request string) {
	if text := strings.Join(append(p.news, request), "\n\n"); text != "" {
		p.say(text)
	}
	p.news = nil
}

func (p *planner) askFor(ctx context.Context, request string, form chat.Answer, phase Phase) (string, error) {
	p.tell(request)
	reply, err := p.step(ctx, llm.Request{Answer: form}, func(string) { p.options.Observe(phase) })
	if err == nil {
		reply.Calls = nil // No tools were offered.
		p.history = append(p.history, reply.Message)
	}
	return guard.AfterThought(reply.Text), err
}

// attempt gets a plan and runs it up to its first failure.
func (p *planner) attempt(ctx context.Context, request string) (done bool, err error) {
	text, err := p.askFor(ctx, request, planSchema(p.declared), Planning)
	if err != nil {
		return false, err
	}
	steps, unreadable := parsePlan(text)
	if unreadable != nil {
		p.news = append(p.news, outcome{err: unreadable}.String())
		p.options.Observe(Notice("The model wrote a plan that cannot be read."))
		return false, nil
	}
	if len(steps) > 0 {
		p.options.Observe(steps)
	}
	for i, step := range steps {
		call, err := p.callFor(ctx, i+1, step)
		if err != nil {
			return false, err
		}
		o := p.run(ctx, []chat.Call{call}, p.room(len(steps)))[0]
		p.news = append(p.news, fmt.Sprintf("Result of step %d, %s:\n%s", i+1, step.Tool, p.deliver(o)))
		if o.err != nil {
			return false, context.Cause(ctx)
		}
	}
	return true, nil
}

func (p *planner) callFor(ctx context.Context, number int, step Step) (chat.Call, error) {
	t := p.tool(step.Tool)
	if !step.Arguments.IsZero() || t.Parameters.IsZero() {
		return chat.Call{Name: step.Tool, Arguments: step.Arguments.String()}, nil
	}
	request := fmt.Sprintf("Give the arguments of step %d, %s, as JSON: %s", number, step.Tool, step.Later)
	text, err := p.askFor(ctx, request, chat.Answer{Schema: t.Parameters, Strict: t.Strict}, WritingCall)
	return chat.Call{Name: step.Tool, Arguments: unfenced(text)}, err
}
