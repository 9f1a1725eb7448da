package scheduler

import (
	"errors"

	"tcserve/vocab"
)

// ErrNoRoom is a device's answer to a batch that does not fit. Nothing of it was computed.
var ErrNoRoom = errors.New("no room for the batch")

// A Device is a model's context: numbered slots that each hold a sequence, over one pool of
// attention cells. It is all that the scheduler knows of llama.cpp, and where tests step in.
// Package llama gives each method's contract.
type Device interface {
	// Process computes a batch. Its rows are the spans' new tokens, in order.
	Process(spans []Span) error
	Logits(row int) []float32
	Copy(from, to, start, end int)
	Truncate(slot, length int)
	Save(slot int, partial bool) ([]byte, error)
	Restore(slot int, state []byte, partial bool) error
	Rest()
	Close()
}

// A Span is one sequence's part of a batch.
type Span struct {
	Slot    int
	Tokens  []vocab.Token // The whole sequence, up to the end of the span.
	Prompt  int           // How many of them the request gave.
	From    int           // How many of them the slot already holds.
	Outputs int           // How many of the last get logits.
}

// Layers says which kinds of layer a model has beside full attention.
type Layers struct {
	Recurrent bool // Their state cannot be cut back at all.
	Sliding   bool // Their state can be cut back only within the last batch.
}

// NeedSnapshots reports whether a sequence can be resumed only where a snapshot was taken.
func (l Layers) NeedSnapshots() bool { return l.Recurrent || l.Sliding }

// memory moves state between a device's slots and the cache. llama.cpp saves and restores only
// whole sequences, so ranges pass through a scratch slot, which is empty between calls.
type memory struct {
	Device
	layers  Layers
	scratch int
	blank   []byte // A snapshot that holds next to nothing.
}

func newMemory(d Device, layers Layers, scratch int) (*memory, error) {
	m := &memory{Device: d, layers: layers, scratch: scratch}
	defer m.clear(scratch)
	// Restoring no cells at all leaves a sliding window as it is, so that blank holds one.
	if layers.Sliding && !layers.Recurrent {
		if err := d.Process([]Span{{Slot: scratch, Tokens: []vocab.Token{0}}}); err != nil {
			return nil, err
		}
	}
	var err error
	m.blank, err = d.Save(scratch, true)
	return m, err
}

func (m *memory) clear(slot int) { m.Truncate(slot, 0) }

// shareAttention gives an empty slot the attention cells of a range of another, and nothing else.
func (m *memory) shareAttention(from, to, start, end int) error {
	m.Copy(from, to, start, end)
	if !m.layers.NeedSnapshots() {
		return nil
	}
	return m.Restore(to, m.blank, true)
}

// appendAttention adds a range of saved attention cells to a slot.
func (m *memory) appendAttention(slot int, state []byte, start, end int) error {
	defer m.clear(m.scratch)
	if err := m.Restore(m.scratch, state, false); err != nil {
		return err
	}
	m.Copy(m.scratch, slot, start, end)
	return nil
}

// slotSource saves a slot's state for the cache.
type slotSource struct {
	*memory
	slot int
}

func (s slotSource) Attention(start, end int) ([]byte, error) {
	defer s.clear(s.scratch)
	if err := s.shareAttention(s.slot, s.scratch, start, end); err != nil {
		return nil, err
	}
	return s.Save(s.scratch, false)
}

func (s slotSource) Snapshot() ([]byte, error) { return s.Save(s.slot, true) }
