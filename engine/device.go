package engine

import (
	"errors"

	"tcserve/engine/scheduler"
	"tcserve/llama"
)

// device is a llama.cpp context as the scheduler wants it.
type device struct{ *llama.Context }

func (m *Model) openDevice(window, slots, threads int) (scheduler.Device, error) {
	ctx, err := m.llama.NewContext(llama.ContextOptions{
		Cells: window + scheduler.SpareCells, Sequences: slots + 1,
		Batch: scheduler.Batch, Outputs: scheduler.Outputs(slots), Threads: threads,
	})
	if err != nil {
		return nil, err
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
