package template

import (
	"cmp"
	"slices"
	"strings"

	"tcserve/chat"
)

// Thinking is what a request asks of the template. The zero value leaves the template's defaults.
type Thinking struct {
	Enabled *bool
	Effort  chat.Effort
}

const (
	effortVariable    = "reasoning_effort"
	lowEffortVariable = "low_effort"
)

// A toggle is a variable that turns thinking on and off.
type toggle struct {
	variable string
	on, off  chat.JSON
}

// toggles lists those in use. Probing finds the one that a template heeds.
var toggles = []toggle{
	{"enable_thinking", chat.NewBool(true), chat.NewBool(false)},
	{"thinking", chat.NewBool(true), chat.NewBool(false)},
	{"reasoning", chat.NewBool(true), chat.NewBool(false)},
	{"thinking_budget", chat.NewNumber("-1"), chat.NewNumber("0")},
}

// controls are the variables by which a template lets thinking be set.
type controls struct {
	toggle    toggle        // Zero if it has none.
	efforts   []chat.Effort // The values of reasoning_effort that it takes, from least to most.
	lowEffort bool          // It heeds low_effort.
	idle      bool          // Its default effort is none.
}

func (t *Template) probeThinking() {
	heeds := func(variable string, on, off chat.JSON) bool {
		with, without := t.tryVariable(variable, on), t.tryVariable(variable, off)
		return with != "" && without != "" && with != without
	}
	if i := slices.IndexFunc(toggles, func(s toggle) bool { return heeds(s.variable, s.on, s.off) }); i >= 0 {
		t.thinking.toggle = toggles[i]
	}
	t.thinking.lowEffort = heeds(lowEffortVariable, chat.NewBool(true), chat.NewBool(false))
	t.thinking.efforts = t.probeEfforts()
	// A template that takes every value may only be ignoring this one.
	t.thinking.idle = len(t.thinking.efforts) < len(chat.Efforts) &&
		t.tryVariable(effortVariable, chat.NewString(string(chat.EffortNone))) == t.try(nil, question)
}

func (t *Template) probeEfforts() []chat.Effort {
	const invented = "probe_effort"
	if shows(t.tryVariable(effortVariable, chat.NewString(invented)), invented) {
		// It prints whatever it gets, so only the values that every such model knows are safe.
		return []chat.Effort{chat.EffortLow, chat.EffortMedium, chat.EffortHigh}
	}
	var taken []chat.Effort
	prompts := map[string]bool{}
	for _, effort := range chat.Efforts {
		if prompt := t.tryVariable(effortVariable, chat.NewString(string(effort))); prompt != "" {
			taken, prompts[prompt] = append(taken, effort), true
		}
	}
	if len(prompts) < 2 {
		return nil
	}
	return taken
}

// apply returns variables with the template's own controls set as wanted.
func (c controls) apply(variables chat.JSON, want Thinking) chat.JSON {
	off := want.Enabled != nil && !*want.Enabled
	switch {
	case c.toggle.variable == "":
		if off {
			want.Effort = chat.EffortNone
		} else if c.idle && want.Enabled != nil {
			want.Effort = cmp.Or(want.Effort, chat.EffortMedium)
		}
	case off:
		variables = variables.With(c.toggle.variable, c.toggle.off)
	case want.Enabled != nil:
		variables = variables.With(c.toggle.variable, c.toggle.on)
	}
	if want.Effort != "" && c.efforts != nil {
		variables = variables.With(effortVariable, chat.NewString(string(c.nearest(want.Effort))))
	}
	if c.lowEffort && !off && (want.Effort == chat.EffortMinimal || want.Effort == chat.EffortLow) {
		variables = variables.With(lowEffortVariable, chat.NewBool(true))
	}
	return variables
}

// nearest returns the least effort that the template takes and that is not below the one wanted,
// or else its highest.
func (c controls) nearest(want chat.Effort) chat.Effort {
	for _, effort := range chat.Efforts[max(0, slices.Index(chat.Efforts, want)):] {
		if slices.Contains(c.efforts, effort) {
			return effort
		}
	}
	return c.efforts[len(c.efforts)-1]
}

// Wanted gathers what a request says of thinking, in its own fields and in its variables.
// The fields win.
func (t *Template) Wanted(r *chat.Request) Thinking {
	want := Thinking{Enabled: r.Thinking.Enabled, Effort: r.Thinking.Effort}
	if effort := chat.Effort(r.TemplateVariables.Get(effortVariable).Text()); want.Effort == "" && slices.Contains(chat.Efforts, effort) {
		want.Effort = effort
	}
	for _, variable := range []string{toggles[0].variable, t.thinking.toggle.variable} {
		if value := r.TemplateVariables.Get(variable); want.Enabled == nil && value.Kind() == chat.Bool {
			want.Enabled = new(value.IsTrue())
		}
	}
	switch budget := r.Thinking.Budget; {
	case budget != nil && *budget == 0:
		want.Enabled = new(false)
	case want.Enabled == nil && want.Effort != "":
		want.Enabled = new(want.Effort != chat.EffortNone)
	}
	return want
}

// Controls names the variables that set thinking in this template, or is empty.
func (t *Template) Controls() string {
	var names []string
	if variable := t.thinking.toggle.variable; variable != "" {
		names = append(names, variable)
	}
	if t.thinking.lowEffort {
		names = append(names, lowEffortVariable)
	}
	if t.thinking.efforts != nil {
		var values []string
		for _, effort := range t.thinking.efforts {
			values = append(values, string(effort))
		}
		names = append(names, effortVariable+" ("+strings.Join(values, ", ")+")")
	}
	return strings.Join(names, ", ")
}
