package jinja

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"tcserve/chat"
	"tcserve/internal/corpus"
)

// goldenTime is what strftime_now gave when the goldens were made.
var goldenTime = time.Date(2027, 1, 2, 3, 4, 5, 0, time.UTC)

// A model is a template of the corpus, with its bos_token and eos_token.
type model struct {
	*Template
	tokens []chat.Member
}

func loadModels(t testing.TB) map[string]model {
	t.Helper()
	models := map[string]model{}
	_, rows, _ := strings.Cut(corpus.Read(t, "templates/SOURCES.tsv"), "\n")
	for row := range strings.Lines(rows) {
		cells := strings.Split(strings.TrimRight(row, "\r\n"), "\t")
		template, err := Compile(corpus.Read(t, "templates/templates/"+cells[0]+".jinja"))
		if err != nil {
			t.Fatalf("%s: %v", cells[0], err)
		}
		m := model{Template: template}
		for i, name := range []string{"bos_token", "eos_token"} {
			if token := cells[7+i]; token != "" {
				m.tokens = append(m.tokens, chat.Member{Key: name, Value: chat.NewString(token)})
			}
		}
		models[cells[0]] = m
	}
	return models
}

func (m model) variables(conversation chat.JSON) chat.JSON {
	variables := chat.NewObject(m.tokens...).With("documents", chat.NewNull())
	for _, key := range []string{"messages", "tools", "add_generation_prompt"} {
		variables = variables.With(key, conversation.Get(key))
	}
	for _, extra := range conversation.Get("kwargs").Members() {
		variables = variables.With(extra.Key, extra.Value)
	}
	return variables
}

func TestRealTemplatesRenderAsInJinja2_R26(t *testing.T) {
	models, conversations := loadModels(t), map[string]chat.JSON{}
	for _, c := range chat.MustParseJSON(corpus.Read(t, "templates/conversations.json")).Items() {
		conversations[c.Get("name").Text()] = c
	}
	count := 0
	for line := range strings.Lines(corpus.Goldens(t)) {
		count++
		golden := chat.MustParseJSON(line)
		template, conversation := golden.Get("template").Text(), golden.Get("conversation").Text()
		t.Run(template+"/"+conversation, func(t *testing.T) {
			m := models[template]
			got, err := m.Render(t.Context(), m.variables(conversations[conversation]), goldenTime)
			raised, isRaised := errors.AsType[*RaisedError](err)
			switch kind, message := golden.Get("error_kind").Text(), golden.Get("error").Text(); {
			case (err != nil) != (kind != ""), isRaised != (kind == "raise_exception"), isRaised && raised.Message != message:
				t.Errorf("got error %v, want %q %s", err, kind, message)
			case got != golden.Get("output").Text():
				t.Error(cmp.Diff(golden.Get("output").Text(), got))
			}
		})
	}
	if count != 836 {
		t.Errorf("ran %d goldens, want 836", count)
	}
}
