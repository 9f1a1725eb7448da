package agent

import "tcserve/chat"

// An Event is something that has just happened in a turn. Its text is the model's or a tool's, and
// is not fit for a terminal as it stands.
type Event interface{ event() }

// A Phase is what the turn is now spending its time on.
type Phase string

// The phases.
const (
	Waiting        Phase = "waiting"
	Thinking       Phase = "thinking"
	WritingCall    Phase = "writing a call"
	Planning       Phase = "planning"
	WritingProgram Phase = "writing a program"
	Running        Phase = "running a tool"
	Summarising    Phase = "summarising"
)

type (
	// Text is a piece of what the model says to the user.
	Text string
	// A Notice says what the agent did on its own.
	Notice string
	// A Program is about to run.
	Program string
	// Steps are a plan that is about to run.
	Steps []Step
	// Called comes before a call is checked and approved.
	Called chat.Call
	// A Result ends each call, and each program.
	Result struct {
		Call chat.Call // Zero for a program.
		Text string    // What the model gets.
		Err  error
	}
)

func (Phase) event()   {}
func (Text) event()    {}
func (Notice) event()  {}
func (Program) event() {}
func (Steps) event()   {}
func (Called) event()  {}
func (Result) event()  {}
