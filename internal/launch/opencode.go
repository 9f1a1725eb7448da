package launch

func configureOpenCode(p *Plan, s Server, h Host) error {
	const configVariable = "OPENCODE_CONFIG_CONTENT"
	theirs, err := parseSettings(configVariable, h.Env[configVariable])
	if err != nil {
		return err
	}
	wait := patience.Milliseconds()
	ours := object{
		"model": "tcserve/" + s.Model, "small_model": "tcserve/" + s.Model, "enabled_providers": []string{"tcserve"},
		"autoupdate": false, "share": "disabled",
		"provider": object{"tcserve": object{
			"npm": "@ai-sdk/openai-compatible",
			"options": object{
				"baseURL": s.OpenAI.String(), "apiKey": "{env:" + keyVariable + "}",
				"timeout": wait, "headerTimeout": wait, "chunkTimeout": wait,
			},
			"models": object{s.Model: object{"limit": object{"context": s.usable(), "output": s.reserve()}}},
		}},
	}
	if len(theirs.Members()) > 0 {
		p.shown = map[string]string{configVariable: ours.String()}
	}
	p.keyIn = keyVariable
	p.set(map[string]string{
		configVariable:                     ours.over(theirs).String(),
		"OPENCODE_DISABLE_AUTOUPDATE":      "1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD":    "1",
		"OPENCODE_DISABLE_MODELS_FETCH":    "1",
	})
	return nil
}
