package models

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"tcserve/internal/hub"
	"tcserve/internal/hub/hubtest"
)

const repo = "org/Qwen3.5-27B-GGUF"

// published has contents that tell its files apart.
var published = hubtest.Files{
	"Qwen3.5-27B-Q4_K_M.gguf":                   "four",
	"Qwen3.5-27B-UD-Q6_K_XL.gguf":               "six",
	"Q8_0/Qwen3.5-27B-Q8_0-00001-of-00002.gguf": "eight",
	"Q8_0/Qwen3.5-27B-Q8_0-00002-of-00002.gguf": "more of eight",
	"mmproj-F16.gguf":                           "eyes",
}

func quiet(hub.Activity, hub.File, int64) {}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start starts a hub, and moves into an empty home folder.
func start(t *testing.T) *hubtest.Hub {
	h := hubtest.Start(t)
	h.Publish(repo, published)
	t.Chdir(inHome())
	return h
}

func offline(t *testing.T) { t.Setenv("HF_HUB_OFFLINE", "1") }

func put(t *testing.T, path, content string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(content), 0o666))
}

func mustPull(t *testing.T, reference string) Model {
	t.Helper()
	m, err := Pull(t.Context(), reference, quiet)
	must(t, err)
	return m
}

// checkResolve takes references to the content of their files, or to ! and a part of the error.
func checkResolve(t *testing.T, wanted map[string]string) {
	t.Helper()
	for reference, want := range wanted {
		m, err := Resolve(t.Context(), reference, quiet)
		content, _ := os.ReadFile(m.Path)
		if failure, fails := strings.CutPrefix(want, "!"); fails && (err == nil || !strings.Contains(err.Error(), failure)) ||
			!fails && (string(content) != want || !m.Answers(reference)) {
			t.Errorf("%q: got %q, %v; want %s", reference, content, err, want)
		}
	}
}

