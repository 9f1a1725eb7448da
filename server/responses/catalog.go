package responses

import (
	"net/http"

	"tcserve/chat"
	"tcserve/server/wire"
)

// neutralName is listed beside the model's own, for a client that is set up once for any model.
const neutralName = "local-model"

// instructions replace Codex's own system prompt, as a catalog entry must.
const instructions = `You are a coding agent that works in the user's workspace through the tools that you are given.

- Carry the task through to its end before you answer. Ask only when you cannot go on.
- Read code before you change it, and do not guess at what a file or a command would show.
- Edit files with apply_patch. Keep changes small and in the style of the code around them.
- Follow the project's AGENTS.md files. Leave the user's own changes alone, and do not commit unless asked.
- Stay within the sandbox and the approval rules. Run nothing destructive unless asked.
- Check your work with the project's tests where you can.
- End with a short account of what you did, and of anything that is left.`

// maxToolOutputTokens is where Codex cuts a tool's output, unless the window is small.
const maxToolOutputTokens = 10_000

// A catalogEntry tells Codex the window, and gives it apply_patch, which an unknown model lacks.
type catalogEntry struct {
	Slug              string     `json:"slug"`
	DisplayName       string     `json:"display_name"`
	Instructions      string     `json:"base_instructions"`
	ReasoningLevels   []string   `json:"supported_reasoning_levels"`
	ShellType         string     `json:"shell_type"`
	Visibility        string     `json:"visibility"`
	SupportedInAPI    bool       `json:"supported_in_api"`
	Priority          int        `json:"priority"`
	SupportsVerbosity bool       `json:"support_verbosity"`
	Truncation        truncation `json:"truncation_policy"`
	ExperimentalTools []string   `json:"experimental_supported_tools"`
	PatchTool         string     `json:"apply_patch_tool_type"`
	Window            int        `json:"context_window"`
	Modalities        []string   `json:"input_modalities"`
}

type truncation struct {
	Mode  string `json:"mode"`
	Limit int    `json:"limit"`
}

func newCatalogEntry(m chat.Model) catalogEntry {
	return catalogEntry{
		Slug: m.Name, DisplayName: m.Name, Instructions: instructions,
		ShellType: "unified_exec", PatchTool: "freeform", Visibility: "list", SupportedInAPI: true, Priority: 1,
		Truncation: truncation{"tokens", min(maxToolOutputTokens, m.Window/4)}, Window: m.Window, Modalities: []string{"text"},
	}
}

func wantsCatalog(r *http.Request) bool { return r.URL.Query().Has("client_version") }

func (h handlers) listCatalog(*http.Request) (any, error) {
	entries := wire.ListModels(h.backend.Models(), newCatalogEntry)
	if reached, err := h.backend.Find(neutralName); err == nil && reached.Name != neutralName {
		alias := newCatalogEntry(reached)
		alias.Slug, alias.Visibility = neutralName, "hide"
		entries = append(entries, alias)
	}
	return map[string][]catalogEntry{"models": entries}, nil
}
