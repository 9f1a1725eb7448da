package template

// traits say where a template departs from printing any conversation as it comes.
type traits struct {
	omitsSystem       bool
	systemFollowsUser bool // The system text goes in the last message, if that is a user's.
	omitsLateSystem   bool // Or moves it, or refuses it.
	alternates        bool
	userFirst         bool
	userBeforeCalls   bool
	needsUser         bool
	refusesEmpty      bool
	needsParts        bool

	omitsTools       bool
	toolsNeedUser    bool
	toolsNeedSystem  bool
	toolsHideSystem  bool
	toolsFollowUser  bool
	needsToolList    bool
	needsDescription bool

	systemRepeatsTools bool
	userRepeatsTools   bool // It knows the newest user message by comparing each with that one.

	omitsCalls      bool // Or prints later ones unlike the first.
	stringArguments bool
	nullContent     bool
	shortIDs        bool
	namedIDs        bool
	oneCall         bool
	omitsCallText   bool // Or prints it after the results.

	textAfterResults bool
	textTakesThought bool // A message of text before the calls can hold their thought.

	omitsResults        bool
	omitsStrayResults   bool
	needsResults        bool
	needsReplyToResults bool

	// The template opens no reply after these.
	closedAfterReply bool
	closedAfterCalls bool
	closedAfterStray bool

	reasoningKey  string // Empty if past thoughts are never printed.
	needsThought  bool
	thoughtOrText bool
	dropsThoughts bool
}

// MovesTools reports whether the tools stand before the newest user's message.
func (t *Template) MovesTools() bool { return t.toolsFollowUser }

// Quirks says, a line each, what the template needs and what fitting does about it.
func (t *Template) Quirks() []string {
	var lines []string
	for _, q := range []struct {
		found bool
		line  string
	}{
		{t.omitsSystem, "has no system role: instructions open the first user message"},
		{t.systemFollowsUser, "prints the system text only in a final user message: it stays there during a tool loop"},
		{t.omitsLateSystem, "has no place for a late system message: it stays where it is, as user-side text"},
		{t.alternates, "needs roles to alternate: neighbours with one role are joined"},
		{t.userFirst || t.userBeforeCalls || t.needsUser || t.toolsNeedUser, "needs a user message: an empty one is supplied"},
		{t.refusesEmpty, "refuses an empty message: it gets one space"},
		{t.needsParts, "takes content only as a list of parts"},
		{t.omitsTools, "does not list tools: they follow the system text"},
		{t.toolsNeedSystem, "lists tools only in a system message: an empty one is supplied"},
		{t.toolsHideSystem, "drops the system text when it lists tools: instructions then open the first user message"},
		{t.toolsFollowUser, "lists tools before the newest user message, so each question changes earlier text"},
		{t.systemRepeatsTools, "lists tools in every system message: a late one becomes user-side text"},
		{t.userRepeatsTools, "lists tools before every user message that equals the newest: that one is marked"},
		{t.needsToolList, "needs a list of tools: it gets an empty one"},
		{t.needsDescription, "needs each tool's description: it gets an empty one"},
		{t.omitsCalls, "does not print every past call: they are written into the assistant's text"},
		{t.stringArguments, "takes arguments as a string"},
		{t.nullContent, "takes null content beside calls"},
		{t.shortIDs, "takes ids of nine characters: others are hashed"},
		{t.namedIDs, "names a call only in its id: ids become functions.NAME:N"},
		{t.oneCall, "prints one call a message: parallel calls become pairs of call and result"},
		{t.omitsCallText && !t.textAfterResults, "prints no text beside calls: the text is moved next to them"},
		{t.textAfterResults, "prints the text beside calls after their results: the text is moved before those"},
		{t.omitsResults, "has no role for results: they become user-side text"},
		{t.omitsStrayResults, "has no place for a result without a call: it becomes user-side text"},
		{t.needsResults, "needs a result for every call: an empty one is supplied"},
		{t.needsReplyToResults, "needs a reply between a result and a user message: an empty one is supplied"},
		{t.closedAfterReply, "opens no reply after another: one to be continued joins the one before it"},
		{t.closedAfterCalls, "opens no reply after calls: the last get empty results"},
		{t.closedAfterStray, "opens no reply after a result without a call: the last becomes user-side text"},
		{t.reasoningKey == "", "prints no past thoughts"},
		{t.reasoningKey != "" && t.reasoningKey != reasoningKeys[0], "reads thoughts from " + t.reasoningKey},
		{t.needsThought, "needs a thought in each assistant message: it gets an empty one"},
		{t.thoughtOrText, "takes a thought or text beside calls, not both: the text joins the thought"},
		{t.dropsThoughts, "drops the thoughts before the newest user message"},
	} {
		if q.found {
			lines = append(lines, q.line)
		}
	}
	return lines
}