func checkLocal(t *testing.T, want ...string) {
	t.Helper()
	var got []string
	for _, m := range Local() {
		got = append(got, strings.TrimSuffix(fmt.Sprintf("%s, %d, %s, %v", m.Reference, m.Bytes, m.Source, m.Flaw), ", <nil>"))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestFiles(t *testing.T) {
	start(t)
	offline(t)
	for path, content := range map[string]string{
		"models/a.gguf": "a", "models/b-00001-of-00002.gguf": "b1", "models/b-00002-of-00002.gguf": "b2", "bare": "bare", "empty/notes": "",
		"models/c-00001-of-00003.gguf": "c1", "models/c-00003-of-00003.gguf": "c3", "models/d-00002-of-00002.gguf": "d2",
		"one/e.gguf": "e", "one/mmproj.gguf": "eyes",
	} {
		put(t, path, content)
	}
	checkResolve(t, map[string]string{
		"models/a.gguf":                "a",
		"~/models/a.gguf":              "a",
		"bare":                         "bare",
		"one":                          "e",
		"models/b-00002-of-00002.gguf": "b1",
		"models/c-00001-of-00003.gguf": "!its part c-00002-of-00003.gguf is missing",
		"models/d-00002-of-00002.gguf": "!its part d-00001-of-00002.gguf is missing",
		"models":                       "!name one of models/a.gguf, models/b-00001-of-00002.gguf",
		"empty":                        "!a folder with no GGUF",
		"models/typo.gguf":             "!models/typo.gguf: no such file",
		"typo/a.gguf":                  "!typo/a.gguf: no such file",
		"typo.gguf":                    "!typo.gguf: no such file",
		"/typo/a":                      "!/typo/a: no such file",
		"bare/x/y":                     "!not a directory",
		"models/a":                     "!no such file; if you mean the repository on Hugging Face, write hf.co/models/a",
		"typo/a":                       "!typo/a is not a file or a model on disk",
		"qwen3.5:4b":                   "!run: tcserve pull unsloth/Qwen3.5-4B-GGUF",
		"https://example.com/a.gguf":   "!download it yourself",
		"hf.co/o/r/blob/v2/a.gguf":     "!only the main branch",
		"":                             "!empty",
	})
	if m, _ := Resolve(t.Context(), "models/b-00002-of-00002.gguf", quiet); m.Name != "b" || m.Bytes != 4 {
		t.Errorf("got %+v", m)
	}
}

func TestDownloadThenOffline(t *testing.T) {
	h := start(t)
	h.Publish("Qwen/Qwen3.5-4B", hubtest.Files{"model.safetensors": "weights"})
	h.Publish("org/holed", hubtest.Files{"m-00001-of-00002.gguf": "half"})
	checkResolve(t, map[string]string{
		repo + ":q8_0":    "eight",
		repo + ":Q4_K_M":  "four",
		repo + ":Q5_K_M":  "!put one of Q8_0, Q4_K_M, UD-Q6_K_XL",
		"Qwen/Qwen3.5-4B": "!run: tcserve pull unsloth/Qwen3.5-4B-GGUF",
		"org/holed":       "!m-00002-of-00002.gguf is missing from the repository",
		"org/typo":        "!check its spelling",
	})
	if got := h.Downloads(); len(got) != 3 {
		t.Errorf("downloaded %v", got)
	}
	offline(t)
	checkLocal(t, repo+":Q8_0, 18, tcserve", repo+":Q4_K_M, 4, tcserve")
	checkResolve(t, map[string]string{
		repo:                            "four",
		strings.ToLower(repo) + ":q8_0": "eight",
		"Qwen3.5-27B-Q8_0":              "eight",
		"qwen3.5:27b-q4_K_M":            "four",
		"qwen3.5:27b":                   "!could mean several models",
		repo + ":Q6_K_XL":               "!HF_HUB_OFFLINE",
		"https://huggingface.co/" + repo + "/blob/main/Qwen3.5-27B-Q4_K_M.gguf": "four",
	})
}

func TestHalfOfASplitModelIsCompleted(t *testing.T) {
	h := start(t)
	const second = "Q8_0/Qwen3.5-27B-Q8_0-00002-of-00002.gguf"
	h.Intercept(second, hubtest.Corrupt)
	checkResolve(t, map[string]string{repo + ":Q8_0": "!checksum is wrong"})
	checkResolve(t, map[string]string{"Qwen3.5-27B-Q8_0": "!00002-of-00002.gguf is missing; run: tcserve pull " + repo + ":Q8_0"})
	h.Downloads()
	checkResolve(t, map[string]string{repo + ":Q8_0": "eight"})
	if got := h.Downloads(); len(got) != 1 || got[0].Name != second {
		t.Errorf("downloaded %v", got)
	}
}

func TestDamagedDownloadIsRefusedUntilPulled(t *testing.T) {
	start(t)
	path := mustPull(t, repo).Path
	put(t, path, "foul")
	must(t, os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)))
	checkResolve(t, map[string]string{repo: "!checksum is wrong; to replace it, run: tcserve pull " + repo + ":Q4_K_M"})
	mustPull(t, repo)
	checkResolve(t, map[string]string{repo: "four"})
}

func TestUpdate(t *testing.T) {
	h := start(t)
	mustPull(t, repo)
	mustPull(t, repo+":Q6_K_XL")
	h.Publish(repo, hubtest.Files{"Qwen3.5-27B-Q4_K_M.gguf": "better"})
	checkResolve(t, map[string]string{repo: "four"})
	mustPull(t, repo)
	checkResolve(t, map[string]string{repo: "better", repo + ":Q6_K_XL": "six"})
	if freed, err := Remove(t.Context(), repo+":Q4_K_M", quiet); freed != int64(len("four"+"better")) {
		t.Errorf("freed %d, %v", freed, err)
	}
	checkLocal(t, repo+":UD-Q6_K_XL, 3, tcserve")
}

func TestUpdateOutlastsAPullOfAnotherQuant(t *testing.T) {
	for _, versions := range [][]string{{"one", "two"}, {"two", "one"}} { // Either commit's name may sort first.
		h := start(t)
		for i, content := range versions {
			h.Publish(repo, hubtest.Files{"m-Q4_K_M.gguf": content})
			at := unix.Timeval{Sec: 1e9 + int64(i)}
			must(t, unix.Lutimes(mustPull(t, repo).Path, []unix.Timeval{at, at}))
		}
		h.Publish(repo, hubtest.Files{"m-Q4_K_M.gguf": versions[1], "m-Q8_0.gguf": "eight"})
		mustPull(t, repo+":Q8_0")
		checkResolve(t, map[string]string{repo + ":Q4_K_M": versions[1]})
	}
}

