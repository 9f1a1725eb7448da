package scheduler

import (
	"log/slog"

	"tcserve/engine/cache"
)

// restore moves a sequence's pieces into its slot. One that is on disk is read by another
// goroutine, which then has the loop carry on from here.
func (s *Scheduler) restore(q *sequence) {
	for len(q.restoring) > 0 {
		piece := &q.restoring[0]
		if piece.State == nil {
			go s.read(q, piece)
			return
		}
		err := s.apply(q.slot, piece)
		if err == nil {
			piece.State, q.restoring = nil, q.restoring[1:]
			continue
		}
		// llama.cpp does not say why it refused, but a full pool is the likely cause. Relieving it
		// may park q itself, which ends the loop.
		if needsCells := !piece.Snapshot || s.config.Layers.Sliding; needsCells && s.relieve() {
			continue
		}
		s.abandon(q, piece, err)
	}
}

func (s *Scheduler) apply(slot int, piece *cache.Piece) error {
	if piece.Snapshot {
		return s.memory.Restore(slot, piece.State, true)
	}
	return s.memory.appendAttention(slot, piece.State, piece.Start, piece.End)
}

func (s *Scheduler) read(q *sequence, piece *cache.Piece) {
	state, err := s.cache.Read(piece.File)
	s.send(func() {
		switch {
		case q.finished || len(q.restoring) == 0 || piece != &q.restoring[0]: // Cancelled or parked meanwhile.
		case err != nil:
			s.abandon(q, piece, err)
		default:
			piece.State = state
			s.restore(q)
		}
	})
}

// abandon treats a piece as a miss, and has the sequence start again from what remains.
func (s *Scheduler) abandon(q *sequence, piece *cache.Piece, cause error) {
	slog.Debug("cached state not restored", "error", cause)
	s.cache.Forget(*piece)
	s.requeue(q)
}
