package main

import (
	"fmt"
	"io"
	"math"
	"slices"
	"text/tabwriter"

	"github.com/go-json-experiment/json"
)

// A score sums up one engine's outcomes. The counts are of schemas.
type score struct {
	Schemas         int     `json:"schemas"`
	Passing         int     `json:"passing"`
	NotCompiled     int     `json:"not_compiled"`
	InvalidAccepted int     `json:"invalid_accepted"`
	ValidRefused    int     `json:"valid_refused"`
	MaskMean        float64 `json:"mask_mean_us"`
	MaskP50         float64 `json:"mask_p50_us"`
	MaskP99         float64 `json:"mask_p99_us"`
	MaskP999        float64 `json:"mask_p999_us"`
	FirstMask       float64 `json:"first_mask_ms"`
	compared, masks int
}

// newScore scores own. Times count only on schemas that the rival compiled too, and at tokens that it reached too.
func newScore(cases []benchCase, own, rival []outcome) score {
	s := score{Schemas: len(cases)}
	var firsts, masks []int64
	for i, o := range own {
		if s.judge(cases[i].valid, o); !o.Compiled || !rival[i].Compiled {
			continue
		}
		firsts = append(firsts, o.FirstMask)
		for j, r := range o.Runs {
			masks = append(masks, r.Masks[:min(len(r.Masks), len(rival[i].Runs[j].Masks))]...)
		}
	}
	slices.Sort(masks)
	s.compared, s.masks = len(firsts), len(masks)
	s.MaskMean, s.FirstMask = thousandths(mean(masks)), thousandths(mean(firsts)/1000)
	s.MaskP50, s.MaskP99, s.MaskP999 = thousandths(quantile(masks, 0.5)), thousandths(quantile(masks, 0.99)), thousandths(quantile(masks, 0.999))
	return s
}

func (s *score) judge(valid []bool, o outcome) {
	if !o.Compiled {
		s.NotCompiled++
		return
	}
	var invalidAccepted, validRefused int
	for i, r := range o.Runs {
		if r.Accepted && !valid[i] {
			invalidAccepted = 1
		} else if !r.Accepted && valid[i] {
			validRefused = 1
		}
	}
	s.InvalidAccepted += invalidAccepted
	s.ValidRefused += validRefused
	s.Passing += 1 - max(invalidAccepted, validRefused)
}

func mean(times []int64) float64 {
	var sum int64
	for _, t := range times {
		sum += t
	}
	return float64(sum) / float64(max(len(times), 1))
}

func quantile(sorted []int64, q float64) float64 {
	if len(sorted) == 0 {
		return 0
	}
	return float64(sorted[int(math.Ceil(q*float64(len(sorted))))-1])
}

func thousandths(x float64) float64 { return math.Round(x) / 1000 }

// report writes a table, and then a line of JSON with our cold run and llguidance's.
func report(w io.Writer, cases []benchCase, cold, warm, theirs []outcome, cacheSize int) error {
	ours, again, rival := newScore(cases, cold, theirs), newScore(cases, warm, theirs), newScore(cases, theirs, cold)
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "\tpassing\tnot compiled\tinvalid accepted\tvalid refused\tmean µs\tp50\tp99\tp99.9\tfirst mask ms\t")
	for i, s := range []score{ours, again, rival} {
		fmt.Fprintf(table, "%s\t%d (%.1f%%)\t%d\t%d\t%d\t%.1f\t%.1f\t%.1f\t%.1f\t%.2f\t\n",
			[]string{"tcserve, cold", "tcserve, warm", "llguidance"}[i], s.Passing, 100*float64(s.Passing)/float64(s.Schemas),
			s.NotCompiled, s.InvalidAccepted, s.ValidRefused, s.MaskMean, s.MaskP50, s.MaskP99, s.MaskP999, s.FirstMask)
	}
	if err := table.Flush(); err != nil {
		return err
	}
	fmt.Fprintf(w, "Times are of %d masks on the %d schemas that both compile.\n", ours.masks, ours.compared)
	fmt.Fprintf(w, "The cold run starts with an empty cache, and the warm run repeats it. The cache ended at %.1f MB.\n", float64(cacheSize)/1e6)
	line, err := json.Marshal(struct {
		Ours  score `json:"tcserve"`
		Rival score `json:"llguidance"`
	}{ours, rival})
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "%s\n", line)
	return err
}
