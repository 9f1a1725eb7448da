package template

import (
	"cmp"
	"strconv"

	"tcserve/chat"
)

// A pairing gives each tool result to the call that it answers. Most templates link the two by
// order alone, while clients send results in any order.
type pairing struct {
	messages []Message
	waiting  map[string][]*Call // By the client's id: the calls of the latest message that used it.
	used     map[string]bool    // The ids given out.
}

func pairResults(messages []chat.Message) []Message {
	p := pairing{messages: make([]Message, 0, len(messages)), waiting: map[string][]*Call{}, used: map[string]bool{}}
	for len(messages) > 0 {
		n := 1
		for n < len(messages) && messages[n].Role != chat.Assistant {
			n++
		}
		p.addRound(messages[:n])
		messages = messages[n:]
	}
	return p.messages
}

// addRound adds one message and all that follows it up to the assistant's next.
func (p *pairing) addRound(round []chat.Message) {
	calls := p.open(round[0].Calls)
	paired := make([]bool, len(round))
	// Ids are surer than names and order, so they go first over the whole round.
	pair := func(queues map[string][]*Call, key func(chat.Message) string) {
		for i, m := range round {
			if m.Role == chat.ToolResult && !paired[i] {
				paired[i] = answer(queues, key(m), m.Text)
			}
		}
	}
	pair(p.waiting, func(m chat.Message) string { return m.CallID })
	pair(byName(calls), func(m chat.Message) string { return m.Name })

	for i, m := range round {
		if paired[i] {
			continue
		}
		message := Message{Role: m.Role, Name: m.Name, Text: m.Text, Reasoning: m.Reasoning, CallID: m.CallID}
		if m.Role == chat.Developer {
			message.Role = chat.System
		}
		if m.Role == chat.ToolResult && m.CallID == "" {
			message.CallID = p.unique("")
		}
		if i == 0 {
			message.Calls = calls
		}
		p.messages = append(p.messages, message)
	}
}

// open starts a message's calls waiting for their results.
func (p *pairing) open(sent []chat.Call) []Call {
	if len(sent) == 0 { // A result that comes after an answer stays where it is.
		p.waiting = map[string][]*Call{}
	}
	for _, c := range sent {
		delete(p.waiting, c.ID)
	}
	calls := make([]Call, len(sent))
	for i, c := range sent {
		calls[i] = Call{ID: p.unique(c.ID), Name: c.Name, Arguments: parseArguments(c.Arguments)}
		if c.ID != "" {
			p.waiting[c.ID] = append(p.waiting[c.ID], &calls[i])
		}
	}
	return calls
}

// unique replaces an id that is missing or used again: templates skip a result whose id they
// have seen. It depends only on earlier calls.
func (p *pairing) unique(id string) string {
	for id == "" || p.used[id] {
		id = cmp.Or(id, "call") + "_" + strconv.Itoa(len(p.used))
	}
	p.used[id] = true
	return id
}

// byName queues calls under their tool's name, and all of them under the empty name.
func byName(calls []Call) map[string][]*Call {
	queues := map[string][]*Call{}
	for i := range calls {
		for _, name := range []string{calls[i].Name, ""} {
			queues[name] = append(queues[name], &calls[i])
		}
	}
	return queues
}

// answer gives a result to the first call under key that has none, if there is one.
func answer(queues map[string][]*Call, key, result string) bool {
	for len(queues[key]) > 0 {
		call := queues[key][0]
		queues[key] = queues[key][1:]
		if !call.Answered {
			call.Answered, call.Result = true, result
			return true
		}
	}
	return false
}
