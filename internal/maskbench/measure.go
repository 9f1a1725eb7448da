package main

import (
	"errors"
	"time"

	"tcserve/chat"
	"tcserve/grammar"
	"tcserve/grammar/schema"
	"tcserve/vocab"
)

// An outcome is what one engine did with one case. The driver writes the same.
type outcome struct {
	Compiled  bool     `json:"compiled"`
	FirstMask int64    `json:"first_mask_ns"` // From the schema's text to the first mask.
	Runs      []replay `json:"runs"`
}

// A replay is one instance, fed until a token is refused.
type replay struct {
	Accepted bool    `json:"accepted"`
	Masks    []int64 `json:"mask_ns"` // For each token, the time to write a mask and take the token.
}

func measureAll(engine *grammar.Engine, cases []benchCase) []outcome {
	b := &bench{engine: engine}
	outcomes := make([]outcome, len(cases))
	for i := range cases {
		outcomes[i] = b.measure(&cases[i])
	}
	return outcomes
}

type bench struct {
	engine *grammar.Engine
	mask   grammar.Mask
}

func (b *bench) measure(c *benchCase) outcome {
	start := time.Now()
	m, err := b.compile(c.Schema)
	if err != nil {
		return outcome{}
	}
	b.writeMask(m)
	o := outcome{Compiled: true, FirstMask: int64(time.Since(start))}
	for _, tokens := range c.Instances {
		o.Runs = append(o.Runs, b.replay(m.Clone(), tokens))
	}
	return o
}

var errInexact = errors.New("the grammar cannot hold the schema exactly")

func (b *bench) compile(text string) (*grammar.Matcher, error) {
	doc, err := chat.ParseJSON(text)
	if err != nil {
		return nil, err
	}
	compiled, err := schema.Compile(doc, schema.Options{Strict: true})
	if err != nil {
		return nil, err
	}
	value := compiled.Value(schema.JSON)
	if len(compiled.Unenforced()) > 0 {
		return nil, errInexact
	}
	return b.engine.NewMatcher(value)
}

// writeMask copies the whole mask out even when it has not changed, as llguidance does.
func (b *bench) writeMask(m *grammar.Matcher) { b.mask = append(b.mask[:0], m.Mask()...) }

func (b *bench) replay(m *grammar.Matcher, tokens []vocab.Token) replay {
	r := replay{Accepted: true, Masks: make([]int64, 0, len(tokens))}
	for i := 0; i < len(tokens) && r.Accepted; i++ {
		start := time.Now()
		b.writeMask(m)
		r.Accepted = b.mask.Has(tokens[i]) && m.Accept(tokens[i])
		r.Masks = append(r.Masks, int64(time.Since(start)))
	}
	return r
}
