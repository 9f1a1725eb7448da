package launch

import (
	"fmt"
	"maps"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sync/errgroup"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newHost(t *testing.T, env map[string]string) Host {
	home := t.TempDir()
	h := Host{Env: map[string]string{"QWEN_CODE_SYSTEM_SETTINGS_PATH": filepath.Join(home, "etc", "settings.json")}, Home: home, Dir: t.TempDir()}
	maps.Copy(h.Env, env)
	return h
}

var address = &url.URL{Scheme: "http", Host: "127.0.0.1:81", Path: "/v1"}

func tryPlan(t *testing.T, name string, window int, h Host, args ...string) (*Plan, error) {
	t.Helper()
	client, err := Find(name)
	must(t, err)
	return client.Plan(Server{OpenAI: address, Key: "sesame", Window: window}, h, args)
}

func plan(t *testing.T, name string, h Host, args ...string) *Plan {
	t.Helper()
	p, err := tryPlan(t, name, 65536, h, args...)
	must(t, err)
	return p
}

func put(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(content), 0o600))
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}

func TestSettings(t *testing.T) {
	for name, want := range map[string][]string{
		"claude":   {"ANTHROPIC_BASE_URL=http://127.0.0.1:81\n", "CONTEXT_TOKENS=57344", "IDLE_TIMEOUT_MS=14400000", "NONESSENTIAL_TRAFFIC=1", `"disableAutoMode":"disable"`},
		"codex":    {`base_url="http://127.0.0.1:81/v1"`, "model_context_window=57344", "stream_idle_timeout_ms=14400000", "analytics.enabled=false"},
		"gemini":   {"GOOGLE_GEMINI_BASE_URL=http://127.0.0.1:81\n", `"compressionThreshold":0.03125`, "TIMEOUT_MS=14400000", `"usageStatisticsEnabled":false`},
		"opencode": {`"baseURL":"http://127.0.0.1:81/v1"`, `"context":57344`, `"chunkTimeout":14400000`, `"share":"disabled"`},
		"qwen":     {"OPENAI_BASE_URL=http://127.0.0.1:81/v1\n", `"contextWindowSize":65536`, "LIFETIME_MS=14400000", `"usageStatisticsEnabled":false`},
	} {
		t.Run(name, func(t *testing.T) {
			wantParts(t, plan(t, name, newHost(t, nil)).String(), append(want, "local-model")...)
		})
	}
}

func TestEveryClient(t *testing.T) {
	vendors := strings.Fields(`ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_CUSTOM_HEADERS CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_USE_BEDROCK
		OPENAI_API_KEY OPENAI_BASE_URL CODEX_API_KEY GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_GENAI_USE_VERTEXAI DASHSCOPE_API_KEY HF_TOKEN`)
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			h := newHost(t, map[string]string{"GITHUB_TOKEN": "kept", "NO_PROXY": "intranet"})
			for _, variable := range vendors {
				h.Env[variable] = "vendor-secret"
			}
			p := plan(t, name, h, "run", "it's $HOME")
			environ, shown := strings.Join(p.environ(), "\n"), p.String()
			wantParts(t, environ, "GITHUB_TOKEN=kept", "no_proxy=intranet,127.0.0.1", "=sesame")
			wantParts(t, shown, `="$TCSERVE_API_KEY"`, ` run 'it'\''s $HOME'`+"\n")
			if strings.Contains(environ+shown, "vendor-secret") || strings.Contains(shown, "sesame") {
				t.Errorf("a key got out:\n%s\n%s", environ, shown)
			}
			shown = strings.ReplaceAll(shown, filepath.Dir(h.Home), "") // The temporary folder may have any name.
			for _, word := range []string{"yolo", "trust", "dangerous", "bypass", "approval", "allow", "sandbox"} {
				if strings.Contains(strings.ToLower(shown), word) {
					t.Errorf("the settings mention %q:\n%s", word, shown)
				}
			}
			if made, _ := os.ReadDir(h.Dir); len(made) > 0 {
				t.Errorf("planning wrote %v", made)
			}
			must(t, p.write())
			if made, _ := os.ReadDir(h.Home); len(made) > 0 {
				t.Errorf("the home got %v", made)
			}
		})
	}
}

