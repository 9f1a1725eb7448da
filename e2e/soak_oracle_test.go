package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"tcserve/internal/scripted"
)

// A lesson is a question whose reply is known. The script fixes the text, which shows whether bytes
// or tokens went astray. The runners-up to each scripted token are the random model's own, and depend
// on all that came before, so they show whether its state did.
type lesson struct {
	question
	text      string
	likeliest []string // From a server that has one slot and no cache.
}

// minAgreement is the share of the likeliest tokens that two runs of a question must have in common.
// Another batch size leaves about 0.97, one wrong range of attention cells 0.84, and a wrong snapshot 0.15.
const minAgreement = 0.9

func agreement(a, b []string) float64 {
	counts, shared := map[string]int{}, 0
	for _, token := range a {
		counts[token]++
	}
	for _, token := range b {
		if counts[token]--; counts[token] >= 0 {
			shared++
		}
	}
	return float64(shared) / float64(max(len(a), len(b), 1))
}

// A syllabus is all that the model says in a soak.
type syllabus struct {
	script  scripted.Script
	lessons []*lesson
	long    *lesson // On Responses its stream is several MB, more than a socket holds.
}

const fileCue = "File it."

// newSyllabus makes conversations that share openings and continue one another, so that most
// questions start from state that was computed for another client.
func newSyllabus(t *testing.T) *syllabus {
	s := &syllabus{}
	s.script.Replies = []scripted.Reply{{Cue: fileCue, Say: []string{tags("file", "ticket", "none", "code", "12a", "count", "-5")}}}
	for _, project := range []string{"Amber", "Birch", "Cedar"} {
		for _, task := range []string{"build", "paint", "weigh"} {
			q := question{system: prose(project, 20)}
			for step := range 3 {
				cue := fmt.Sprintf("%s %s %d?", project, task, step)
				q.turns = append(q.turns, prose(task, 8)+"\n"+cue)
				l := s.teach(q, cue, fmt.Sprintf("Step %d is to %s for %s.", step, task, project))
				s.lessons, q.turns = append(s.lessons, l), append(q.turns, l.text)
			}
		}
	}
	s.long = s.teach(question{system: "Be thorough.", turns: []string{"Recite."}}, "Recite.", prose("Long", 45))

	cold := start(t, soakModel, "--ctx-size", fmt.Sprint(soakWindow), "--parallel", "1", "--cache-ram", "0", "--cache-disk", "0")
	cold.follow(t, s.script)
	defer cold.kill()
	for _, l := range append(s.lessons, s.long) {
		l.likeliest = cold.likeliest(t, l.question)
	}
	l := s.lessons[0]
	foreign := question{system: prose("Other", 20), turns: l.turns}
	share := agreement(l.likeliest, cold.likeliest(t, foreign))
	if t.Logf("with another system text the agreement is %.2f", share); share >= minAgreement {
		t.Fatal("a leak of state would go unseen")
	}
	return s
}

func (s *syllabus) teach(q question, cue, text string) *lesson {
	s.script.Replies = append(s.script.Replies, scripted.Reply{Cue: cue, Say: []string{text}})
	q.turns = slices.Clone(q.turns)
	return &lesson{question: q, text: text}
}

// likeliest asks in raw text, because after a conversation idle time would compute the next lesson's start.
func (s *server) likeliest(t *testing.T, q question) []string {
	t.Helper()
	response, err := post(t.Context(), http.DefaultClient, s.url, rawDialect, q)
	must(t, err)
	body, err := readBody(response, http.StatusOK)
	must(t, err)
	if !strings.Contains(body, `"cached_tokens":0`) {
		t.Fatalf("the reference was not computed cold: %s", body[max(0, len(body)-300):])
	}
	return rawDialect.whole.read(body).likeliest
}

// ticketSchema is new for each number, so a call that fits was written under its own grammar.
func ticketSchema(number int) raw {
	return raw(fmt.Sprintf(`{"type":"object","properties":{"ticket":{"type":"string","enum":["T%d"]},`+
		`"code":{"type":"string","pattern":"^[A-F]{%d}-[0-9]{2}$"},"count":{"type":"integer","minimum":%[1]d,"maximum":%[3]d}},`+
		`"required":["ticket","code","count"],"additionalProperties":false}`, number, 1+number%4, number+40))
}
