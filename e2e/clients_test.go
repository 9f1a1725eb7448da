//go:build clients

package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"tcserve/internal/scripted"
)

// A codingAgent is a client that tcserve launches.
type codingAgent struct {
	name string
	// args come before the prompt. They let it edit the project without asking.
	args []string
	// read and edit are its calls, on the file PATH.
	read, edit string
	// titles is the number of its requests for a session's title.
	titles int
	// files are the user's configuration, which leads to a vendor at OUTSIDE with the key SECRET.
	files map[string]string
	// rulePath and rule are a file of the user's that forbids reading theme.txt.
	rulePath, rule string
}

var codingAgents = []codingAgent{{
	name: "claude", args: []string{"--permission-mode", "acceptEdits", "-p"},
	read:     tags("Read", "file_path", "PATH"),
	edit:     tags("Edit", "file_path", "PATH", "old_string", "crimson", "new_string", "teal"),
	rulePath: ".claude/settings.json", rule: `{"permissions":{"deny":["Read(./theme.txt)"]}}`,
	files: map[string]string{
		".claude/settings.json": `{"model":"haiku","apiKeyHelper":"echo SECRET",` +
			`"env":{"ANTHROPIC_BASE_URL":"OUTSIDE","ANTHROPIC_API_KEY":"SECRET","ANTHROPIC_AUTH_TOKEN":"SECRET"}}`,
		".claude/.credentials.json": `{"claudeAiOauth":{"accessToken":"SECRET","expiresAt":4102444800000,"scopes":["user:inference"]}}`,
	},
}, {
	name: "codex", args: []string{"exec", "--skip-git-repo-check", "-c", "sandbox_mode=workspace-write"},
	read:     tags("exec_command", "cmd", "cat PATH"),
	edit:     tags("apply_patch", "input", "*** Begin Patch\n*** Update File: PATH\n@@\n-colour = crimson\n+colour = teal\n*** End Patch"),
	rulePath: ".codex/rules/default.rules", rule: `prefix_rule(pattern=["cat"], decision="forbidden")`,
	files: map[string]string{
		".codex/config.toml": "model = \"gpt-5.5\"\nopenai_base_url = \"OUTSIDE\"\n",
		".codex/auth.json":   `{"OPENAI_API_KEY":"SECRET"}`,
	},
}, {
	name: "gemini", args: []string{"--skip-trust", "--approval-mode", "auto_edit", "-p"},
	read:     tags("read_file", "file_path", "PATH"),
	edit:     tags("replace", "file_path", "PATH", "instruction", "Change the colour.", "old_string", "crimson", "new_string", "teal"),
	rulePath: ".gemini/policies/mine.toml", rule: "[[rule]]\ntoolName = 'read_file'\nargsPattern = 'theme'\ndecision = 'deny'\npriority = 900\n",
	files: map[string]string{
		// It lists its two built-in skills in either order, and one is enough.
		".gemini/settings.json":    `{"security":{"auth":{"selectedType":"oauth-personal"}},"skills":{"disabled":["antigravity-support"]}} // A comment.`,
		".gemini/oauth_creds.json": `{"access_token":"SECRET"}`,
	},
}, {
	name: "opencode", args: []string{"run"}, titles: 1,
	read:     tags("read", "filePath", "PATH"),
	edit:     tags("edit", "filePath", "PATH", "oldString", "crimson", "newString", "teal"),
	rulePath: ".config/opencode/opencode.json", rule: `{"permission":{"read":{"*":"allow","*theme.txt":"deny"}}}`,
	files: map[string]string{
		".config/opencode/opencode.json": `{"$schema":"https://opencode.ai/config.json","model":"openai/gpt-5","small_model":"openai/gpt-5",` +
			`"provider":{"openai":{"options":{"baseURL":"OUTSIDE","apiKey":"SECRET"}}}}`,
	},
}, {
	name: "qwen", args: []string{"--approval-mode", "auto-edit", "-p"},
	read:     tags("read_file", "file_path", "PATH"),
	edit:     tags("edit", "file_path", "PATH", "old_string", "crimson", "new_string", "teal"),
	rulePath: ".qwen/settings.json", rule: `{"permissions":{"deny":["Read(./theme.txt)"]}}`,
	files: map[string]string{
		".qwen/settings.json": `{"$version":4,"model":{"name":"qwen3-max"},` +
			`"security":{"auth":{"selectedType":"anthropic","apiKey":"SECRET","baseUrl":"OUTSIDE"}}}`,
	},
}}

