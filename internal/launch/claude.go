package launch

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

const noAutoMode = "auto mode cannot work, because it needs a safety verdict that only Anthropic's servers give"

func configureClaude(p *Plan, s Server, _ Host) error {
	if modes, _ := takeOption(p.args, "--permission-mode"); slices.Contains(modes, "auto") {
		return errors.New(noAutoMode + "; choose another --permission-mode")
	}
	p.note("%s; it is turned off", noAutoMode)

	variables := map[string]string{
		"CLAUDE_CODE_MAX_CONTEXT_TOKENS": strconv.Itoa(s.usable()),
		"CLAUDE_CODE_MAX_OUTPUT_TOKENS":  strconv.Itoa(s.reserve()), // It compacts this much earlier.
		"API_TIMEOUT_MS":                 patienceMillis,
		"CLAUDE_STREAM_IDLE_TIMEOUT_MS":  patienceMillis,

		"CLAUDE_CODE_ATTRIBUTION_HEADER":                       "0",
		"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC":             "1",
		"CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
		"CLAUDE_CODE_ENABLE_TELEMETRY":                         "0",
		"DISABLE_AUTOUPDATER":                                  "1",
		"DISABLE_ERROR_REPORTING":                              "1",
		"DISABLE_TELEMETRY":                                    "1",
	}
	p.set(variables)
	// The env of the user's settings outranks the environment, and these settings outrank theirs.
	settings := object{"env": variables, "apiKeyHelper": "", "permissions": object{"disableAutoMode": "disable"}}
	if own, _ := takeOption(p.args, "--settings"); len(own) > 0 {
		p.note("your --settings replaces ours, so choose a --permission-mode other than auto")
	}
	p.args = append([]string{"--settings", settings.String()}, p.args...)

	p.keyIn = "ANTHROPIC_AUTH_TOKEN"
	p.set(map[string]string{
		"CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST": "1", // No settings file can change the address or the key.
		"ANTHROPIC_BASE_URL":                   s.root(),
		"ANTHROPIC_MODEL":                      s.Model,
		"CLAUDE_CODE_SUBAGENT_MODEL":           s.Model,
	})
	for family := range strings.FieldsSeq("FABLE OPUS SONNET HAIKU") {
		p.env["ANTHROPIC_DEFAULT_"+family+"_MODEL"] = s.Model
	}
	return nil
}
