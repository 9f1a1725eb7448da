package launch

import (
	"fmt"
	"slices"
)

func configureCodex(p *Plan, s Server, _ Host) error {
	p.keyIn = keyVariable
	settings := []string{
		fmt.Sprintf("model=%q", s.Model),
		`model_provider="tcserve"`,
		// The catalog gives Codex apply_patch and a short system prompt.
		fmt.Sprintf(`model_providers.tcserve={name="tcserve",base_url=%q,model_catalog_url=%q,env_key=%q,stream_idle_timeout_ms=%s}`,
			s.OpenAI.String(), s.OpenAI.String()+"/models", keyVariable, patienceMillis),
		fmt.Sprintf("model_context_window=%d", s.usable()),
		`cli_auth_credentials_store="ephemeral"`, // The user's login is not read.
		`web_search="disabled"`,
		"check_for_update_on_startup=false",
		"analytics.enabled=false",
		"feedback.enabled=false",
		"features.plugins=false",
		"features.apps=false",
		`otel.exporter="none"`,
		`otel.trace_exporter="none"`,
		`otel.metrics_exporter="none"`,
	}
	// A -c after a subcommand can displace all that came before it, so the user's join ours.
	own, rest := takeOption(p.args, "-c", "--config")
	p.args = nil
	for _, setting := range slices.Concat(settings, own) {
		p.args = append(p.args, "-c", setting)
	}
	p.args = append(p.args, rest...)
	return nil
}
