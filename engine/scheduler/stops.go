package scheduler

import (
	"log/slog"
	"slices"

	"tcserve/engine/cache"
	"tcserve/turn"
	"tcserve/vocab"
)

const (
	// minStopGain is the fewest tokens that a snapshot inside a prompt must save. It ends a
	// batch there, and on Metal a pass of 8 tokens takes as long as one of 64.
	minStopGain = 64
	// minEndGain is the same for the end of a sequence, where a snapshot costs only its copy.
	minEndGain = 16

	// preambleStride spaces the snapshots in tools and system text, where clients put paths and
	// dates; historyStride spaces those among the messages.
	preambleStride = 512
	historyStride  = 2048

	// tailSlack allows for a reminder that is longer than the last one. It is under minStopGain, so
	// that the place where the next prompt parts gets no snapshot of its own.
	tailSlack = 48
)

// projectTails are lengths of system text to keep a snapshot before. Clients end that text with what
// belongs to the project and the day, so there a second project will part from the first.
var projectTails = [...]int{192, 512, 1536}

// A stop is a position in a prompt at which a snapshot is taken.
type stop struct {
	at   int
	rank cache.Rank
}

// planStops chooses the snapshots for the tokens still to compute: first where prompts are known
// or likely to branch, then enough others that no branch falls far behind one.
func (q *sequence) planStops(match cache.Match, droppedTail int) {
	var likely []stop
	var messages []int
	preamble := 0
	for _, b := range q.boundaries {
		switch b.Kind {
		case turn.AfterTools, turn.AfterSystem:
			likely, preamble = append(likely, stop{b.At, cache.Anchor}), b.At
		case turn.BeforeQuestion:
			likely = append(likely, stop{b.At, cache.Anchor})
		case turn.Kept:
			likely = append(likely, stop{b.At, cache.Anchor})
			// Clients put pages of context before the user's own few words.
			if b.At-max(q.computed, preamble) >= historyStride/2 {
				likely = append(likely, stop{b.At - projectTails[0], cache.Anchor})
			}
		case turn.BeforeReply:
			likely = append(likely, stop{b.At, cache.Passing})
		case turn.AfterMessage:
			messages = append(messages, b.At)
		}
	}
	if match.Diverged {
		likely = append(likely, stop{match.Known, cache.Anchor})
	}
	slices.SortFunc(likely, func(a, b stop) int { return a.at - b.at })

	q.stops = nil
	for _, s := range likely {
		q.addStopIfClear(s, minStopGain)
	}
	// A client that took a reminder off the end of its last prompt will take it off this one too.
	if at := q.prompt - droppedTail - tailSlack; droppedTail > 0 && at-q.computed >= 2*minStopGain {
		q.addStopIfClear(stop{at, cache.Passing}, tailSlack/2)
	}
	// A prompt that has come twice may come again, as when a user asks for another reply.
	if last := q.prompt - 1; match.Known == last {
		q.addStopIfClear(stop{last, cache.Passing}, minEndGain)
	}
	for _, tail := range projectTails {
		q.addStopIfClear(stop{preamble - tail, cache.Anchor}, fullRate)
	}
	for at := q.computed + preambleStride; at < preamble; at += preambleStride {
		q.addStopIfClear(stop{at, cache.Passing}, preambleStride/2)
	}
	for _, at := range messages {
		q.addStopIfClear(stop{at, cache.Passing}, historyStride/2)
	}
	for at := q.computed + historyStride; at < q.prompt; at += historyStride / 4 {
		q.addStopIfClear(stop{at, cache.Passing}, historyStride)
	}
}

// droppedTail returns how many tokens q lacks of the end of the recent prompt that it parts from at
// known, or 0 if that prompt's boundaries foretold as much.
func (s *Scheduler) droppedTail(q *sequence, known int) int {
	unforeseen := func(b turn.Boundary) bool { return b.At > known && (b.Kind == turn.Kept || b.Kind == turn.BeforeReply) }
	for _, r := range slices.Backward(s.recent) {
		if vocab.CommonPrefix(r.tokens, q.tokens) == known && slices.ContainsFunc(r.boundaries, unforeseen) {
			return r.prompt - known
		}
	}
	return 0
}

// addStopIfClear adds a stop that is at least gap tokens from the start and from every other.
func (q *sequence) addStopIfClear(s stop, gap int) {
	near := func(other stop) bool { return max(other.at-s.at, s.at-other.at) < gap }
	if s.at-q.computed >= gap && s.at < q.prompt && !slices.ContainsFunc(q.stops, near) {
		q.addStop(s)
	}
}

func (q *sequence) addStop(s stop) {
	i, found := slices.BinarySearchFunc(q.stops, s.at, func(s stop, at int) int { return s.at - at })
	if !found {
		q.stops = slices.Insert(q.stops, i, s)
	}
	q.stops[i].rank = max(q.stops[i].rank, s.rank)
}

// checkpointIfDue saves a sequence that has reached a stop. Without snapshots any position will
// do, so it saves a segment at a time, which spreads out the copying.
func (s *Scheduler) checkpointIfDue(q *sequence) {
	switch {
	case len(q.stops) > 0 && q.stops[0].at == q.computed:
		s.checkpoint(q, q.stops[0].rank)
		q.stops = q.stops[1:]
	case !s.config.Layers.NeedSnapshots() && q.computed-q.cached >= cache.SegmentTokens:
		s.checkpoint(q, cache.Passing)
	}
}

func (s *Scheduler) checkpoint(q *sequence, rank cache.Rank) {
	if err := s.cache.Add(q.held(), rank, slotSource{s.memory, q.slot}); err != nil {
		slog.Warn("a prompt could not be cached", "error", err)
	}
	q.cached = q.computed
}