func TestUpdateThatRenamesAFile(t *testing.T) {
	for _, renamed := range []string{"m-MXFP4.gguf", "MXFP4/m-mxfp4.gguf"} {
		h := start(t)
		h.Publish(repo, hubtest.Files{"m-mxfp4.gguf": "old"})
		mustPull(t, repo)
		h.Publish(repo, hubtest.Files{renamed: "newer"})
		checkResolve(t, map[string]string{mustPull(t, repo).Reference: "newer"})
		if freed, err := Remove(t.Context(), repo+":m-mxfp4", quiet); freed != int64(len("old")) {
			t.Errorf("freed %d, %v", freed, err)
		}
	}
}

// ollamaBlob stores a blob, and returns the members that describe it in a manifest.
func ollamaBlob(t *testing.T, content string) string {
	sum := sha256.Sum256([]byte(content))
	put(t, fmt.Sprintf(".ollama/models/blobs/sha256-%x", sum), content)
	return fmt.Sprintf(`"digest": "sha256:%x", "size": %d`, sum, len(content))
}

// ollamaManifest takes pairs of a layer's kind and its blob.
func ollamaManifest(t *testing.T, pairs ...string) string {
	var layers []string
	for i := 0; i < len(pairs); i += 2 {
		layers = append(layers, fmt.Sprintf(`{"mediaType": "application/vnd.ollama.image.%s", %s}`, pairs[i], pairs[i+1]))
	}
	config := ollamaBlob(t, `{"model_type": "27.8B", "file_type": "Q4_K_M"}`)
	return fmt.Sprintf(`{"config": {%s}, "layers": [%s]}`, config, strings.Join(layers, ","))
}

func TestOllama(t *testing.T) {
	start(t)
	offline(t)
	holding := func(content string) string { return ollamaManifest(t, "model", ollamaBlob(t, content)) }
	for path, manifest := range map[string]string{
		"manifests/registry.ollama.ai/library/qwen3.5/27b":    ollamaManifest(t, "projector", ollamaBlob(t, "eyes"), "model", ollamaBlob(t, "large")),
		"manifests/registry.ollama.ai/library/qwen3.5/latest": holding("small"),
		"manifests/registry.ollama.ai/someone/tuned/v1":       ollamaManifest(t, "model", ollamaBlob(t, "base"), "adapter", ollamaBlob(t, "lora")),
		"manifests/registry.ollama.ai/library/gone/latest":    ollamaManifest(t, "model", `"digest": "sha256:`+strings.Repeat("0", 64)+`", "size": 1`),
		"manifests/registry.ollama.ai/library/escape/latest":  ollamaManifest(t, "model", `"digest": "sha256:../../x"`),
		"manifests/registry.ollama.ai/library/remote/cloud":   ollamaManifest(t),
		"manifests/registry.ollama.ai/library/torn/latest":    "{",
		"manifests/hf.co/org/repo/Q6_K":                       holding("hub"),
		"manifests/registry.ollama.ai/library/gemma4/31b":     holding("old"),
		"manifests-v2/ollama.com/library/gemma4/31b": fmt.Sprintf(`{"manifests": [{"runner": "ggml", %s}, {"runner": "llamacpp", %s}]}`,
			ollamaBlob(t, holding("own layout")), ollamaBlob(t, holding("standard"))),
	} {
		put(t, ".ollama/models/"+path, manifest)
	}
	checkLocal(t, "gemma4:31b, 8, Ollama", "hf.co/org/repo:Q6_K, 3, Ollama", "gone:latest, 1, Ollama, its file is missing or cut short",
		"qwen3.5:27b, 5, Ollama", "qwen3.5:latest, 5, Ollama", "someone/tuned:v1, 4, Ollama, it needs a LoRA adapter, which tcserve does not apply")
	checkResolve(t, map[string]string{
		"qwen3.5:27b": "large", "Qwen3.5:27B-q4_K_M": "large", "qwen3.5": "small", "gemma4:31b": "standard", "hf.co/org/repo:Q6_K": "hub",
		"org/repo:q6_k": "hub", "someone/tuned:v1": "!LoRA", "gone": "!missing or cut short", "qwen3.5:4b": "!tcserve pull unsloth/Qwen3.5-4B-GGUF",
	})
	blob := fmt.Sprintf(".ollama/models/blobs/sha256-%x", sha256.Sum256([]byte("large")))
	if m, err := Resolve(t.Context(), blob, quiet); m.Name != "qwen3.5:27b" || m.Source != Ollama {
		t.Errorf("a blob is %+v, %v", m, err)
	}
}

