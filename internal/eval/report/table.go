package report

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"tcserve/internal/agent/terminal/printable"
	"tcserve/internal/eval/judge"
)

// WriteTable writes the report for a terminal: the scores, the failures by stage, and any notes.
func (r *Report) WriteTable(out io.Writer) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "RUN\tPASSED\t95% INTERVAL\tAGAINST THE FIRST\tINVALID CALLS\tTOKENS\tSECONDS")
	for _, run := range r.Runs {
		fmt.Fprintf(table, "%s\t%d/%d\t%s\t%s\t%d\t%s\t%.1f\n",
			oneLine(run.Name), run.Passed, run.Judged(), run.Rate(), run.Paired, run.Invalid.Total(), run.TokenCount(), run.Seconds)
	}
	fmt.Fprintln(table, "\nFAILURES\tTOOL CHOICE\tARG SCHEMA\tARG VALUES\tPARSING\tEXECUTION\tINTERPRETATION\tSERVER ERROR")
	for _, run := range r.Runs {
		fmt.Fprint(table, oneLine(run.Name))
		for _, count := range run.stages[judge.ToolChoice:] {
			fmt.Fprintf(table, "\t%d", count)
		}
		fmt.Fprintln(table)
	}
	fmt.Fprintln(table, "\nTokens written and seconds are means for one case.")
	for _, note := range r.Notes() {
		fmt.Fprintln(table, oneLine(note))
	}
	return table.Flush()
}

func oneLine(text string) string { return strings.Join(strings.Fields(printable.Prose(text)), " ") }

// Notes returns a sentence for each note of a run, and for each run that was skipped.
func (r *Report) Notes() (notes []string) {
	for i, run := range r.Runs {
		for _, note := range run.Notes {
			switch {
			case len(r.Runs) == 1 || slices.ContainsFunc(r.Runs, func(other *Run) bool { return !slices.Contains(other.Notes, note) }):
				notes = append(notes, run.Name+": "+note+".")
			case i == 0:
				notes = append(notes, "In each run, "+note+".")
			}
		}
	}
	for _, skipped := range r.Skipped {
		notes = append(notes, skipped.Name+" was not run: "+skipped.Reason+".")
	}
	return notes
}

// Rate is the share that passed, with its interval.
func (r *Run) Rate() string {
	if r.Judged() == 0 {
		return "-"
	}
	return fmt.Sprintf("%.0f%% (%.0f-%.0f)", 100*r.Accuracy, 100*r.Interval[0], 100*r.Interval[1])
}

// TokenCount is the mean of the tokens written, if the server counts them.
func (r *Run) TokenCount() string {
	if r.Tokens == 0 {
		return "-"
	}
	return fmt.Sprintf("%.0f", r.Tokens)
}

func (p *Paired) String() string {
	switch {
	case p == nil:
		return "-"
	case p.P < 0.001:
		return fmt.Sprintf("+%d -%d, p<0.001", p.Won, p.Lost)
	}
	return fmt.Sprintf("+%d -%d, p=%.3f", p.Won, p.Lost, p.P)
}
