package launch

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"runtime"
)

// Qwen Code compacts qwenReserve tokens short of its window, however little that leaves. In a
// window no larger than that, it compacts at qwenPercent.
const qwenReserve, qwenPercent = 33_000, 85

// qwenWindow returns the window with which Qwen Code compacts latest and still has room.
func qwenWindow(s Server) int {
	if small := min(s.usable(), qwenReserve); s.Window-qwenReserve < small*qwenPercent/100 {
		return small
	}
	return s.Window
}

// configureQwen stands in for the system's settings, which outrank the user's and the project's.
func configureQwen(p *Plan, s Server, h Host) (err error) {
	system := "/etc/qwen-code/settings.json"
	if runtime.GOOS == "darwin" {
		system = "/Library/Application Support/QwenCode/settings.json"
	}
	system = h.usersPath("QWEN_CODE_SYSTEM_SETTINGS_PATH", system)
	ours := filepath.Join(h.Dir, "qwen", fmt.Sprintf("%s-%d.json", url.PathEscape(s.Model), s.Window))

	p.keyIn = "OPENAI_API_KEY"
	p.set(map[string]string{
		"QWEN_CODE_SYSTEM_SETTINGS_PATH": ours,
		// It would look for these beside our file.
		"QWEN_CODE_SYSTEM_DEFAULTS_PATH": cmp.Or(h.Env["QWEN_CODE_SYSTEM_DEFAULTS_PATH"], filepath.Join(filepath.Dir(system), "system-defaults.json")),
		"OPENAI_BASE_URL":                s.OpenAI.String(),
		"OPENAI_MODEL":                   s.Model,
		"QWEN_CODE_API_TIMEOUT_MS":       patienceMillis,
		"QWEN_STREAM_IDLE_TIMEOUT_MS":    patienceMillis,
		"QWEN_STREAM_MAX_LIFETIME_MS":    patienceMillis,
		"QWEN_TELEMETRY_ENABLED":         "false",
		"QWEN_USAGE_STATISTICS_ENABLED":  "false",
	})
	p.file, err = newSettingsFile(ours, system, object{
		"security": object{"auth": object{"selectedType": "openai"}},
		"model":    object{"name": s.Model, "generationConfig": object{"contextWindowSize": qwenWindow(s)}},
		// These could name a model at another provider.
		"fastModel": "", "advisorModel": "", "visionModel": "", "imageModel": "", "voiceModel": "",
		"compactionModel": "", "modelFallbacks": "",
		"general":   object{"enableAutoUpdate": false},
		"privacy":   object{"usageStatisticsEnabled": false},
		"telemetry": object{"enabled": false},
		// Each of these costs the model another request after a turn.
		"memory": object{"enableManagedAutoMemory": false},
		"ui":     object{"enableFollowupSuggestions": false},
	})
	return err
}
