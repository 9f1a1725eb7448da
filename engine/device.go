package engine

import (
	"errors"

	"tcserve/engine/scheduler"
	"tcserve/llama"
)

// device is a llama.cpp context as the scheduler wants it.
type device struct{ *llama.Context }

func (m *Model) openDevice(o Options, plan MemoryPlan) (scheduler.Device, error) {
	ctx, err := m.llama.NewContext(llama.ContextOptions{
		Cells: plan.Window + scheduler.SpareCells, Sequences: o.Slots + 1,
		Batch: plan.Batch, Outputs: scheduler.Outputs(o.Slots), Threads: o.Threads, Attention: o.Attention,
	})
	if err != nil {
		return nil, err
	}
	if o.Intercept != nil {
		return o.Intercept(device{ctx}, m), nil
	}
	return device{ctx}, nil
}

func (d device) Process(spans []scheduler.Span) error {
	batch := make([]llama.Span, len(spans))
	for i, s := range spans {
		batch[i] = llama.Span{Sequence: s.Slot, Position: s.From, Tokens: s.Tokens[s.From:], Outputs: s.Outputs}
	}
	err := d.Context.Process(batch)
	if errors.Is(err, llama.ErrNoRoom) {
		return scheduler.ErrNoRoom
	}
	return err
}
