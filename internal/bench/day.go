package main

import (
	"math/rand/v2"
	"slices"
	"strings"
)

// An opening is what every request of a conversation starts with.
type opening struct {
	tools    []tool
	system   string
	thinking bool
}

// An exchange is one request and its scripted reply.
type exchange struct {
	*opening
	after *exchange // The one before it in its conversation, if any.
	input string    // What the user says, or the result of the call in the reply before.
	reply message
}

// A scene is a stretch of work that the user waits for without a break. The user pauses before it.
type scene struct {
	name    string
	lanes   [][]*exchange // Lanes run at the same time.
	hurried bool          // There is no pause.
	restart bool          // The server restarts after the pause.
}

// coreScenes is how many scenes make up the day proper. The rest try what it leaves out.
const coreScenes = 10

// longestPrompt bounds the tokens of a request and its reply at full scale.
const longestPrompt = 20000

func newDay(seed uint64, scale float64) []scene {
	w := writer{rand.New(rand.NewPCG(seed, 0)), scale}
	tools, rules := w.tools(5000), w.prose(3000)
	project := func() string { return rules + "\n\n# This project\n\n" + w.prose(100) }
	agent := &opening{tools, project(), true}
	elsewhere := &opening{tools, project(), true}
	extended := &opening{append(slices.Clone(tools), w.spareTool(len(tools))), agent.system, true}
	helper := &opening{w.tools(1200), w.prose(600), true}

	first := w.task(agent, nil, w.read(), w.read(), w.read(), w.read())
	title := w.chat(w.prose(25), first[0].input, 10)
	file := w.read()
	followUp := w.task(agent, last(first), file)
	edit := w.task(agent, last(followUp), w.edit(file))
	second := w.task(agent, nil, w.read())
	resumed := w.task(agent, last(edit), w.read())
	back := w.task(agent, last(second), w.read())
	quick := w.task(agent, last(back), w.run())

	return []scene{
		{name: "First task, cold", lanes: lanes(slices.Concat(first[:1], title, first[1:])), hurried: true},
		{name: "A follow-up after a pause", lanes: lanes(followUp)},
		{name: "An edit that quotes a file", lanes: lanes(edit)},
		{name: "A new session", lanes: lanes(second)},
		{name: "Another project", lanes: lanes(w.task(elsewhere, nil, w.read()))},
		{name: "Three subagents at once", lanes: lanes(w.errand(agent), w.errand(agent), w.errand(agent))},
		{name: "A tool is added", lanes: lanes(w.task(extended, nil, w.read()))},
		{name: "Restart, then resume", lanes: lanes(resumed), restart: true},
		{name: "Four short calls", lanes: lanes(w.task(agent, nil, w.run(), w.run(), w.run(), w.run()))},
		{name: "Plain chat", lanes: lanes(w.chat("", w.prose(20), 180))},

		{name: "Back to an older session", lanes: lanes(back)},
		{name: "A follow-up with no pause", lanes: lanes(quick), hurried: true},
		{name: "The user rewrites a message", lanes: lanes(w.task(agent, last(second), w.run()))},
		{name: "A new file is written", lanes: lanes(w.task(agent, last(resumed), w.write()))},
		{name: "Two cold helpers at once", lanes: lanes(w.task(helper, nil, w.read()), w.task(helper, nil, w.read()))},
	}
}

func lanes(each ...[]*exchange) [][]*exchange { return each }

func last(lane []*exchange) *exchange { return lane[len(lane)-1] }

// A round is a call and its result.
type round struct {
	tool      string
	arguments map[string]string
	result    string
}

func (w writer) read() round {
	return round{"read_file", map[string]string{"file": w.path()}, w.code(800)}
}

func (w writer) run() round {
	return round{"run", map[string]string{"command": w.fill("make {verb}-{noun}")}, w.fill("{number} {adjective}, {number} {adjective}")}
}

func (w writer) write() round {
	path := w.path()
	return round{"write_file", map[string]string{"file": path, "text": w.code(250)}, "Wrote " + path}
}

// edit quotes a tenth of a file that was read, and gives it back with a line added.
func (w writer) edit(read round) round {
	lines := strings.Split(read.result, "\n")
	quoted := lines[len(lines)/2:][:len(lines)/10+1]
	changed := slices.Insert(slices.Clone(quoted), len(quoted)/2, w.fill("    {noun}.{verb}()"))
	join := func(lines []string) string { return strings.TrimSpace(strings.Join(lines, "\n")) }
	path := read.arguments["file"]
	return round{"edit_file", map[string]string{"file": path, "find": join(quoted), "replace": join(changed)}, "Edited " + path}
}

// task is a user's message, some rounds with a thought before each call, and an answer.
func (w writer) task(o *opening, after *exchange, rounds ...round) []*exchange {
	var lane []*exchange
	input := w.prose(25)
	for _, r := range rounds {
		reply := message{Role: "assistant", Reasoning: w.prose(20), Calls: []call{newCall(r.tool, r.arguments)}}
		after = &exchange{o, after, input, reply}
		lane, input = append(lane, after), r.result
	}
	return append(lane, &exchange{o, after, input, message{Role: "assistant", Reasoning: w.prose(15), Content: w.prose(35)}})
}

// errand is a short question to a subagent, answered at once.
func (w writer) errand(o *opening) []*exchange {
	return []*exchange{{o, nil, w.prose(20), message{Role: "assistant", Reasoning: w.prose(10), Content: w.prose(15)}}}
}

// chat is a request with no tools and no thinking.
func (w writer) chat(system, input string, answer float64) []*exchange {
	input += w.fill(" Name the {adjective} {noun}.")
	return []*exchange{{&opening{system: system}, nil, input, message{Role: "assistant", Content: w.prose(answer)}}}
}
