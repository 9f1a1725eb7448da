package eval

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"tcserve/internal/agent/agenttest"
	"tcserve/internal/agent/connect"
	"tcserve/internal/eval/suite"
	"tcserve/internal/eval/trial"
)

// A rig is an experiment of three cases on a server that is not tcserve.
type rig struct {
	Experiment
	t      *testing.T
	server *agenttest.Server
	path   string

	recalled, todo int
	advance        func()
}

func newRig(t *testing.T, modes string, replies ...agenttest.Reply) *rig {
	r := &rig{t: t, server: agenttest.NewServer(t, replies...), path: filepath.Join(t.TempDir(), "results.jsonl"), advance: func() {}}
	r.Targets, r.Jobs, r.Settings = []connect.Options{{URL: r.server.URL}}, 1, trial.Settings{Timeout: time.Hour}
	r.Variants, _ = trial.Choices{Modes: strings.Fields(modes)}.Variants()
	r.Cases, _ = suite.Parse("cases", strings.Repeat(`{"prompt": "P", "tools": [{"name": "f"}], "calls": []}`+"\n", 3))
	return r
}

func (r *rig) Begin(_ string, recalled, todo int) { r.recalled, r.todo = recalled, todo }
func (r *rig) Advance()                           { r.advance() }

func (r *rig) run(ctx context.Context, recalled, todo int, want error) []Run {
	r.t.Helper()
	journal, err := OpenJournal(r.path)
	if err != nil {
		r.t.Fatal(err)
	}
	defer journal.Close()
	runs, err := r.Run(ctx, journal, r)
	if !errors.Is(err, want) || r.recalled != recalled || r.todo != todo {
		r.t.Fatalf("got %v with %d recalled and %d to do, want %v with %d and %d", err, r.recalled, r.todo, want, recalled, todo)
	}
	return runs
}

func TestResumes(t *testing.T) {
	r := newRig(t, "default", agenttest.Say("1"), agenttest.Reply{Refusal: "no"}, agenttest.Say("3"), agenttest.Say("2"))
	ctx, interrupt := context.WithCancel(t.Context())
	r.advance = interrupt
	r.run(ctx, 0, 3, context.Canceled)

	text, _ := os.ReadFile(r.path)
	if err := os.WriteFile(r.path, append(text, text[:20]...), 0o600); err != nil { // As a crash leaves it.
		t.Fatal(err)
	}
	if got := r.run(t.Context(), 1, 2, nil)[0].Transcripts[1]; !strings.HasSuffix(got.ServerError, "no") {
		t.Errorf("got %+v, want a server error", got)
	}
	for i, got := range r.run(t.Context(), 2, 1, nil)[0].Transcripts {
		if got.Steps[0].Text != fmt.Sprint(i+1) {
			t.Errorf("case %d has %+v", i+1, got)
		}
	}
}

func TestRecallsOnlyTheSameTrial(t *testing.T) {
	r := newRig(t, "default", agenttest.Say("Hello"))
	r.Jobs = 3
	r.run(t.Context(), 0, 3, nil)
	r.Cases[0].AnyCall, r.Cases[1].Prompt = true, "Another"
	r.run(t.Context(), 2, 1, nil)
	r.Settings.Temperature = 1
	r.run(t.Context(), 0, 3, nil)
	r.Targets[0].Model = "other"
	r.run(t.Context(), 0, 3, nil)

	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if got := r.run(ended, 3, 0, nil)[0].Server.Model; got != "other" { // No server can be asked.
		t.Errorf("got the model %q", got)
	}
}

