package report

import "math"

// z is the normal quantile for 95%.
const z = 1.959964

// wilson returns the 95% score interval of a proportion, which holds up for few cases and near 0 and 1.
func wilson(successes, trials int) [2]float64 {
	k, n := float64(successes), float64(trials)
	centre, spread := k+z*z/2, z*math.Sqrt(k*(n-k)/max(n, 1)+z*z/4)
	return [2]float64{max(centre-spread, 0) / (n + z*z), min((centre+spread)/(n+z*z), 1)}
}

// mcNemar returns the exact two-sided p-value for the cases on which two runs disagree: the chance
// that a fair coin splits them at least as unevenly.
func mcNemar(won, lost int) float64 {
	logFactorial := func(n int) float64 {
		value, _ := math.Lgamma(float64(n + 1))
		return value
	}
	n, tail := won+lost, 0.0
	for k := range min(won, lost) + 1 {
		tail += math.Exp(logFactorial(n) - logFactorial(k) - logFactorial(n-k) - float64(n)*math.Ln2)
	}
	return min(2*tail, 1)
}
