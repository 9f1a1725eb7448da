package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"

	"tcserve/internal/agent/terminal/printable"
	"tcserve/internal/agent/tool"
	"tcserve/internal/eval/judge"
	"tcserve/internal/eval/suite"
	"tcserve/internal/eval/trial"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	style template.CSS
)

// maxShownBytes of one text are in the page. The results file has all of it.
const maxShownBytes = 16 << 10

type page struct {
	*Report
	Style      template.CSS
	Cases      int
	Stages     []stageView
	Categories []categoryView
	Failed     []caseView
}

type stageView struct{ Class, Name string }

type segment struct {
	stageView
	Count int
}

type categoryView struct {
	Name           string
	Passed, Judged []int // By run.
}

// A caseView is a case that some run did not pass.
type caseView struct {
	suite.Case
	Trials []trialView
}

type trialView struct {
	stageView
	trial.Transcript
	Run, Reason string
	Task        bool
}

func viewOf(stage judge.Stage) stageView { return stageView{outcomes[stage], stage.String()} }

// WriteHTML writes a page that needs no other file and has no script.
func (r *Report) WriteHTML(out io.Writer) error {
	p := page{Report: r, Style: style, Cases: len(r.cases), Categories: r.categories(), Failed: r.failed()}
	for stage := range judge.ServerError + 1 {
		p.Stages = append(p.Stages, viewOf(stage))
	}
	return template.Must(template.New("page").Funcs(template.FuncMap{
		"text":     func(value any) string { return printable.Prose(tool.Clip(fmt.Sprint(value), maxShownBytes)) },
		"percent":  func(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) },
		"segments": (*Run).segments,
	}).Parse(pageSource)).Execute(out, p)
}

func (r *Run) segments() (segments []segment) {
	for stage, count := range r.stages {
		if count > 0 {
			segments = append(segments, segment{viewOf(judge.Stage(stage)), count})
		}
	}
	return segments
}

func (r *Report) categories() (views []categoryView) {
	places := map[string]int{}
	for i, c := range r.cases {
		if _, ok := places[c.Category]; !ok {
			places[c.Category] = len(views)
			views = append(views, categoryView{c.Category, make([]int, len(r.Runs)), make([]int, len(r.Runs))})
		}
		view := views[places[c.Category]]
		for n, run := range r.Runs {
			if run.Results[i].stage != judge.ServerError {
				view.Judged[n]++
			}
			if run.Results[i].stage == judge.Passed {
				view.Passed[n]++
			}
		}
	}
	return views
}

func (r *Report) failed() (views []caseView) {
	for i, c := range r.cases {
		view := caseView{Case: c}
		for _, run := range r.Runs {
			result := run.Results[i]
			view.Trials = append(view.Trials, trialView{viewOf(result.stage), run.source.Transcripts[i], run.Name, result.Reason, c.Task})
		}
		if slices.ContainsFunc(r.Runs, func(run *Run) bool { return run.Results[i].stage != judge.Passed }) {
			views = append(views, view)
		}
	}
	return views
}
