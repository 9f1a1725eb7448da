package turn

import (
	"math"

	"tcserve/chat"
	"tcserve/template"
)

// DefaultReasoningBudget is the tokens of thought for a request that names no effort.
const DefaultReasoningBudget = 2048

// effortBudgets gives each effort's tokens of thought. A 27B model on a Mac Mini writes six tokens
// a second, so they run from twenty seconds to three quarters of an hour.
var effortBudgets = map[chat.Effort]int{
	chat.EffortMinimal: 128,
	chat.EffortLow:     512,
	chat.EffortMedium:  1024,
	chat.EffortHigh:    2048,
	chat.EffortXHigh:   4096,
	chat.EffortMax:     16384,
}

// answerRoom is how many tokens a thought must leave for the answer, or half of all if that is less.
const answerRoom = 1024

// thoughtBudget returns the tokens of thought that a request may have. Zero turns thinking off.
func thoughtBudget(asked *int, want template.Thinking, fallback int) int {
	switch {
	case want.Enabled != nil && !*want.Enabled:
		return 0
	case asked != nil && *asked < 0:
		return math.MaxInt32
	case asked != nil:
		return *asked
	case effortBudgets[want.Effort] > 0:
		return effortBudgets[want.Effort]
	case fallback == 0 && want.Enabled != nil: // Off by default, but this request asks.
		return DefaultReasoningBudget
	default:
		return fallback
	}
}

// minThinkingReply is the least limit that has room for a thought. Closing one takes up to six tokens.
const minThinkingReply = 16

func leaveRoomToAnswer(budget, maxTokens int) int {
	if maxTokens < minThinkingReply {
		return 0
	}
	return min(budget, max(maxTokens/2, maxTokens-answerRoom))
}
