// Package engine serves chat requests from one model on llama.cpp. It joins the parts: package
// turn prepares a request, generate writes its reply, scheduler runs all replies on the device,
// and cache and disk keep what has been computed.
package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync/atomic"

	"tcserve/chat"
	"tcserve/engine/cache"
	"tcserve/engine/disk"
	"tcserve/engine/scheduler"
	"tcserve/llama"
	"tcserve/turn"
	"tcserve/vocab"
)

// maxRequests bounds the requests that run or wait. Agents send bursts of about 25.
const maxRequests = 256

// Options say which model to serve, and how.
type Options struct {
	ModelOptions
	GPULayers int // Negative means all.
	Threads   int
	Slots     int // Requests that run at once.

	Window     int          // Zero chooses one that fits memory.
	CacheBytes int64        // For the prompt cache in memory; negative chooses what fits.
	Disk       disk.Options // With MaxBytes zero, nothing is kept on disk.

	// Intercept, if set, wraps each device. Tests script the model with it.
	Intercept func(scheduler.Device, *Model) scheduler.Device
}

// An Engine is a loaded model. It implements [chat.Backend].
type Engine struct {
	model     *Model
	info      Info
	listing   chat.Model
	opening   []vocab.Token // What the model's tokenizer puts before a prompt.
	planner   *turn.Planner
	scheduler *scheduler.Scheduler
	store     *disk.Store
	requests  atomic.Int64
}

// Info is what start-up tells the user.
type Info struct {
	Name     string
	Backend  string
	Threads  int
	Memory   MemoryPlan
	Template turn.Description
	CacheDir string // Empty when nothing is kept on disk.
}

// Open loads a model. The caller must close the engine.
func Open(o Options) (*Engine, error) {
	host, err := findHardware(o.GPULayers)
	if err != nil {
		return nil, err
	}
	model, err := loadModel(o.ModelOptions, llama.ModelOptions{GPULayers: o.GPULayers})
	if err != nil {
		return nil, err
	}
	e := &Engine{model: model, info: Info{Name: model.name, Backend: host.backend, Threads: cmp.Or(o.Threads, defaultThreads())}}
	if err := e.start(o, host); err != nil {
		e.Close()
		return nil, fmt.Errorf("%s: %w", o.Path, err)
	}
	return e, nil
}

func (e *Engine) start(o Options, host hardware) error {
	if !e.model.llama.Generates() {
		return errors.New("only models that write one token after another can be served")
	}
	sizes, err := e.model.measure(e.info.Threads)
	if err != nil {
		return err
	}
	e.info.Memory = planMemory(o, host, sizes)
	window := e.info.Memory.Window
	if e.planner, err = e.model.newPlanner(window); err != nil {
		return err
	}
	e.info.Template = e.planner.Describe()
	e.listing = e.describeModel(o.Path)
	if bos, added := e.model.llama.BOS(); added && bos >= 0 {
		e.opening = []vocab.Token{bos}
	}

	layers := sizes.layers
	e.scheduler, err = scheduler.Start(scheduler.Config{
		Slots: o.Slots, Window: window, Layers: layers, Vocab: e.model.Vocab,
		Cache: e.openCache(o, layers),
		Open: func() (scheduler.Device, error) {
			d, err := e.model.openDevice(window, o.Slots, e.info.Threads)
			if err == nil && o.Intercept != nil {
				d = o.Intercept(d, e.model)
			}
			return d, err
		},
	})
	return err
}

func (e *Engine) openCache(o Options, layers scheduler.Layers) *cache.Cache {
	var stored []disk.Key
	if o.Disk.MaxBytes > 0 {
		// Everything that shapes the saved numbers. Some models scale positions by the window.
		identity := fmt.Sprintln(e.model.identity, llama.Version(), e.info.Backend, o.GPULayers, e.info.Memory.Window)
		var err error
		if e.store, stored, err = disk.Open(o.Disk, identity); err != nil {
			slog.Warn("prompts will not be cached on disk", "error", err)
		} else {
			e.info.CacheDir = o.Disk.Dir
		}
	}
	return cache.New(cache.Options{MaxBytes: e.info.Memory.Cache, Snapshots: layers.NeedSnapshots(), Store: e.store, Stored: stored})
}

// Close ends the running requests, saves the cache and frees the model.
func (e *Engine) Close() {
	if e.scheduler != nil {
		e.scheduler.Close()
	}
	if e.store != nil {
		e.store.Close()
	}
	e.model.close()
}

// Info describes the engine.
func (e *Engine) Info() Info { return e.info }

// Models implements [chat.Backend].
func (e *Engine) Models() []chat.Model { return []chat.Model{e.listing} }

// Find implements [chat.Backend]. Every name reaches the one model.
func (e *Engine) Find(string) (chat.Model, error) { return e.listing, nil }

func (e *Engine) describeModel(path string) chat.Model {
	m := chat.Model{
		Name: e.info.Name, Loaded: true, Window: e.info.Memory.Window,
		Architecture: e.model.llama.Metadata("general.architecture"), Thinks: e.info.Template.Thinking != "",
	}
	if file, err := os.Stat(path); err == nil {
		m.Bytes = file.Size()
	}
	return m
}

// Health implements [chat.Backend].
func (e *Engine) Health() error {
	if err := e.scheduler.Health(); err != nil {
		return &chat.Error{Kind: chat.Unavailable, Message: "the model is being restarted after a failure: " + err.Error()}
	}
	return nil
}

// Prepare implements [chat.Backend].
func (e *Engine) Prepare(_ context.Context, request *chat.Request) (chat.Turn, error) {
	if e.requests.Load() >= maxRequests {
		return nil, errOverloaded
	}
	t, err := contained(func() (*turn.Turn, error) { return e.planner.Prepare(request) })
	if err != nil {
		return nil, err
	}
	return &run{engine: e, request: request, turn: t}, nil
}
