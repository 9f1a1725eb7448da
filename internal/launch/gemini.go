package launch

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// geminiWindow is what Gemini CLI assumes of any model. Only the share at which it compresses can be set.
const geminiWindow = 1 << 20

// unsharedWithGemini are the files of ~/.gemini that hold settings, logins or sessions.
var unsharedWithGemini = []string{
	"settings.json", ".env", "oauth_creds.json", "google_accounts.json", "gemini-credentials.json", "tmp", "history", "projects.json",
}

// configureGemini gives the client a home of its own that mirrors the user's. Its only other way
// to take settings is a file that root owns.
func configureGemini(p *Plan, s Server, h Host) error {
	theirHome, ourHome := h.usersPath("GEMINI_CLI_HOME", h.Home), filepath.Join(h.Dir, "gemini")
	theirs, ours := filepath.Join(theirHome, ".gemini"), filepath.Join(ourHome, ".gemini")
	entries, err := os.ReadDir(theirs)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	p.links = map[string]string{}
	for _, entry := range entries {
		if name := entry.Name(); !slices.Contains(unsharedWithGemini, name) {
			if p.links[filepath.Join(ours, name)], err = filepath.Abs(filepath.Join(theirs, name)); err != nil {
				return err
			}
		}
	}

	p.keyIn = "GEMINI_API_KEY"
	p.set(map[string]string{
		"GEMINI_CLI_HOME":               ourHome,
		"GOOGLE_GEMINI_BASE_URL":        s.root(),
		"GEMINI_MODEL":                  s.Model,
		"GEMINI_API_HEADERS_TIMEOUT_MS": patienceMillis,
		"GEMINI_TELEMETRY_ENABLED":      "false",
	})
	p.file, err = newSettingsFile(filepath.Join(ours, "settings.json"), filepath.Join(theirs, "settings.json"), object{
		"security": object{"auth": object{"selectedType": "gemini-api-key"}},
		// It compresses only when the user speaks, so a whole tool loop must fit above the threshold.
		"model":     object{"compressionThreshold": float64(s.Window/2) / geminiWindow},
		"general":   object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
		"privacy":   object{"usageStatisticsEnabled": false},
		"telemetry": object{"enabled": false},
	})
	return err
}
