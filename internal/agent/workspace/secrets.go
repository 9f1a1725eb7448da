package workspace

import (
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// What usually holds secrets, in lower case because macOS ignores case.
var (
	secretDirectories = []string{"/.ssh/", "/.gnupg/", "/.aws/", "/.azure/", "/.kube/", "/.docker/", "/.password-store/",
		"/.secrets/", "/.config/gcloud/", "/.config/gh/", "/keychains/"}
	secretNames = []string{".envrc", ".netrc", "_netrc", ".npmrc", ".pypirc", ".pgpass", ".my.cnf", ".htpasswd", ".git-credentials",
		".vault-token", ".s3cfg", ".dev.vars", ".mcp.json", "mcp.json", "auth.json", "token.json", "kubeconfig", "shadow", "environ"}
	secretPrefixes = []string{".env.", ".env-", ".env_", "id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "client_secret", "service-account", "service_account"}
	secretSuffixes = []string{".env", ".pem", ".key", ".p8", ".p12", ".pfx", ".ppk", ".jks", ".keystore", ".kdbx", ".tfvars", ".tfstate",
		"_history"}
	// A remote's URL may hold a token, also in a submodule, a worktree or a bare repository.
	gitSettings = regexp.MustCompile(`\.git/((modules|worktrees)/.+/)?config(\.worktree)?$`)
	// These are secret as data, but not as source code.
	secretStems    = []string{"secret", "secrets", "credentials"}
	dataExtensions = []string{"", ".json", ".yaml", ".yml", ".toml", ".ini", ".txt", ".xml", ".csv", ".properties"}
	// These stand in for a secret file, or are its public half.
	publicSuffixes = []string{".example", ".sample", ".template", ".pub"}
)

// isSecret judges a clean, absolute path by its spelling.
func (w *Workspace) isSecret(path string) bool {
	inner := strings.ToLower(strings.TrimPrefix(path, w.root)) + "/"
	path = strings.ToLower(path)
	for _, backup := range []string{"~", ".bak", ".backup", ".old", ".orig"} {
		path = strings.TrimSuffix(path, backup)
	}
	name := filepath.Base(path)
	bare := strings.TrimPrefix(name, ".")
	extension := filepath.Ext(bare)
	switch {
	case anyOf(strings.Contains, path+"/", secretDirectories), strings.Contains(inner, "/secrets/"), gitSettings.MatchString(path):
		return true
	case anyOf(strings.HasSuffix, name, publicSuffixes):
		return false
	}
	return slices.Contains(secretNames, name) || anyOf(strings.HasPrefix, name, secretPrefixes) || anyOf(strings.HasSuffix, path, secretSuffixes) ||
		slices.Contains(secretStems, strings.TrimSuffix(bare, extension)) && slices.Contains(dataExtensions, extension)
}

func anyOf(test func(text, part string) bool, text string, parts []string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return test(text, part) })
}

// keyHeadBytes reaches the key in a PEM file, and in a cloud service account's JSON.
const keyHeadBytes = 512

// holdsPrivateKey finds a key whatever its file is called.
func holdsPrivateKey(path string) bool {
	file, info, err := openRegular(path)
	if err != nil {
		return false
	}
	defer file.Close()
	if info.Size() == 0 { // The kernel's files say so, and reading one can change it.
		return false
	}
	// UTF-16 takes twice the room. What cannot be read or decoded cannot leak.
	head, _ := io.ReadAll(io.LimitReader(file, 2*keyHeadBytes+2))
	text, _, _, _ := decode(head)
	return startsWithPrivateKey(text)
}

// keyLabel need not be the first label: openssl ecparam writes the curve before the key.
var keyLabel = regexp.MustCompile(`-----BEGIN [^-]*PRIVATE KEY`)

func startsWithPrivateKey(content []byte) bool {
	return keyLabel.Match(content[:min(len(content), keyHeadBytes)])
}
