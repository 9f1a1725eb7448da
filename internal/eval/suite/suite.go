// Package suite says what a case is, and reads cases from JSON Lines: the built-in ones and users' own.
//
// A case is data. Its tools answer from tables, so the same calls always get the same results.
package suite

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"slices"

	"tcserve/chat"
)

// A Case is one question, and what a right reply to it does.
type Case struct {
	ID, Category string
	Question
	Calls []Expected
	// AnyCall replaces Calls: every readable call is right.
	AnyCall bool
	// Answer holds patterns, all of which the final answer must meet.
	Answer []Pattern
	// BFCL selects that benchmark's rules, under which only readable calls count and schemas do not.
	BFCL bool
}

// A Question is all of a case that can affect what the model does.
type Question struct {
	System string
	// History comes between the system text and the prompt.
	History []chat.Message
	Prompt  string
	Tools   []Tool
	// Task says that the tools answer and the model goes on. Otherwise its first calls are all that is wanted.
	Task bool
}

// An Expected is a call that a right reply makes, in any order.
type Expected struct {
	Name string
	// Arguments are as the case spells them, for display.
	Arguments chat.JSON
	// Check says what is wrong with a call's arguments.
	Check    func(arguments chat.JSON) error
	Optional bool
}

// A Tool is a function whose results are listed.
type Tool struct {
	chat.Tool
	// Results are tried in order.
	Results []Result
}

// A Result is what a tool does for the arguments that meet a pattern.
type Result struct {
	When   Pattern
	Text   string
	Failed bool
	// Times is how many calls it serves. Zero is all of them.
	Times int
}

// Declared returns the tools as a request declares them.
func (q Question) Declared() []chat.Tool {
	tools := make([]chat.Tool, len(q.Tools))
	for i, t := range q.Tools {
		tools[i] = t.Tool
	}
	return tools
}

// Sample returns n of the cases, in their order. Whether a case is drawn depends on its id and not
// on its place, and a larger sample with the same seed contains a smaller one.
func Sample(cases []Case, n int, seed int64) []Case {
	if n >= len(cases) {
		return cases
	}
	lot := func(c Case) []byte {
		sum := sha256.Sum256(fmt.Append(nil, seed, " ", c.ID))
		return sum[:]
	}
	lots := make([][]byte, len(cases))
	for i, c := range cases {
		lots[i] = lot(c)
	}
	slices.SortFunc(lots, bytes.Compare)
	return slices.DeleteFunc(slices.Clone(cases), func(c Case) bool { return bytes.Compare(lot(c), lots[n]) >= 0 })
}
