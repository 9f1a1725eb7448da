package engine

import (
	"errors"
	"runtime"

	"tcserve/engine/scheduler"
	"tcserve/llama"
)

// modelSizes are what a model needs, in bytes where they are int64.
type modelSizes struct {
	weights, perToken, perSlot int64
	width, heads               int // Of a layer.
	trainedWindow              int
	layers                     scheduler.Layers
}

// measure learns a model's sizes by computing one token and saving its state, which holds for every
// architecture. The pass also pages the weights in.
func (m *Model) measure(attention llama.Attention, threads int) (modelSizes, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	ctx, err := m.llama.NewContext(llama.ContextOptions{Cells: 256, Sequences: 1, Batch: 32, Outputs: 1, Threads: threads, Attention: attention})
	if err != nil {
		return modelSizes{}, err
	}
	defer ctx.Close()
	blank, blankErr := ctx.Save(0, true)
	if err := ctx.Process([]llama.Span{{Tokens: []int32{0}, Outputs: 1}}); err != nil {
		return modelSizes{}, err
	}
	whole, wholeErr := ctx.Save(0, false)
	partial, partialErr := ctx.Save(0, true)

	layers := m.layers()
	// Some models have partial state of a kind that llama.cpp does not name. It cannot be cut back.
	layers.Recurrent = layers.Recurrent || !layers.Sliding && len(partial) != len(blank) && len(partial) != len(whole)

	sizes := modelSizes{
		weights: m.llama.Size(), perToken: int64(len(whole)), width: m.llama.Width(), heads: m.llama.Heads(),
		trainedWindow: m.llama.TrainedWindow(), layers: layers,
	}
	if layers.NeedSnapshots() {
		sizes.perToken, sizes.perSlot = int64(len(whole)-len(partial)), int64(len(partial))
		if !layers.Recurrent {
			sizes.perSlot *= int64(m.llama.SlidingWindow() + fullBatch/2)
		}
	}
	return sizes, errors.Join(blankErr, wholeErr, partialErr)
}
