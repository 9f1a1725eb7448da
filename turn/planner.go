// Package turn makes a request ready to run: a prompt in tokens, the grammar of the reply, and a
// reader that turns the reply's tokens into events.
//
// All that can refuse a request happens in [Planner.Prepare]. It holds that:
//
//   - only markers that the template wrote delimit turns, calls and results: request text that
//     spells one gets plain tokens;
//   - any other prompt gets exactly the tokens that the model's tokenizer gives it;
//   - a history that has grown is tokenized only where it is new;
//   - a prompt is never trimmed, and a thought always leaves room to answer;
//   - a strict call or answer that breaks its schema is never delivered.
package turn

import (
	"context"
	"fmt"
	"math"
	"slices"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/vocab"
)

// A Config describes a model to a [Planner].
type Config struct {
	Template     string // The chat template.
	ToolTemplate string // A separate one for requests with tools, if the model has it.

	// Without a vocabulary and tokenizer, a planner can [Planner.Preview] but not [Planner.Prepare].
	Vocab     *vocab.Vocab
	Tokenizer vocab.Tokenizer
	BOS, EOS  string // The spellings of the first and last tokens.
	AddBOS    bool   // Prompts start with BOS, whether or not the template writes it.

	Window          int    // The most tokens in a prompt and its reply together.
	ReasoningBudget int    // Tokens of thought for a request that names no effort; zero turns it off.
	CallFormat      string // The name of a call format, or empty to detect it.
}

// A Planner prepares turns for one model. It is safe for concurrent use.
type Planner struct {
	config        Config
	plain, tooled *dialect // For requests without tools and with them; often the same.
	encoder       *encoder
	grammars      *grammar.Engine
	schemas       *recent[schemaKey, compiled]
}

// NewPlanner probes the model's templates.
func NewPlanner(c Config) (*Planner, error) {
	p := &Planner{config: c, schemas: newRecent[schemaKey, compiled](schemaCacheBytes)}
	var err error
	if p.plain, err = newDialect(c.Template, c); err != nil {
		return nil, fmt.Errorf("chat template: %w", err)
	}
	p.tooled = p.plain
	if c.ToolTemplate != "" {
		if p.tooled, err = newDialect(c.ToolTemplate, c); err != nil {
			return nil, fmt.Errorf("tool_use template: %w", err)
		}
	}
	if c.Vocab != nil {
		p.encoder, p.grammars = newEncoder(c, p.tooled.markers), grammar.NewEngine(c.Vocab)
	}
	return p, nil
}

func (p *Planner) dialectFor(r *chat.Request) *dialect {
	if len(r.Tools) > 0 || slices.ContainsFunc(r.Messages, func(m chat.Message) bool { return len(m.Calls) > 0 }) {
		return p.tooled
	}
	return p.plain
}

// Tokenize is the model's tokenizer, made safe for any text. It adds no first token.
func (p *Planner) Tokenize(ctx context.Context, text string, control bool) ([]vocab.Token, error) {
	tokens, _ := p.encoder.encodeParts(ctx, segment{text, atStart, control}, p.encoder.runCuts(text), math.MaxInt)
	return tokens, ctx.Err()
}

// A Description says what probing found.
type Description struct {
	Format   string   // The call format's name.
	Prompted bool     // The format is tcserve's own, because the template has none that is known.
	Thinking string   // The markers around a thought; empty if the model has none.
	Switch   string   // The template's variables that set thinking; empty if it has none.
	Quirks   []string // What the template needs, and what is done about it.
}

// Describe says what probing found of the template for requests with tools.
func (p *Planner) Describe() Description {
	d := p.tooled
	found := Description{Format: d.own.format.Name(), Prompted: d.own.scribe.Always, Switch: d.template.Controls(), Quirks: d.template.Quirks()}
	if d.thought.open != "" {
		found.Thinking = d.thought.open + " ... " + d.thought.close
	}
	if p.tooled != p.plain {
		found.Quirks = append(found.Quirks, "is used only with tools: the model has another for plain chat")
	}
	return found
}