func TestRecallsTheServerThatAnsweredLast(t *testing.T) {
	r := newRig(t, "default", agenttest.Say("Hello"))
	r.Targets[0].Model = "other"
	r.run(t.Context(), 0, 3, nil)
	last, _ := os.ReadFile(r.path)
	var earlier strings.Builder
	for i := range 20 {
		earlier.WriteString(strings.ReplaceAll(string(last), `"other"`, fmt.Sprintf(`"earlier %d"`, i)))
	}
	if err := os.WriteFile(r.path, []byte(earlier.String()+string(last)), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := r.run(t.Context(), 3, 0, nil)[0].Server.Model; got != "other" {
		t.Errorf("got the model %q", got)
	}
}

func TestModesTakeTurnsAndShareRequests(t *testing.T) {
	r := newRig(t, "all", agenttest.Say("Hello"))
	runs := r.run(t.Context(), 0, 9, nil)
	var order strings.Builder
	for _, request := range r.server.Requests() {
		fmt.Fprint(&order, strings.Count(request.String(), "strict"), strings.Count(request.String(), "constrained"), ",")
	}
	if want := "0 0,1 0,1 0,0 0,0 0,1 0,"; order.String() != want || runs[0].Transcripts != nil || len(runs[1].Transcripts) != 3 {
		t.Errorf("got the requests %s, want %s; and the runs %+v", &order, want, runs)
	}
}

func TestJournalRefuses(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	first, err := OpenJournal(path)
	if _, second := OpenJournal(path); err != nil || !strings.Contains(fmt.Sprint(second), "another run") {
		t.Fatal(err, second)
	}
	first.Close()
	const notes = "Notes, with no end of line"
	if err := os.WriteFile(path, []byte(notes), 0o600); err != nil {
		t.Fatal(err)
	}
	_, err = OpenJournal(path)
	if text, _ := os.ReadFile(path); err == nil || string(text) != notes {
		t.Errorf("got %v, and the file has %q", err, text)
	}
}

func TestLoad(t *testing.T) {
	path := filepath.Join(t.TempDir(), "cases.jsonl")
	if err := os.WriteFile(path, []byte("\ufeff"+`{"category": "mine", "prompt": "P", "calls": []}`+"\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, test := range map[string][2][]string{
		"61 <nil>":                  {{Builtin, path}},
		"11 <nil>":                  {{Builtin, path}, {"mine", "recovery"}},
		"both have a case":          {{path, path}},
		`"other"; there are mine`:   {{path}, {"other"}},
		"has none of BFCL's files":  {{filepath.Dir(path)}},
		"no such file or directory": {{path + "x"}},
	} {
		if cases, err := Load(test[0], test[1]); !strings.Contains(fmt.Sprint(len(cases), " ", err), want) {
			t.Errorf("%v: got %d cases and %v, want %s", test, len(cases), err, want)
		}
	}
}

func TestTargets(t *testing.T) {
	const a, b = "http://a.test", "http://b.test"
	for want, test := range map[string][3][]string{
		"//;":                              {},
		a + "/m/k;" + a + "/n/k;":          {{a}, {"m", "n"}, {"k"}},
		a + "/m/;" + b + "/m/k;":           {{a, b}, {"m"}, {"", "k"}},
		"give one --api-key":               {{a, b}, nil, {"k"}},
		"with several --url":               {{a, b}, {"m", "n", "o"}},
		"--url must look like http://127.": {{"a.test"}},
	} {
		targets, err := Targets(test[0], test[1], test[2])
		var got strings.Builder
		for _, target := range targets {
			fmt.Fprintf(&got, "%s/%s/%s;", target.URL, target.Model, target.Key)
		}
		if got.String() != want && !strings.HasPrefix(fmt.Sprint(err), want) {
			t.Errorf("got %s and %v, want %s", &got, err, want)
		}
	}
}

func TestCorrectingALaterTargetKeepsTheEarlierWork(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	r := newRig(t, "default", agenttest.Say("1"))
	for _, second := range []string{"typo", "other"} {
		r.Targets = []connect.Options{{URL: r.server.URL, Model: "fake"}, {URL: r.server.URL, Model: second}}
		journal, err := OpenTemporaryJournal(&r.Experiment)
		if err != nil {
			t.Fatal(err)
		}
		if _, err := r.Run(t.Context(), journal, r); (err != nil) != (second == "typo") {
			t.Errorf("%s: got %v", second, err)
		}
		journal.Close()
	}
	if got := len(r.server.Requests()); got != 6 {
		t.Errorf("got %d requests, want 3 for each model", got)
	}
}
