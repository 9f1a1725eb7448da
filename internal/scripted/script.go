// Package scripted makes a real model say what a test wants, by tilting its logits. Everything is
// still computed and sampled, and a grammar can overrule the script. Only a binary built with the
// scripted tag holds it.
package scripted

import (
	"os"

	"github.com/go-json-experiment/json"
)

// A Script is what the model is to do.
type Script struct {
	// Of the Replies, the one whose cue ends latest in a prompt is said; among equals, the one
	// with the longest cue. A prompt with no cue gets the model's own reply.
	Replies []Reply `json:"replies"`
	// FailDecodes makes that many batches fail, counted afresh whenever the script changes.
	FailDecodes int `json:"fail_decodes"`
}

// A Reply is what the model says after a cue.
type Reply struct {
	Cue string `json:"cue"`
	// Say holds the reply in pieces. Each is tokenized alone, with control tokens, so that a test can
	// choose where tokens are split. The turn ends after the last.
	Say []string `json:"say"`
}

// Write replaces a script file in one step.
func (s Script) Write(path string) error {
	text, err := json.Marshal(s)
	if err != nil {
		return err
	}
	if err := os.WriteFile(path+".new", text, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}