func TestLMStudio(t *testing.T) {
	for folder, settings := range map[string]map[string]string{
		".lmstudio/models":        nil,
		".cache/lm-studio/models": nil,
		"moved/models":            {".lmstudio-home-pointer": "moved\n", ".lmstudio/models/notes": ""},
		"disk [2]":                {".lmstudio/settings.json": "\ufeff" + `{"downloadsFolder": "disk [2]"}`},
	} {
		t.Run(folder, func(t *testing.T) {
			start(t)
			offline(t)
			for path, content := range settings {
				put(t, path, content)
			}
			for _, name := range []string{"Qwen3.5-9B-Q4_K_M.gguf", "mmproj-Qwen3.5-9B-BF16.gguf", "._Qwen3.5-9B-Q4_K_M.gguf", "\x1b[2J.gguf", "x.gguf.part"} {
				put(t, folder+"/lmstudio-community/Qwen3.5-9B-GGUF/"+name, "nine")
			}
			checkLocal(t, "lmstudio-community/Qwen3.5-9B-GGUF:Q4_K_M, 4, LM Studio")
			checkResolve(t, map[string]string{"lmstudio-community/Qwen3.5-9B-GGUF": "nine", "qwen/qwen3.5-9b": "nine", "qwen3.5-9b": "nine", "qwen3.5:9b": "nine"})
		})
	}
}

func TestListedNameMeansThatModel(t *testing.T) {
	h := start(t)
	h.Publish(repo, hubtest.Files{"m-UD-Q4_K_M.gguf": "dynamic"})
	mustPull(t, repo)
	put(t, ".lmstudio/models/"+repo+"/m-Q4_K_M.gguf", "plain")
	put(t, ".ollama/models/manifests/hf.co/"+repo+"/latest", ollamaManifest(t, "model", ollamaBlob(t, "ollama")))
	checkResolve(t, map[string]string{repo + ":Q4_K_M": "plain", repo + ":UD-Q4_K_M": "dynamic"})
	for reference, want := range map[string]string{repo + ":Q4_K_M": "delete it in LM Studio", "hf.co/" + repo + ":latest": "ollama rm"} {
		if _, err := Remove(t.Context(), reference, quiet); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %s", reference, err, want)
		}
	}
}

func TestRemoveSaysWhenItRemovesNothing(t *testing.T) {
	start(t)
	must(t, os.Chtimes(mustPull(t, repo).Path, time.Time{}, time.Unix(1e9, 0))) // As a copy to another disk does.
	if _, err := Remove(t.Context(), repo, quiet); !strings.Contains(fmt.Sprint(err), "use `hf cache rm`") {
		t.Errorf("got %v", err)
	}
	checkLocal(t, repo+":Q4_K_M, 4, Hugging Face cache")
}

func TestRemove(t *testing.T) {
	start(t)
	mustPull(t, repo+":Q4_K_M")
	mustPull(t, repo+":Q8_0")
	put(t, ".lmstudio/models/"+repo+"/Qwen3.5-27B-Q4_K_M.gguf", "copy")
	put(t, ".ollama/models/manifests/registry.ollama.ai/library/qwen3.5/27b", ollamaManifest(t, "model", ollamaBlob(t, "ollama")))
	put(t, ".cache/huggingface/hub/models--org--other/snapshots/"+strings.Repeat("a", 40)+"/m-Q4_0.gguf", "theirs")
	put(t, "own.gguf", "own")
	offline(t)
	for _, step := range [][2]string{
		{repo, "could mean several models"},
		{"qwen3.5:27b", "run: ollama rm qwen3.5:27b"},
		{"qwen3.5:27b-q8_0", "no download named"},
		{"own.gguf", "no download named"},
		{"org/other", "use `hf cache rm`"},
		{repo + ":Q4_K_M", "<nil>"},
		{repo + ":Q4_K_M", "delete it in LM Studio"},
		{"Qwen3.5-27B-Q8_0", "<nil>"},
	} {
		if _, err := Remove(t.Context(), step[0], quiet); !strings.Contains(fmt.Sprint(err), step[1]) {
			t.Errorf("%s: got %v, want %s", step[0], err, step[1])
		}
	}
	checkLocal(t, "org/other:Q4_0, 6, Hugging Face cache", repo+":Q4_K_M, 4, LM Studio", "qwen3.5:27b, 6, Ollama")
}
