// Package eval puts the same cases to models in several ways, and keeps the transcripts, so that a
// run can be resumed and judged again without a model.
//
// Its sub-packages read cases (suite, bfcl), run one (trial), find where it failed (judge) and
// present the findings (report).
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"tcserve/internal/agent/connect"
	"tcserve/internal/agent/llm"
	"tcserve/internal/eval/suite"
	"tcserve/internal/eval/trial"
	"tcserve/internal/hub"
	"tcserve/internal/models"
)

// An Experiment is every case, in every variant, on every target.
type Experiment struct {
	Cases    []suite.Case
	Variants []trial.Variant
	// Targets are used one after another, so only one model need be in memory.
	Targets []connect.Options
	// Variables are the NAME=value pairs that set up a server that has to be started.
	Variables []string
	Settings  trial.Settings
	// Jobs is how many requests may be under way at once.
	Jobs int
}

// A Run is one variant on one target.
type Run struct {
	// URL and Model are as the target has them.
	URL, Model string
	Server     trial.Server
	Variant    trial.Variant
	// Transcripts has one for each case, unless the variant has a [trial.Variant.Refusal].
	Transcripts []trial.Transcript
}

// A Progress is told of the work on each target, by one goroutine at a time.
type Progress interface {
	// Begin gives the number of trials that the journal has, and the number that are left.
	Begin(model string, recalled, todo int)
	// Advance follows each of those.
	Advance()
}

// id is the same for experiments that start with the same trials. Later targets are no part of it, since
// a typo in one shows only after the first has run, and correcting it must not lose that work.
func (e *Experiment) id() string {
	var parts []any
	for _, c := range e.Cases {
		parts = append(parts, c.Question)
	}
	return digest(parts, e.setup(e.Targets[0]), e.Variants)
}

func (e *Experiment) setup(target connect.Options) string {
	return digest(target.URL, target.Model, e.serverSettings(target), e.Settings.Temperature, e.Settings.MaxTokens)
}

func mayStart(target connect.Options) bool { return target.URL == "" && target.Model != "" }

func (e *Experiment) serverSettings(target connect.Options) []string {
	if !mayStart(target) {
		return nil
	}
	return slices.Concat(target.ServerFlags, e.Variables)
}

// files returns a digest that changes with the model's file, and with any that a setting names, such as
// a template. It goes by size and time, since a model is slow to read, and is empty if the model is not on disk.
func (e *Experiment) files(ctx context.Context, target connect.Options) string {
	if !mayStart(target) {
		return ""
	}
	offline, cancel := context.WithCancel(ctx)
	cancel() // So that nothing is downloaded.
	model, err := models.Resolve(offline, target.Model, func(hub.Activity, hub.File, int64) {})
	if err != nil {
		return ""
	}
	paths, stamps := []string{model.Path}, []int64{model.Bytes}
	for _, setting := range e.serverSettings(target) {
		_, value, _ := strings.Cut(setting, "=")
		paths = append(paths, setting, value)
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			stamps = append(stamps, info.Size(), info.ModTime().UnixNano())
		}
	}
	return digest(stamps)
}

// Run carries out the trials that the journal lacks.
func (e *Experiment) Run(ctx context.Context, journal *Journal, progress Progress) (runs []Run, err error) {
	for _, target := range e.Targets {
		s := &session{Experiment: e, journal: journal, progress: progress, setup: e.setup(target)}
		if target.Model == "" || !s.recall(e.files(ctx, target)) { // Without a name, only the server knows which model is meant.
			if err := s.run(ctx, target); err != nil {
				return nil, err
			}
		}
		for _, v := range e.Variants {
			run := Run{URL: target.URL, Model: target.Model, Server: s.server, Variant: v}
			if v.Refusal(s.server) == "" {
				for _, c := range e.Cases {
					run.Transcripts = append(run.Transcripts, journal.transcripts[s.key(c, v)])
				}
			}
			runs = append(runs, run)
		}
	}
	return runs, nil
}

// A session is the work on one target.
type session struct {
	*Experiment
	setup    string
	server   trial.Server
	progress Progress

	mu      sync.Mutex
	journal *Journal
}

// A job is the trials of one case that can share requests.
type job struct {
	suite.Case
	variants []trial.Variant
}

func (s *session) key(c suite.Case, v trial.Variant) key {
	return key{Case: c.ID, Question: digest(c.Question), Setup: s.setup, Server: s.server, Variant: v}
}

// recall reports whether the journal has all of the target's trials, so that no server is needed.
func (s *session) recall(files string) bool {
	var known bool
	if s.server, known = s.journal.servers[s.setup]; !known {
		return false
	}
	s.server.Files = cmp.Or(files, s.server.Files) // Judging again needs no model.
	_, recalled, todo := s.plan()
	if todo == 0 {
		s.progress.Begin(s.server.Model, recalled, todo)
	}
	return todo == 0
}

// plan returns the jobs that are left, which include those that a server failed. A case's jobs are
// neighbours, so that the server's cache serves all but the first. They take turns at being first, so
// that their times can be compared.
func (s *session) plan() (jobs []job, recalled, todo int) {
	for n, c := range s.Cases {
		var own []job
		for _, v := range s.Variants {
			if v.Refusal(s.server) != "" {
				continue
			}
			if t, ok := s.journal.transcripts[s.key(c, v)]; ok && t.ServerError == "" {
				recalled++
				continue
			}
			todo++
			if i := slices.IndexFunc(own, func(j job) bool { return j.variants[0].Unguarded(s.server) == v.Unguarded(s.server) }); i >= 0 {
				own[i].variants = append(own[i].variants, v)
			} else {
				own = append(own, job{c, []trial.Variant{v}})
			}
		}
		for i := range own {
			jobs = append(jobs, own[(n+i)%len(own)])
		}
	}
	return jobs, recalled, todo
}

func (s *session) run(ctx context.Context, target connect.Options) error {
	open := connect.Open
	if target.URL != "" { // Or a server that is down would get the scores of one that was started in its place.
		open = connect.Attach
	}
	connection, err := open(ctx, target)
	if err != nil {
		return err
	}
	defer connection.Close()
	s.server = trial.Server{Model: connection.Model.Name, TCServe: connection.Model.Owner == "tcserve", Files: s.files(ctx, target)}
	jobs, recalled, todo := s.plan()
	s.progress.Begin(s.server.Model, recalled, todo)
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(s.Jobs)
	for _, j := range jobs {
		group.Go(func() error { return s.work(ctx, connection.Client, j) })
	}
	return group.Wait()
}

func (s *session) work(ctx context.Context, client *llm.Client, j job) error {
	sender := trial.NewSender(client, s.server.Model, j.variants[0].Unguarded(s.server), s.Settings)
	for _, v := range j.variants {
		transcript := trial.Run(ctx, j.Question, v, sender)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if transcript.ServerError != "" {
			if _, err := connect.Models(ctx, client); err != nil && !errors.Is(err, llm.ErrNotFound) {
				return fmt.Errorf("the server has gone: %w", err)
			}
		}
		if err := s.record(record{s.key(j.Case, v), transcript}); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) record(r record) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.progress.Advance()
	return s.journal.add(r)
}