func TestShownWordsSurviveAShell(t *testing.T) {
	words := []string{"", "a b", `it's "$HOME"`, "*", "x\ny", "~", `{"a":1,"b":2}`}
	got, err := exec.Command("sh", "-c", `printf '%s|' `+shellWords(words...)).Output()
	if want := strings.Join(words, "|") + "|"; string(got) != want {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}

func TestRefusalsAndNotes(t *testing.T) {
	for _, c := range []struct {
		name       string
		window     int
		args, want string
	}{
		{"claude", 8192, "", "error: a window of 8192 tokens is too small for Claude Code"},
		{"claude", 32768, "", "--ctx-size 49152"},
		{"claude", 65536, "", "auto mode cannot work"},
		{"claude", 65536, "--permission-mode auto", "error: auto mode cannot work"},
		{"claude", 65536, "-p --permission-mode=auto", "error: auto mode cannot work"},
		{"claude", 65536, "-- --permission-mode auto", "it is turned off"},
		{"claude", 65536, "--settings mine.json", "your --settings replaces ours"},
		{"codex", 0, "", "does not give its window"},
		{"qwen", 16384, "", "error: a window of 16384 tokens is too small for Qwen Code"},
	} {
		p, err := tryPlan(t, c.name, c.window, newHost(t, nil), strings.Fields(c.args)...)
		got := fmt.Sprint("error: ", err)
		if err == nil {
			got = strings.Join(p.Notes, "\n")
		}
		wantParts(t, got, c.want)
	}
	_, err := Find("vim")
	wantParts(t, fmt.Sprint(err), "claude, codex, gemini, opencode, qwen")

	t.Setenv("PATH", t.TempDir())
	wantParts(t, plan(t, "codex", newHost(t, nil)).Exec().Error(), "npm install --global @openai/codex")
}

func TestAnotherModelIsAskedForByName(t *testing.T) {
	for _, client := range clients {
		p, err := client.Plan(Server{OpenAI: address, Model: "qwen3:8b", Window: 65536}, newHost(t, nil), nil)
		must(t, err)
		if shown := p.String(); !strings.Contains(shown, "qwen3:8b") || strings.Contains(shown, neutralName) {
			t.Error(shown)
		}
	}
}

func TestCodexOverridesStayTogether(t *testing.T) {
	args := plan(t, "codex", newHost(t, nil), "exec", "-c", "a=1", "-cb=2", "--config=c=3", "--json", "--", "-c", "d").args
	want := strings.Fields("-c a=1 -c b=2 -c c=3 exec --json -- -c d")
	if diff := cmp.Diff(want, args[slices.Index(args, "a=1")-1:]); diff != "" {
		t.Error(diff)
	}
}

func TestQwenWindow(t *testing.T) {
	for window, want := range map[int]int{32768: 28672, 40960: 33000, 57344: 33000, 65536: 65536, 131072: 131072} {
		if got := qwenWindow(Server{Window: window}); got != want {
			t.Errorf("for %d got %d, want %d", window, got, want)
		}
	}
}

func TestOpenCodeKeepsInlineRules(t *testing.T) {
	h := newHost(t, map[string]string{"OPENCODE_CONFIG_CONTENT": `{"model":"a/b","permission":{"bash":{"git *":"allow","*":"deny"}}}`})
	wantParts(t, plan(t, "opencode", h).env["OPENCODE_CONFIG_CONTENT"], `"bash":{"git *":"allow","*":"deny"}`, `"model":"tcserve/local-model"`)
}

func TestOpenCodesInlineKeysAreNotShown(t *testing.T) {
	h := newHost(t, map[string]string{"OPENCODE_CONFIG_CONTENT": `{"mcp":{"tracker":{"headers":{"Authorization":"their-secret"}}}}`})
	shown := plan(t, "opencode", h).String()
	wantParts(t, shown, `"model":"tcserve/local-model"`, "also keeps")
	if strings.Contains(shown, "their-secret") {
		t.Error(shown)
	}
}

func TestQwenKeepsTheSystemsRules(t *testing.T) {
	h := newHost(t, nil)
	system := h.Env["QWEN_CODE_SYSTEM_SETTINGS_PATH"]
	put(t, system, `{"permissions":{"deny":["Bash"]},"security":{"folderTrust":{"enabled":true}}}`)
	p := plan(t, "qwen", h)
	must(t, p.write())
	wantParts(t, read(t, p.env["QWEN_CODE_SYSTEM_SETTINGS_PATH"]), `"deny":["Bash"]`, `"folderTrust":{"enabled":true}`, `"selectedType":"openai"`)
	wantParts(t, p.env["QWEN_CODE_SYSTEM_DEFAULTS_PATH"], filepath.Dir(system))

	put(t, system, `{"permissions":`)
	_, err := tryPlan(t, "qwen", 65536, h)
	wantParts(t, fmt.Sprint(err), system+": line ")
}

func TestGeminiKeepsRulesAndLeavesLogins(t *testing.T) {
	h := newHost(t, nil)
	theirs, ours := filepath.Join(h.Home, ".gemini"), filepath.Join(h.Dir, "gemini", ".gemini")
	const settings = "\uFEFF{\"tools\":{\"exclude\":[\"web_fetch\"]},\r\n\"security\":{\"auth\":{\"selectedType\":\"oauth-personal\"}}} // Mine."
	put(t, filepath.Join(theirs, "settings.json"), settings)
	put(t, filepath.Join(theirs, "oauth_creds.json"), "login")
	put(t, filepath.Join(theirs, "policies", "mine.toml"), "deny")
	put(t, filepath.Join(ours, "policies", "older.toml"), "")

	for range 2 { // The second launch is from inside the first.
		p := plan(t, "gemini", h)
		must(t, p.write())
		h.Env["GEMINI_CLI_HOME"] = p.env["GEMINI_CLI_HOME"]
		wantParts(t, read(t, filepath.Join(ours, "settings.json")), `"exclude":["web_fetch"]`, `"selectedType":"gemini-api-key"`)
		wantParts(t, read(t, filepath.Join(ours, "policies", "mine.toml")), "deny")
		wantParts(t, read(t, filepath.Join(theirs, "settings.json")), settings)
		if _, err := os.Lstat(filepath.Join(ours, "oauth_creds.json")); err == nil {
			t.Error("the login was shared")
		}
	}
	if kept, _ := filepath.Glob(filepath.Join(ours, "policies.*", "older.toml")); len(kept) != 1 {
		t.Errorf("what the client had made is now at %q", kept)
	}
}

func TestFirstLaunchesAtOnceLoseNothing(t *testing.T) {
	const files = 50
	h := newHost(t, nil)
	theirs, ours := filepath.Join(h.Home, ".gemini"), filepath.Join(h.Dir, "gemini", ".gemini")
	for i := range files {
		put(t, filepath.Join(theirs, fmt.Sprint(i)), "the user's")
		put(t, filepath.Join(ours, fmt.Sprint(i)), "the client's")
	}
	var launches errgroup.Group
	for _, p := range []*Plan{plan(t, "gemini", h), plan(t, "gemini", h), plan(t, "gemini", h), plan(t, "gemini", h)} {
		launches.Go(p.write)
	}
	must(t, launches.Wait())
	for i := range files {
		wantParts(t, read(t, filepath.Join(ours, fmt.Sprint(i))), "the user's")
		kept, _ := filepath.Glob(filepath.Join(ours, fmt.Sprint(i, ".*")))
		if len(kept) != 1 || read(t, kept[0]) != "the client's" {
			t.Fatalf("what the client had made is not at %q", kept)
		}
	}
}
