package main

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"
)

// A writer makes up the text of a day. Lengths are in tokens at full scale, and are met roughly.
type writer struct {
	random *rand.Rand
	scale  float64
}

// Bytes per token of each kind of text, under SmolLM2's tokenizer.
const (
	proseDensity = 4.56
	codeDensity  = 3.72
	toolDensity  = 4.1
)

var words = map[string][]string{
	"noun": strings.Fields(`account address archive balance batch branch budget buffer channel client column comment
		config contract counter customer device document draft entry event export field filter folder group header image
		index invoice item label layer ledger limit message method module note order owner packet page parcel payment
		policy price profile query queue record region report request route sample schedule session signal source
		status stream table target task ticket token total user value vendor version window worker`),
	"verb": strings.Fields(`accept add build check clear close collect compare copy count create fetch find format
		join keep list load mark match merge move open print read remove replace reset review save scan send sort split
		start store test trace update write`),
	"adjective": strings.Fields(`active broken current daily empty final first hidden large last local missing new
		next old partial pending private public recent remote shared short single small stable unused valid`),
}

var sentences = []string{
	"We should {verb} the {adjective} {noun} before we {verb} its {noun}.",
	"Each {noun} has a {noun}, and the {adjective} one is used to {verb} the {noun}.",
	"Do not {verb} a {adjective} {noun} unless the {noun} is {adjective}.",
	"If the {noun} is {adjective}, {verb} it and then {verb} the {noun}.",
	"The {noun} of the {adjective} {noun} tells us which {noun} to {verb}.",
	"It is safe to {verb} every {noun} in that {noun}.",
	"Always {verb} the {noun} first.",
	"A {adjective} {noun} may {verb} more than one {noun} at a time.",
}

var statements = []string{
	"def {verb}_{noun}({noun}, {noun}):\n    {noun} = {noun}.{verb}({noun})",
	"    if not {noun}.{adjective}:\n        return {verb}_{noun}({noun})",
	"    for {noun} in {noun}.{verb}():\n        {noun}.{verb}({noun}, {number})",
	"    {adjective}_{noun} = {noun}[{number}] + {noun}.{noun}",
	"    # {verb} the {adjective} {noun}",
	"    {noun}.{verb}(\"{adjective} {noun}\", {noun}={noun})",
}

var blank = regexp.MustCompile(`\{\w+\}`)

// fill replaces each {kind} in a pattern with a word of that kind.
func (w writer) fill(pattern string) string {
	return blank.ReplaceAllStringFunc(pattern, func(kind string) string {
		if kind == "{number}" {
			return strconv.Itoa(w.random.IntN(100))
		}
		return w.pick(words[strings.Trim(kind, "{}")])
	})
}

func (w writer) pick(choices []string) string { return choices[w.random.IntN(len(choices))] }

// repeat fills patterns until the text is nearest to a size in bytes.
func (w writer) repeat(patterns []string, separator string, size float64) string {
	text := w.fill(w.pick(patterns))
	for {
		more := separator + w.fill(w.pick(patterns))
		if float64(len(text)+len(more)/2) > size*w.scale {
			return strings.TrimSpace(text)
		}
		text += more
	}
}

func (w writer) prose(tokens float64) string { return w.repeat(sentences, " ", tokens*proseDensity) }
func (w writer) code(tokens float64) string  { return w.repeat(statements, "\n", tokens*codeDensity) }
func (w writer) path() string                { return w.fill("src/{noun}/{verb}_{noun}.py") }

// tool declares a function whose arguments are all required strings.
func (w writer) tool(name string, arguments ...string) tool {
	properties := map[string]any{}
	for _, argument := range arguments {
		properties[argument] = map[string]string{"type": "string", "description": w.prose(15)}
	}
	parameters := map[string]any{"type": "object", "properties": properties, "required": arguments}
	return tool{"function", function{Name: name, Description: w.prose(110), Parameters: parameters}}
}

// spareTool declares a function that is never called. The number keeps its name unique.
func (w writer) spareTool(number int) tool {
	return w.tool(fmt.Sprint(w.fill("{verb}_{noun}_"), number), w.fill("{noun}"), w.fill("{adjective}_{noun}"))
}

// tools declares those that the day calls, and enough others to make up a size.
func (w writer) tools(tokens float64) []tool {
	tools := []tool{
		w.tool("read_file", "file"), w.tool("edit_file", "file", "find", "replace"),
		w.tool("write_file", "file", "text"), w.tool("run", "command"),
	}
	for float64(len(encode(tools))) < tokens*toolDensity*w.scale {
		tools = append(tools, w.spareTool(len(tools)))
	}
	return tools
}
