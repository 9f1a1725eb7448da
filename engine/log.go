package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"tcserve/chat"
	"tcserve/engine/scheduler"
	"tcserve/turn"
)

var finishNames = map[chat.Finish]string{chat.FinishStop: "stop", chat.FinishCalls: "calls", chat.FinishLength: "length"}

// logTurn writes a request's one line, which holds numbers and never its text.
func logTurn(model string, t *turn.Turn, r scheduler.Report, done chat.Event, err error) {
	level, outcome := slog.LevelInfo, finishNames[done.Finish]
	if errors.Is(err, context.Canceled) {
		outcome = "cancelled"
	} else if err != nil {
		level, outcome = slog.LevelWarn, "failed"
	}
	fields := []any{"model", model, "outcome", outcome, "prompt", len(t.Prompt), "cached", r.Cached, "reply", done.Usage.Completion}
	if forced := done.Work.Forced; forced > 0 {
		fields = append(fields, "forced", forced)
	}
	if r.Drafted > 0 {
		fields = append(fields, "drafts", fmt.Sprintf("%d/%d", r.DraftsAccepted, r.Drafted))
	}
	if !r.FirstToken.IsZero() {
		fields = append(fields, "first_token", r.FirstToken.Sub(r.Submitted).Round(time.Millisecond))
	}
	fields = append(fields, "total", time.Since(r.Submitted).Round(time.Millisecond))
	if !r.Admitted.IsZero() {
		fields = append(fields, "cache", explainCache(t, r))
	}
	slog.Log(context.Background(), level, "request", fields...)
}

// explainCache says why the rest of a prompt had to be computed.
func explainCache(t *turn.Turn, r scheduler.Report) string {
	var why string
	switch {
	case r.Known == 0:
		return "nothing like it is cached"
	case r.Diverged:
		why = fmt.Sprintf("differs from a cached prompt at token %d, %s", r.Known, place(t.Boundaries, r.Known))
	default:
		why = fmt.Sprintf("continues a cached prompt from token %d", r.Known)
	}
	if r.Cached < r.Known {
		why += fmt.Sprintf("; the nearest snapshot was %d tokens earlier", r.Known-r.Cached)
	}
	if r.FromDisk {
		why += "; read from disk"
	}
	return why
}

// place names the part of a prompt that holds a position.
func place(boundaries []turn.Boundary, position int) string {
	for _, b := range boundaries {
		switch {
		case b.At <= position:
		case b.Kind == turn.AfterTools:
			return "in the tools"
		case b.Kind == turn.AfterSystem:
			return "in the system text"
		}
	}
	return "in the messages"
}
