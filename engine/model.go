package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"tcserve/chat"
	"tcserve/engine/sampler"
	"tcserve/engine/scheduler"
	"tcserve/llama"
	"tcserve/turn"
	"tcserve/vocab"
)

// ModelOptions say which model to read, and what to override in it.
type ModelOptions struct {
	Path            string
	Name            string // What clients call it.
	Bytes           int64  // Of all its files.
	Template        string // Jinja source that replaces the model's own.
	CallFormat      string // Replaces the detected one.
	ReasoningBudget int
}

// A Model is a GGUF file as the rest of tcserve sees it. It implements [vocab.Tokenizer].
type Model struct {
	Vocab *vocab.Vocab

	options  ModelOptions
	identity string
	sampling sampler.Settings

	llama *llama.Model
	// open keeps the model from being freed under a request that is still being tokenized.
	open   sync.RWMutex
	closed bool
}

func loadModel(o ModelOptions, load llama.ModelOptions) (*Model, error) {
	if err := checkGGUF(o.Path); err != nil {
		return nil, err
	}
	path, err := filepath.Abs(o.Path)
	if err != nil {
		return nil, err
	}
	identity := identityOf(path)
	loaded, err := llama.Load(path, load)
	if err != nil {
		if strings.Contains(err.Error(), "failed to read") {
			return nil, fmt.Errorf("%s is cut short or damaged: %w", o.Path, err)
		}
		return nil, fmt.Errorf("%s: %w", o.Path, err)
	}
	return &Model{Vocab: NewVocab(loaded), llama: loaded, options: o, sampling: recommendedSampling(loaded), identity: identity}, nil
}

func (m *Model) close() {
	m.open.Lock()
	defer m.open.Unlock()
	m.closed = true
	m.llama.Close()
}

// NewVocab returns a model's vocabulary.
func NewVocab(m *llama.Model) *vocab.Vocab {
	tokens := m.Tokens()
	pieces, kinds := make([]string, len(tokens)), make([]vocab.Kind, len(tokens))
	for t, info := range tokens {
		pieces[t] = info.Piece
		switch {
		case info.EndsTurn:
			kinds[t] = vocab.End
		case info.Unused || info.Piece == "":
			kinds[t] = vocab.Unused
		case info.Control:
			kinds[t] = vocab.Control
		// Some vocabularies declare runs of spaces this way, and those mark nothing.
		case info.UserDefined && strings.TrimSpace(info.Piece) != "":
			kinds[t] = vocab.Tag
		}
	}
	return vocab.New(pieces, kinds)
}

// Tokenize implements [vocab.Tokenizer]. A failure is a panic, for [chat.Contain].
func (m *Model) Tokenize(text string, control bool) []vocab.Token {
	m.open.RLock()
	defer m.open.RUnlock()
	if m.closed {
		panic(errShuttingDown)
	}
	tokens, err := m.llama.Tokenize(text, control)
	if err != nil {
		panic(chat.Invalidf("messages", "%v", err))
	}
	return tokens
}

// OpenPlanner reads only a model's vocabulary and template, for commands that never run it.
// The model stays open until the process ends.
func OpenPlanner(o ModelOptions) (*turn.Planner, error) {
	m, err := loadModel(o, llama.ModelOptions{VocabOnly: true})
	if err != nil {
		return nil, err
	}
	return m.newPlanner(math.MaxInt32)
}

// Describe reads what can be known of a model without its weights, and checks its size and its
// template. The window is the most that a load may choose.
func Describe(o Options) (chat.Model, error) {
	if err := refuseIfTooLarge(o, MemoryPlan{Weights: o.Bytes}); err != nil {
		return chat.Model{}, fmt.Errorf("%s: %w", o.Path, err)
	}
	m, err := loadModel(o.ModelOptions, llama.ModelOptions{VocabOnly: true})
	if err != nil {
		return chat.Model{}, err
	}
	defer m.close()
	window := cmp.Or(o.Window, largestWindow)
	if trained, err := strconv.Atoi(m.llama.Metadata(m.architecture() + ".context_length")); err == nil {
		window = min(window, trained)
	}
	planner, err := m.newPlanner(window)
	if err != nil {
		return chat.Model{}, fmt.Errorf("%s: %w", o.Path, err)
	}
	return m.listing(window, planner), nil
}

func (m *Model) listing(window int, planner *turn.Planner) chat.Model {
	return chat.Model{
		Name: m.options.Name, Bytes: m.options.Bytes, Window: window,
		Architecture: m.architecture(), Thinks: planner.Describe().Thinking != "",
	}
}

func (m *Model) architecture() string { return m.llama.Metadata("general.architecture") }

func (m *Model) newPlanner(window int) (*turn.Planner, error) {
	bos, addBOS := m.llama.BOS()
	config := turn.Config{
		Template: m.options.Template, Vocab: m.Vocab, Tokenizer: m,
		BOS: m.spelling(bos), EOS: m.spelling(m.llama.EOS()), AddBOS: addBOS,
		Window: window, ReasoningBudget: m.options.ReasoningBudget, CallFormat: m.options.CallFormat,
	}
	if config.Template == "" {
		config.Template = m.llama.Metadata("tokenizer.chat_template")
		config.ToolTemplate = m.llama.Metadata("tokenizer.chat_template.tool_use")
	}
	if config.Template == "" {
		return nil, errors.New("the model has no chat template; give one with --chat-template-file")
	}
	return contained(func() (*turn.Planner, error) { return turn.NewPlanner(config) })
}

func (m *Model) spelling(t vocab.Token) string {
	if t < 0 {
		return ""
	}
	return m.Vocab.Piece(t)
}

func (m *Model) layers() scheduler.Layers {
	return scheduler.Layers{Recurrent: m.llama.HasRecurrentState(), Sliding: m.llama.SlidingWindow() > 0}
}

// recommendedSampling returns the settings that a model's makers put in its file.
func recommendedSampling(m *llama.Model) sampler.Settings {
	read := func(key string, otherwise float64) float64 {
		if value, err := strconv.ParseFloat(m.Metadata("general.sampling."+key), 64); err == nil && value >= 0 {
			return value
		}
		return otherwise
	}
	s := sampler.Defaults
	s.Temperature, s.TopK = read("temp", s.Temperature), int(read("top_k", float64(s.TopK)))
	s.TopP, s.MinP = read("top_p", s.TopP), read("min_p", s.MinP)
	if penalty := read("penalty_repeat", 0); penalty > 0 {
		s.RepeatPenalty = penalty
	}
	return s
}
