package launch

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// A Host is the user's side of a launch.
type Host struct {
	Env  map[string]string
	Home string
	Dir  string // Where a plan may write.
}

// ThisHost describes the running process.
func ThisHost() (Host, error) {
	h := Host{Env: map[string]string{}}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		h.Env[name] = value
	}
	var err error
	if h.Home, err = os.UserHomeDir(); err != nil {
		return h, err
	}
	h.Dir = filepath.Join(cmp.Or(h.Env["XDG_STATE_HOME"], filepath.Join(h.Home, ".local", "state")), "tcserve")
	return h, nil
}

// usersPath returns the path in a variable, unless it is unset or an enclosing launch set it.
func (h Host) usersPath(variable, otherwise string) string {
	if path := h.Env[variable]; path != "" && !strings.HasPrefix(filepath.Clean(path), h.Dir+string(filepath.Separator)) {
		return path
	}
	return otherwise
}

// bypassProxy returns the variables that keep requests to a host away from the user's proxy.
func (h Host) bypassProxy(host string) map[string]string {
	exempt := cmp.Or(h.Env["no_proxy"], h.Env["NO_PROXY"])
	if exempt != "*" {
		exempt = strings.TrimPrefix(exempt+","+host, ",")
	}
	return map[string]string{"NO_PROXY": exempt, "no_proxy": exempt}
}

// isVendorVariable recognises a model vendor's key, or a setting that sends requests to one.
// Other secrets stay, because the user's commands and MCP servers need them.
var isVendorVariable = regexp.MustCompile(`^(` + strings.Join([]string{
	`(ANTHROPIC|OPENAI|AZURE_OPENAI|DASHSCOPE|OPENROUTER|GOOGLE_GENAI|CLAUDE_CODE_OAUTH|QWEN_OAUTH|QWEN_CUSTOM_API_KEY)_.*`,
	`(CODEX|GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI|QWEN|BAILIAN_CODING_PLAN|OPENCODE|DEEPSEEK|GROQ|MISTRAL|MOONSHOT|XAI)_API_KEY`,
	`(GOOGLE_GEMINI|GOOGLE_VERTEX|QWEN)_BASE_URL`,
	`CLAUDE_CODE_USE_(BEDROCK|VERTEX|FOUNDRY|MANTLE|GATEWAY|ANTHROPIC_.*)`,
	`AWS_BEARER_TOKEN_BEDROCK|CODEX_ACCESS_TOKEN|HF_TOKEN|HUGGING_FACE_HUB_TOKEN|GEMINI_CLI_(AUTH_OVERRIDE|CUSTOM_HEADERS)`,
}, "|") + `)$`).MatchString
