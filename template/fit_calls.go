package template

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"tcserve/chat"
)

// addCalls adds an assistant's message that has calls, and their results.
func (f *fitter) addCalls(e entry, calls []Call) {
	calls = slices.Clone(calls)
	for i := range calls {
		calls[i].ID = f.fitID(calls[i].ID, calls[i].Name)
	}
	size := len(calls)
	if f.oneCall && !f.omitsCalls {
		size = 1
	}
	for group := range slices.Chunk(calls, size) {
		if f.omitsCalls {
			e.parts = append(e.parts, f.scribe.Calls(spell(group)))
			f.add(e)
		} else {
			f.addPrintedCalls(e, group)
		}
		f.addResults(group)
		e = entry{role: chat.Assistant, name: e.name}
	}
}

// addPrintedCalls finds a place for the text beside calls that the template prints itself.
func (f *fitter) addPrintedCalls(e entry, calls []Call) {
	e.calls = calls
	f.add(e)
	last := f.last() // With the text of any message that was merged into it.
	switch text := last.text(); {
	case strings.TrimSpace(text) == "":
		if f.omitsCallText || f.thoughtOrText && last.reasoning != "" {
			last.parts = nil
		}
	case f.omitsCallText && f.alternates, f.textAfterResults && !f.textTakesThought:
		last.parts = nil
		calls[0].Answered, calls[0].Result = true, paragraphs("The assistant wrote: "+text, calls[0].Result)
	case f.omitsCallText:
		last.parts = nil
		before := newEntry(chat.Assistant, text)
		if f.textTakesThought {
			before.reasoning, last.reasoning = last.reasoning, ""
		}
		f.entries = slices.Insert(f.entries, len(f.entries)-1, before)
	case f.thoughtOrText && last.reasoning != "":
		last.parts, last.reasoning = nil, paragraphs(last.reasoning, text)
	}
}

func (f *fitter) addResults(calls []Call) {
	var texts []string
	for _, c := range calls {
		switch {
		case !c.Answered && !f.needsResults && !f.alternates:
		case f.omitsResults:
			texts = append(texts, f.scribe.Result(c.Name, c.Result))
		default:
			f.add(entry{role: chat.ToolResult, name: c.Name, callID: c.ID, parts: []string{c.Result}})
		}
	}
	if texts != nil {
		f.add(newEntry(chat.User, strings.Join(texts, "\n")))
	}
}

// spell returns calls with their arguments as JSON text.
func spell(calls []Call) []chat.Call {
	spelled := make([]chat.Call, len(calls))
	for i, c := range calls {
		spelled[i] = chat.Call{ID: c.ID, Name: c.Name, Arguments: c.Arguments.Spaced()}
	}
	return spelled
}

var nineCharacters = regexp.MustCompile(`^[0-9A-Za-z]{9}$`)

// fitID returns the id under which the template gets the next call.
func (f *fitter) fitID(id, name string) string {
	f.counted++
	switch {
	case f.namedIDs && !strings.HasPrefix(id, "functions."+name+":"):
		return fmt.Sprintf("functions.%s:%d", name, f.counted-1)
	case f.shortIDs && !nineCharacters.MatchString(id):
		sum := sha256.Sum256([]byte(id))
		return hex.EncodeToString(sum[:])[:9]
	default:
		return id
	}
}
