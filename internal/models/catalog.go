package models

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
)

// AgentWindow is the window, in tokens, that a recommendation leaves room for. A coding agent's
// first request alone takes 8,000 to 19,000.
const AgentWindow = 32768

// workingBytes allows for compute buffers, recurrent state and the process itself.
const workingBytes = 1 << 30

// A Recommendation is a model to download.
type Recommendation struct {
	Reference  string
	Bytes      int64
	tokenBytes int64 // Attention layers × key-value heads × head size × 2 for keys and values × 2 bytes.
}

// recommendations are current Qwens, best first.
var recommendations = []Recommendation{
	{"unsloth/Qwen3.8-27B-GGUF:UD-Q4_K_M", 16_464_440_224, 64 << 10},
	{"unsloth/Qwen3.8-27B-GGUF:UD-Q3_K_XL", 13_146_393_504, 64 << 10},
	{"unsloth/Qwen3.5-9B-GGUF:Q4_K_M", 5_680_522_464, 32 << 10},
	{"unsloth/Qwen3.5-4B-GGUF:Q4_K_M", 2_740_937_888, 32 << 10},
	{"unsloth/Qwen3.5-2B-GGUF:Q4_K_M", 1_280_835_840, 12 << 10},
}

// Memory returns what the model takes when it runs with an [AgentWindow].
func (r Recommendation) Memory() int64 { return r.Bytes + AgentWindow*r.tokenBytes + workingBytes }

// Recommend returns the best model that fits in some bytes of memory, or the smallest if none does.
func Recommend(memory int64) Recommendation {
	for _, r := range recommendations {
		if r.Memory() <= memory {
			return r
		}
	}
	return recommendations[len(recommendations)-1]
}

// conversions are standard GGUFs of the families that agents use. Each line starts with the size
// that Ollama calls latest.
var conversions = strings.Fields(`
	Qwen3.8-27B
	Qwen3.6-35B-A3B Qwen3.6-27B
	Qwen3.5-9B Qwen3.5-0.8B Qwen3.5-2B Qwen3.5-4B Qwen3.5-27B Qwen3.5-35B-A3B Qwen3.5-122B-A10B Qwen3.5-397B-A17B
	Qwen3-Coder-30B-A3B-Instruct
	Qwen3-Coder-Next
	gpt-oss-20b gpt-oss-120b
	gemma-4-E4B-it gemma-4-E2B-it gemma-4-26B-A4B-it gemma-4-31B-it
	gemma-3-4b-it gemma-3-1b-it gemma-3-12b-it gemma-3-27b-it
	GLM-4.7-Flash
`)

func conversionRepo(name string) string { return "unsloth/" + name + "-GGUF" }

// findConversion returns the repository for a family and size, if one is known. Without a size it takes
// the nearest to a number of parameters, as in 9.7B, or else the usual one. A size such as E4B is not a count.
func findConversion(wanted spelling, parameters string) string {
	found := slices.DeleteFunc(slices.Clone(conversions), func(name string) bool {
		s := spellFile(name)
		return s.family != wanted.family || wanted.size != "" && s.size != wanted.size
	})
	if len(found) == 0 {
		return ""
	}
	if count := billions(parameters); count > 0 && !strings.HasPrefix(spellFile(found[0]).size, "e") {
		distance := func(name string) float64 { return math.Abs(billions(spellFile(name).size) - count) }
		slices.SortStableFunc(found, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	}
	return conversionRepo(found[0])
}

// billions reads a size such as 9.7B or 873M, and returns zero for anything else.
func billions(size string) float64 {
	count, _ := strconv.ParseFloat(strings.NewReplacer("b", "", "m", "e-3").Replace(strings.ToLower(size)), 64)
	return count
}

// equivalent says how to get a standard file for a model of Ollama's.
func equivalent(m Model) string {
	repo := cmp.Or(m.repo, findConversion(spellOllama(m.Name), m.parameters))
	if repo == "" {
		family, _, _ := strings.Cut(path.Base(m.Name), ":")
		return search(family)
	}
	if _, quant := splitQuant(cmp.Or(m.quant, strings.ReplaceAll(m.Name, ":", "-"))); strings.HasPrefix(plainQuant(quant), "Q") {
		repo += ":" + plainQuant(quant)
	}
	return "for a standard GGUF of it, run: tcserve pull " + repo
}

// conversionOf says how to get a GGUF of a repository's model.
func conversionOf(repo string) string {
	name := path.Base(repo)
	if at := slices.IndexFunc(conversions, func(known string) bool { return strings.EqualFold(known, name) }); at >= 0 {
		return "run: tcserve pull " + conversionRepo(conversions[at])
	}
	return search(name)
}

func search(name string) string {
	return fmt.Sprintf("find a GGUF of it at https://huggingface.co/models?library=gguf&search=%s and run: tcserve pull ORG/REPO", url.QueryEscape(name))
}
