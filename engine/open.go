package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"

	"tcserve/engine/cache"
	"tcserve/engine/disk"
	"tcserve/engine/scheduler"
	"tcserve/llama"
	"tcserve/vocab"
)

// Options say which model to serve, and how.
type Options struct {
	ModelOptions
	Hardware  Hardware
	Threads   int // Zero chooses one for each core.
	Slots     int // Requests that run at once.
	Attention llama.Attention

	Window      int          // Zero chooses one that fits memory.
	CacheBytes  int64        // For the prompt cache in memory; negative chooses what fits.
	OtherModels int          // How many more the process serves, which share what fits.
	Disk        disk.Options // With MaxBytes zero, nothing is kept on disk.

	// Reserve, if set, is called before memory is taken, with the share of it that the model will then hold.
	Reserve func(share float64) error
	// Progress, if set, is told what part of the weights has been read.
	Progress func(done float64)
	// Intercept, if set, wraps each device. Tests script the model with it.
	Intercept func(scheduler.Device, *Model) scheduler.Device
}

// Open loads a model, unless ctx ends first. The caller must close the engine.
func Open(ctx context.Context, o Options) (*Engine, error) {
	o.Threads = cmp.Or(o.Threads, defaultThreads())
	if err := o.claim(MemoryPlan{Weights: o.Bytes}); err != nil {
		return nil, fmt.Errorf("%s: %w", o.Path, err)
	}
	model, err := loadModel(o.ModelOptions, llama.ModelOptions{GPULayers: o.Hardware.gpuLayers, Progress: func(done float64) bool {
		if o.Progress != nil {
			o.Progress(done)
		}
		return ctx.Err() == nil
	}})
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	e := &Engine{model: model, info: Info{Name: o.Name, Backend: o.Hardware.Backend, Threads: o.Threads, Spare: o.Hardware.Spare}}
	e.atClose(model.close)
	if err := e.start(o); err != nil {
		e.Close()
		return nil, fmt.Errorf("%s: %w", o.Path, err)
	}
	return e, nil
}

// claim has room made for a plan, or refuses it.
func (o Options) claim(plan MemoryPlan) error {
	if err := refuseIfTooLarge(o, plan); err != nil || o.Reserve == nil {
		return err
	}
	if o.Hardware.remote {
		return o.Reserve(1) // Two models would share each worker's one connection.
	}
	return o.Reserve(plan.share(o.Hardware))
}

func (e *Engine) start(o Options) error {
	if !e.model.llama.Generates() {
		return errors.New("only models that write one token after another can be served")
	}
	o.Hardware = o.Hardware.holding(e.model.llama.Layers())
	sizes, err := e.model.measure(o.Attention, o.Threads)
	if err != nil {
		return err
	}
	plan := planMemory(o, sizes)
	if e.planner, err = e.model.newPlanner(plan.Window); err != nil {
		return err
	}
	if err := o.claim(plan); err != nil {
		return err
	}
	e.info.Memory, e.info.Advice, e.info.Template = plan, advise(o, sizes, plan), e.planner.Describe()
	e.listing = e.model.listing(plan.Window, e.planner)
	if bos, added := e.model.llama.BOS(); added && bos >= 0 {
		e.opening = []vocab.Token{bos}
	}

	e.scheduler, err = scheduler.Start(scheduler.Config{
		Slots: o.Slots, Window: plan.Window, Batch: plan.Batch, Layers: sizes.layers, Vocab: e.model.Vocab,
		Cache: e.openCache(o, plan, sizes.layers),
		Open:  func() (scheduler.Device, error) { return e.model.openDevice(o, plan) },
	})
	if err == nil {
		e.atClose(e.scheduler.Close)
	}
	return err
}

func (e *Engine) openCache(o Options, plan MemoryPlan, layers scheduler.Layers) *cache.Cache {
	budgetCache(plan.Cache)
	e.atClose(func() { budgetCache(-plan.Cache) })
	options := cache.Options{MaxBytes: plan.Cache, Snapshots: layers.NeedSnapshots()}
	if o.Disk.MaxBytes > 0 {
		// Everything that shapes the saved numbers. Some models scale positions by the window.
		identity := fmt.Sprintln(e.model.identity, llama.Version(), o.Hardware.Backend, o.Hardware.gpuLayers, o.Attention, plan.Window)
		var err error
		if options.Store, options.Stored, err = disk.Open(o.Disk, identity); err != nil {
			slog.Warn("prompts will not be cached on disk", "error", err)
		} else {
			e.atClose(options.Store.Close)
			e.info.CacheDir = o.Disk.Dir
		}
	}
	return cache.New(options)
}
