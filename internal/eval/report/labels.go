package report

import (
	"fmt"
	"slices"
	"strings"

	"tcserve/internal/agent/tool"
	"tcserve/internal/eval"
	"tcserve/internal/eval/judge"
	"tcserve/internal/eval/trial"
)

const maxNoteBytes = 400

// name says what a run is, with no more than it takes to tell it from the others.
func name(run eval.Run, all []eval.Run) string {
	v, parts := run.Variant, []string{run.Server.Model}
	namesakes := slices.DeleteFunc(slices.Clone(all), func(other eval.Run) bool { return other.Server.Model != run.Server.Model })
	if slices.ContainsFunc(namesakes, func(other eval.Run) bool { return other.Model != run.Model }) {
		parts[0] = run.Model
	}
	if run.URL != "" && slices.ContainsFunc(namesakes, func(other eval.Run) bool { return other.URL != run.URL }) {
		parts = append(parts, "at "+run.URL)
	}
	switch {
	case v.Mode == trial.Guarded && !run.Server.TCServe:
		parts = append(parts, "default+guard")
	case v.Mode == trial.Strict && !run.Server.TCServe:
		parts = append(parts, "strict requested")
	default:
		parts = append(parts, string(v.Mode))
	}
	if v.Format != "" {
		parts = append(parts, v.Format)
	}
	if v.Thinking != "" {
		parts = append(parts, "thinking "+v.Thinking)
	}
	if slices.ContainsFunc(all, func(other eval.Run) bool { return other.Variant.Agent != trial.Loop }) {
		parts = append(parts, v.Agent)
	}
	return strings.Join(parts, " ")
}

// annotate says where the run is not what was asked for, as far as its transcripts show.
func (r *Run) annotate(all []*Run) {
	if i := slices.IndexFunc(r.Results, func(result Result) bool { return result.stage == judge.ServerError }); i >= 0 {
		r.note("the server failed on %d of the cases, first with: %s", r.ServerErrors, tool.Clip(r.Results[i].Reason, maxNoteBytes))
	}
	if r.CutReplies > 0 {
		r.note("%d of the replies hit the token limit, or were stopped for repeating themselves", r.CutReplies)
	}
	if r.Judged() == 0 {
		return
	}
	if r.Mode == trial.Strict && !r.source.Server.TCServe && r.Invalid.Total() > 0 {
		r.ignore("strict", "the server delivered invalid calls")
	}
	switch thought := slices.ContainsFunc(r.source.Transcripts, judge.Thought); {
	case r.Thinking == trial.On && !thought:
		r.ignore("thinking", "no reply had a thought")
	case r.Thinking == trial.Off && thought:
		r.ignore("thinking", "the model thought anyway")
	}
	if r.Format == trial.Native && slices.ContainsFunc(all, r.hasPromptsOf) {
		r.ignore("format", "the model has no format of its own, so its calls were prompted")
	}
	if len(r.Ignored) > 0 {
		r.Name += " (" + strings.Join(r.Ignored, " and ") + " ignored)"
	}
}

func (r *Run) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *Run) ignore(setting, evidence string) {
	r.Ignored = append(r.Ignored, setting)
	r.note("%s", evidence)
}

// hasPromptsOf reports whether other is this run in the prompted format, and each of its first prompts was as long.
func (r *Run) hasPromptsOf(other *Run) bool {
	prompted := r.Variant
	prompted.Format = trial.Prompted
	return other.Variant == prompted && other.source.Model == r.source.Model && other.URL == r.URL && other.Judged() > 0 &&
		slices.EqualFunc(r.source.Transcripts, other.source.Transcripts, func(a, b trial.Transcript) bool {
			return len(a.Steps) == 0 || len(b.Steps) == 0 || a.Steps[0].PromptTokens == b.Steps[0].PromptTokens
		})
}
