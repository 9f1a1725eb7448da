package parser

import "strings"

// A Frame is the markup around a model's thought and answer. The zero value has none.
type Frame struct {
	open, close             string
	beforeClose, afterClose string // The whitespace that the template writes there.

	answerOpen  pattern
	answerClose string

	// wrapOpen and wrapClose are tags around the answer that follows a thought. The template asks
	// for them in words. Anywhere else they are text.
	wrapOpen, wrapClose string
}

// frames lists the known frames in the order in which detection tries them.
var frames = []Frame{
	harmonyFrame, commandRFrame, gemmaFrame,
	{open: "<seed:think>", close: "</seed:think>"},
	{open: "[THINK]", close: "[/THINK]"},
	graniteFrame,
	{open: "<think>", close: "</think>", beforeClose: "\n", afterClose: "\n\n"},
}

// Thought returns the markers around a thought, which are empty if the model has none.
func (f Frame) Thought() (opener, closer string) { return f.open, f.close }

// A Start says where in a reply the prompt leaves the model.
type Start uint8

// The places to start.
const (
	BeforeThought Start = iota // The model may open a thought, or go straight on.
	InThought                  // The prompt has opened the thought.
	AfterThought               // The prompt has closed it, or thinking is off: none may be opened.
	InAnswer                   // The prompt ends with text that the model continues.
)

// Start reads the place from the end of a prompt. If the prompt ends with an assistant's text that
// the model is to continue, continued is that text, and answer is the part of it after any thought.
func (f Frame) Start(prompt, continued string) (start Start, answer string) {
	prompt = strings.TrimRight(prompt, whitespace)
	if text := trim(continued); text != "" {
		before := strings.TrimRight(strings.TrimSuffix(prompt, text), whitespace)
		if f.open == "" || !strings.HasSuffix(before, f.open) && !strings.HasPrefix(text, f.open) {
			return InAnswer, continued
		}
		switch _, rest, closed := strings.Cut(continued, f.close); {
		case !closed:
			return InThought, ""
		case trim(rest) == "":
			return AfterThought, ""
		default:
			return InAnswer, strings.TrimLeft(rest, "\n")
		}
	}
	switch {
	case f.open == "" || strings.HasSuffix(prompt, f.close) && !f.closesTurns():
		return AfterThought, ""
	case strings.HasSuffix(prompt, f.open):
		return InThought, ""
	default:
		return BeforeThought, ""
	}
}

// closesTurns reports whether the thought's closer ends every message, and so every prompt.
func (f Frame) closesTurns() bool { return f.close == f.answerClose }
