package main

import (
	"fmt"
	"io"
	"os"
	"slices"
	"text/tabwriter"
)

// A column holds one figure for each scene.
type column struct {
	name   string
	values []float64
}

// figures are one server's results.
type figures struct {
	wait     column  // Seconds.
	reported column  // Tokens computed, by the server's own usage, which leaves out drafts.
	counted  column  // Tokens computed, by the shim.
	priced   column  // Seconds.
	overrun  float64 // Seconds of the wait by which paced work took more than its price.
}

// figures sums up a playing. Time that was paced at a speed is scaled back, and the rest counts as it was.
func (p *playing) figures(speed float64) (figures, error) {
	empty := func() column { return column{p.server.name, make([]float64, len(p.day))} }
	f := figures{empty(), empty(), empty(), empty(), 0}
	var log []byte
	if p.scripted {
		var err error
		if log, err = os.ReadFile(p.server.workLog()); err != nil {
			return f, err
		}
	}
	for i, scene := range p.day {
		for _, e := range slices.Concat(scene.lanes...) {
			f.reported.values[i] += float64(p.results[e].usage.computed())
		}
		w, err := workDuring(string(log), p.waits[i])
		if err != nil {
			return f, err
		}
		f.wait.values[i], f.counted.values[i], f.priced.values[i] = p.waits[i].seconds(), w.tokens, w.price
		if speed > 0 {
			f.wait.values[i] += w.seconds * (speed - 1)
			f.overrun += w.seconds*speed - w.price
		}
	}
	return f, nil
}

// report prints the tables. The last figures are tcserve's.
func (a agent) report(w io.Writer, needed []float64, all []figures) {
	var wait, priced []column
	reported, counted := []column{{"Needed", needed}}, []column{{"Needed", needed}}
	for _, f := range all {
		wait, priced = append(wait, f.wait), append(priced, f.priced)
		reported, counted = append(reported, f.reported), append(counted, f.counted)
	}
	table(w, "Wait in seconds", "%.1f", a.day, wait)
	for _, f := range all {
		if share := f.overrun / sum(f.priced.values); share > 0.02 {
			fmt.Fprintf(w, "\nUnder %s this machine fell %.0f%% behind the pace. Use a quieter one, or a lower --speed.\n", f.wait.name, 100*share)
		}
	}
	if a.scripted {
		table(w, "Wait in seconds, priced from the log of work as a 27B on an M4", "%.1f", a.day, priced)
		table(w, "Tokens computed while the user waits, counted at the library, drafts included", "%.0f", a.day, counted)
	}
	table(w, "Tokens computed while the user waits, from each reply's usage, drafts aside", "%.0f", a.day, reported)
}

// table prints columns in Markdown, then the ratio of the last to each of the others.
func table(w io.Writer, title, format string, day []scene, columns []column) {
	ours, others := columns[len(columns)-1], columns[:len(columns)-1]
	fmt.Fprintf(w, "\n%s\n\n", title)
	out := tabwriter.NewWriter(w, 0, 0, 1, ' ', 0)
	defer out.Flush()

	header, rule := "| Scene\t|", "| ---\t|"
	for _, c := range columns {
		header, rule = header+" "+c.name+"\t|", rule+" --:\t|"
	}
	for _, c := range others {
		header, rule = header+" "+ours.name+" / "+c.name+"\t|", rule+" --:\t|"
	}
	fmt.Fprintf(out, "%s\n%s\n", header, rule)

	row := func(name string, from, to int) {
		fmt.Fprintf(out, "| %s\t|", name)
		for _, c := range columns {
			fmt.Fprintf(out, " "+format+"\t|", sum(c.values[from:to]))
		}
		for _, c := range others {
			fmt.Fprintf(out, " %.2f\t|", sum(ours.values[from:to])/sum(c.values[from:to]))
		}
		fmt.Fprintln(out)
	}
	for i, scene := range day {
		if row(scene.name, i, i+1); i+1 == coreScenes {
			row("**The day**", 0, coreScenes)
		}
	}
	if len(day) > coreScenes {
		row("**With the extra scenes**", 0, len(day))
	}
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}
