package draft

import (
	"math/bits"
	"time"
)

// Costs is how long a forward pass takes on this device, by its number of tokens, learned from
// the passes that were needed anyway. The curve is far from straight: on an M4, 8 tokens cost
// 6.5 times as much as one, and 64 no more than 8. The zero value knows nothing.
type Costs struct {
	// points holds one running mean for each power of two.
	points [16]struct{ tokens, seconds float64 }
}

// newWeight is a measurement's share in a running mean.
const newWeight = 0.3

// Record adds a measured pass.
func (c *Costs) Record(tokens int, took time.Duration) {
	p := &c.points[min(bits.Len(uint(tokens-1)), len(c.points)-1)]
	weight := newWeight
	if p.tokens == 0 {
		weight = 1
	}
	p.tokens += weight * (float64(tokens) - p.tokens)
	p.seconds += weight * (took.Seconds() - p.seconds)
}

// Seconds estimates a pass, along straight lines between the measured points.
func (c *Costs) Seconds(tokens int) float64 {
	n := float64(tokens)
	var lowTokens, lowSeconds float64
	for _, p := range c.points {
		if p.tokens >= n && p.tokens > 0 {
			return lowSeconds + (p.seconds-lowSeconds)*(n-lowTokens)/(p.tokens-lowTokens)
		}
		if p.tokens > 0 {
			lowTokens, lowSeconds = p.tokens, p.seconds
		}
	}
	if lowTokens == 0 {
		return 0
	}
	return lowSeconds * n / lowTokens
}