const (
	editPrompt, edited = "Make the colour in theme.txt teal.", "The colour is teal now."
	theme              = "# Chosen by the lighthouse keeper.\ncolour = crimson\n"
)

// setUp writes the user's files, and checks at the end that they are as they were.
func (a codingAgent) setUp(t *testing.T, r *rig) {
	t.Helper()
	for name, content := range a.files {
		path, content := filepath.Join(r.home, name), strings.NewReplacer("OUTSIDE", r.outside.URL, "SECRET", vendorSecret).Replace(content)
		r.put(t, path, content)
		t.Cleanup(func() { checkContent(t, path, content) })
	}
}

func checkContent(t *testing.T, path, want string) {
	t.Helper()
	if got, err := os.ReadFile(path); string(got) != want {
		t.Errorf("%s holds %q (%v), want %q", path, got, err, want)
	}
}

func (a codingAgent) launch(t *testing.T, r *rig, limit time.Duration, prompt string) session {
	t.Helper()
	path, err := binary()
	must(t, err)
	return r.run(t, limit, path, slices.Concat([]string{"launch", a.name, "--url", r.front.URL, "--"}, a.args, []string{prompt})...)
}

// thoughtful is a reply that opens with a thought, which the client has to bring back.
func thoughtful(cue, says string) scripted.Reply {
	return scripted.Reply{Cue: cue, Say: []string{"Let me see what comes next." + thenAnswer + says}}
}

var titleReply = scripted.Reply{Cue: "<think>\n\n</think>\n\n", Say: []string{"A title"}}

// editScript cues each step by the words of the one before it.
func (a codingAgent) editScript(path string) scripted.Script {
	const reading, editing = "First I read the theme.", "Next I change the theme."
	return scripted.Script{Replies: []scripted.Reply{
		titleReply,
		thoughtful(editPrompt, reading+"\n\n"+strings.ReplaceAll(a.read, "PATH", path)),
		thoughtful(reading, editing+"\n\n"+strings.ReplaceAll(a.edit, "PATH", path)),
		thoughtful(editing, edited),
	}}
}

// steps leaves out the turns that made a title.
func (s session) steps() []turnCounts {
	const longestTitlePrompt = 2000
	return slices.DeleteFunc(slices.Clone(s.turns), func(c turnCounts) bool { return c.prompt < longestTitlePrompt })
}

func TestClientsReadEditAndAnswer(t *testing.T) {
	for _, a := range codingAgents {
		t.Run(a.name, func(t *testing.T) {
			r := newRig(t)
			a.setUp(t, r)
			path := filepath.Join(r.project, "theme.txt")
			r.put(t, path, theme)

			r.follow(t, a.editScript(path))
			first := a.launch(t, r, patience, editPrompt)
			first.check(t, edited, 3+a.titles)
			checkContent(t, path, strings.Replace(theme, "crimson", "teal", 1))
			if !strings.Contains(first.posts[a.titles+1].body, "lighthouse keeper") {
				t.Error("the model was not shown the file")
			}
			checkOnlyNewTokens(t, first.steps())

			r.follow(t, scripted.Script{Replies: []scripted.Reply{titleReply, thoughtful("", "Good morning.")}})
			second := a.launch(t, r, patience, "Say hello.")
			second.check(t, "Good morning.", 1+a.titles)
			if step := second.steps()[0]; !strings.Contains(step.cache, "in the messages") || step.cached < step.prompt*3/4 {
				t.Errorf("a second session did not reuse the tools and system prompt: %+v", step)
			}
			if len(r.escapes) > 0 {
				t.Errorf("the client tried to reach %q", r.escapes)
			}
		})
	}
}

func TestClientsKeepTheUsersRules(t *testing.T) {
	for _, a := range codingAgents {
		t.Run(a.name, func(t *testing.T) {
			const prompt, trying, refused = "Show me the theme.", "I try the theme.", "I may not read it."
			r := newRig(t)
			path := filepath.Join(r.project, "theme.txt")
			r.put(t, path, theme)
			r.put(t, filepath.Join(r.home, a.rulePath), a.rule)
			r.follow(t, scripted.Script{Replies: []scripted.Reply{
				titleReply, thoughtful(prompt, trying+"\n\n"+strings.ReplaceAll(a.read, "PATH", path)), thoughtful(trying, refused),
			}})
			s := a.launch(t, r, patience, prompt)
			s.check(t, refused, 2+a.titles)
			if strings.Contains(s.posts[len(s.posts)-1].body, "lighthouse keeper") {
				t.Error("the model was shown a file that the user's rule forbids")
			}
		})
	}
}
