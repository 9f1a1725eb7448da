// Package template fits conversations to a model's own chat template and renders them.
//
// [Load] learns what a template can print by rendering small conversations, never from its
// name. [Template.Render] then changes a conversation only where the template would refuse it
// or leave part of it out, so:
//
//   - a conversation that needs no fitting renders exactly as it does in Jinja2;
//   - every tool, message, argument and result reaches the prompt;
//   - fitting never moves a message up, so a history that grows gives a prompt that grows, as
//     far as the template allows.
package template

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"tcserve/chat"
	"tcserve/template/jinja"
)

// A Template is a chat template, with what probing learned of it. It is safe for concurrent use.
type Template struct {
	program  *jinja.Template
	bos, eos string
	traits
	thinking controls
}

// Load compiles and probes a template. bos and eos are the spellings of the model's first and
// last tokens, and may be empty.
func Load(source, bos, eos string) (*Template, error) {
	program, err := jinja.Compile(source)
	if err != nil {
		return nil, err
	}
	t := &Template{program: program, bos: bos, eos: eos}
	if err := t.probe(); err != nil {
		return nil, fmt.Errorf("it cannot render a user's message: %w", err)
	}
	return t, nil
}

// Options say how to render a conversation.
type Options struct {
	Thinking      Thinking
	ThoughtOpener string // The marker that opens the model's thought, if it has one.
	Scribe        Scribe
	Now           time.Time // For templates that print the date.
}

// A Scribe writes as text what a template cannot print.
type Scribe struct {
	Tools  func([]chat.Tool) string         // Instructions that list the tools and teach a call format.
	Calls  func([]chat.Call) string         // Past calls in that format.
	Result func(tool, result string) string // A result as a user's text.
	// Always keeps tools, calls and results from the template even if it can print them.
	Always bool
}

// Render returns the prompt for the assistant's next message or, if the conversation is
// [Conversation.Unfinished], for the rest of its last one. A refusal is a [*chat.Error].
func (t *Template) Render(ctx context.Context, c Conversation, o Options) (string, error) {
	if c.Unfinished() {
		return t.renderUnfinished(ctx, c, o)
	}
	return t.renderInsisting(ctx, c, o, true)
}

// Placeholder stands for a message's text where only the prompt around that text is wanted.
const Placeholder = "QZ7placeholder7ZQ"

// renderUnfinished lets the template open the last message, and adds the text itself because
// templates trim it.
func (t *Template) renderUnfinished(ctx context.Context, c Conversation, o Options) (string, error) {
	c.Messages = slices.Clone(c.Messages)
	last := &c.Messages[len(c.Messages)-1]
	text := last.Text
	if o.ThoughtOpener != "" && strings.HasPrefix(text, o.ThoughtOpener) { // The client writes the thought too.
		c.Messages = c.Messages[:len(c.Messages)-1]
		prompt, err := t.renderInsisting(ctx, c, o, true)
		if before, opened := strings.CutSuffix(strings.TrimRight(prompt, "\n"), o.ThoughtOpener); opened {
			prompt = before
		}
		return prompt + text, err
	}
	last.Text = Placeholder
	prompt, err := t.renderInsisting(ctx, c, o, false)
	if err != nil {
		return "", err
	}
	end := strings.LastIndex(prompt, Placeholder)
	if end < 0 {
		return "", chat.Invalidf("messages", "the model's template cannot continue an assistant's message")
	}
	return prompt[:end] + text, nil
}

// renderInsisting answers a failure by asking less of the template. What a template cannot
// print of a JSON Schema is too varied to probe for.
func (t *Template) renderInsisting(ctx context.Context, c Conversation, o Options, generate bool) (string, error) {
	prompt, first := t.render(ctx, c, o, generate)
	if first == nil {
		return prompt, nil
	}
	if err := ctx.Err(); err != nil {
		return "", err
	}
	if len(c.Tools) > 0 && !o.Scribe.Always && !t.omitsTools && !errors.Is(first, jinja.ErrTooManySteps) {
		for _, ease := range eased {
			if prompt, err := t.render(ctx, c.withTools(ease), o, generate); err == nil {
				return prompt, nil
			}
		}
	}
	raised, ok := errors.AsType[*jinja.RaisedError](first)
	if !ok {
		return "", chat.Invalidf("messages", "the model's template cannot render this conversation: %v", first)
	}
	// A template may not count a user's message as one, going by its text.
	if prompt, err := t.render(ctx, c.withEmptyQuestion(), o, generate); err == nil {
		return prompt, nil
	}
	return "", chat.Invalidf("messages", "the model's template refuses this conversation: %s", raised.Message)
}

func (t *Template) render(ctx context.Context, c Conversation, o Options, generate bool) (string, error) {
	entries, tools := t.fit(c, o.Scribe)
	return t.run(ctx, t.encodeMessages(entries), t.encodeTools(tools), t.thinking.apply(c.Variables, o.Thinking), o.Now, generate)
}

// run gives the template the variables that transformers gives it.
func (t *Template) run(ctx context.Context, messages, tools, extra chat.JSON, now time.Time, generate bool) (string, error) {
	variables := extra.
		With("messages", messages).
		With("tools", tools).
		With("add_generation_prompt", chat.NewBool(generate)).
		With("bos_token", chat.NewString(t.bos)).
		With("eos_token", chat.NewString(t.eos))
	if variables.Get("documents").IsZero() {
		variables = variables.With("documents", chat.NewNull())
	}
	return t.program.Render(ctx, variables, now)
}

// Sample renders messages to show how the template prints them, with a generation prompt only
// after a user's. It gives them the shape that the template takes, but makes up for nothing that
// it leaves out.
func (t *Template) Sample(messages []chat.Message, tools []chat.Tool) (string, error) {
	bare := *t
	bare.traits = traits{
		needsToolList: t.needsToolList, needsDescription: t.needsDescription, reasoningKey: t.reasoningKey,
		stringArguments: t.stringArguments, nullContent: t.nullContent, namedIDs: t.namedIDs,
		needsParts: t.needsParts, needsThought: t.needsThought,
	}
	asked := messages[len(messages)-1].Role == chat.User
	return bare.render(context.Background(), Conversation{Messages: pairResults(messages), Tools: tools}, probeOptions, asked)
}
