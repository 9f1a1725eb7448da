package server_test

import (
	"encoding/json"
	"fmt"

	"tcserve/chat"
)

// An ask is a request in no API's form. Each talker puts it through that API's official SDK.
type ask struct {
	streamed bool
	key      string

	system string
	image  bool // Beside the question.

	tools  bool
	strict bool
	choice chat.ToolChoice
	single bool

	schema bool
	think  *bool
	tuned  bool // A temperature of 0.5 and at most 99 tokens.
	stop   bool

	// answered has the talker restart the server after the reply, and then send the reply back as
	// its SDK would, with each call's name as that call's result.
	answered bool
}

// What every ask says.
const (
	question  = "Weather?"
	toolName  = "weather"
	toolAbout = "Looks it up."
	stopWord  = "END"
	// The keys are sorted, as SDKs that take a map sort them.
	citySchema = `{"properties":{"city":{"minLength":2,"type":"string"}},"required":["city"],"type":"object"}`
)

// An outcome is a reply as its SDK read it.
type outcome struct {
	ID, Model       string
	Reasoning, Text string
	Calls           []chat.Call // Those that a client would run.
	Cut             bool
	Usage           chat.Usage
}

// A refusal is a failure as an SDK read it. One that came within a stream has no status.
type refusal struct {
	status        int
	kind, message string
}

func (r refusal) Error() string { return fmt.Sprint(r.status, " ", r.kind, ": ", r.message) }

type dialect struct {
	name string
	talk func(*site, ask) (outcome, error)
	// The API's names for a prompt that is too long, a wrong key and a server that is not ready.
	overflow, unauthorized, unavailable string
}

var dialects = []dialect{
	{"chat", talkChat, "context_length_exceeded", "invalid_api_key", "unavailable"},
	{"responses", talkResponses, "context_length_exceeded", "invalid_api_key", "unavailable"},
	{"messages", talkMessages, "invalid_request_error", "authentication_error", "overloaded_error"},
	{"gemini", talkGemini, "INVALID_ARGUMENT", "UNAUTHENTICATED", "UNAVAILABLE"},
	{"ollama", talkOllama, "", "", ""},
}

// convert fills an SDK's type from JSON text, or from another of its types.
func convert[T any](from any) (to T) {
	text, isText := from.(string)
	if !isText {
		text = compact(from)
	}
	if err := json.Unmarshal([]byte(text), &to); err != nil {
		panic(err)
	}
	return to
}

func compact(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func cityMap() map[string]any { return convert[map[string]any](citySchema) }

var modeNames = map[chat.ToolMode]string{chat.ToolsAuto: "auto", chat.ToolsNone: "none", chat.ToolsRequired: "required"}
