package models

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"tcserve/internal/hub"
)

// offer returns the models in a repository of empty files.
func offer(names ...string) []Model {
	var entries []hub.Entry
	for _, name := range names {
		entries = append(entries, hub.Entry{File: hub.File{Repo: "org/repo", Name: name}, Whole: true})
	}
	return group(entries, func(f hub.File) string { return f.Name })
}

func TestAnswers(t *testing.T) {
	file := func(name string) Model { return offer(name)[0] }
	for _, test := range []struct {
		model   Model
		yes, no string
	}{
		{file("Qwen3.5-27B-Q4_K_M.gguf"),
			"Qwen3.5-27B-Q4_K_M qwen3.5-27b-q4_k_m.GGUF Qwen3.5-27B qwen3.5-27b-q4_k_m:latest qwen3.5:27b QWEN3.5:27B qwen3.5:27b-q4_K_M " +
				"qwen3.5:latest qwen3.5 library/qwen3.5:27b org/repo org/repo:q4_k_m hf.co/org/repo:Q4_K_M",
			"qwen3.5:9b qwen3:27b qwen35:27b qwen3.5:7b qwen3.5:27b-q8_0 qwen3.5:27b-coding qwen qwen3.5-9b gpt-4o :27b :latest org/repo:Q8_0 org/other"},
		{file("Qwen3.6-35B-A3B-UD-Q4_K_M.gguf"), "qwen3.6:35b qwen3.6:35b-a3b qwen3.6:35b-a3b-q4_K_M Qwen3.6-35B-A3B", "qwen3.6:3b qwen3.6:27b"},
		{file("Qwen_Qwen3.5-0.8B-Q8_0.gguf"), "qwen3.5:0.8b qwen3.5:0.8b-q8_0", "qwen3.5:8b qwen:0.8b"},
		{file("Qwen3-Coder-30B-A3B-Instruct-Q4_K_M.gguf"), "qwen3-coder:30b qwen3-coder", "qwen3:30b qwen3"},
		{file("Meta-Llama-3.1-8B-Instruct.Q4_K_M.gguf"), "llama3.1:8b llama3.1:8b-instruct-q4_K_M", "llama3:8b llama3.1:8b-text"},
		{file("gemma-4-E4B-it-F16.gguf"), "gemma4:e4b gemma4:e4b-it-fp16", "gemma4:4b gemma4:e4b-it-bf16"},
		{file("gpt-oss-120b-mxfp4-00001-of-00003.gguf"), "gpt-oss:120b gpt-oss-120b-mxfp4.gguf gpt-oss-120b-mxfp4-00001-of-00003.gguf", "gpt-oss:20b"},
		{file("DeepSeek-R1-Distill-Qwen-7B-Q4_K_M.gguf"), "deepseek-r1:7b", "qwen:7b"},
		{file("GLM-4.7-Flash-UD-Q4_K_XL.gguf"), "glm-4.7-flash glm-4.7-flash:latest", "glm-4.7 glm-4.7-flash:q8_0"},
		{file("my_model.gguf"), "my_model my_model:latest", "model my_model:7b"},
		{Model{Name: "Qwen3.5-27B-Q4_K_M"}, "qwen3.5:27b-q4_K_M", "qwen3.5:9b"},
		{Model{Name: "qwen3.5:27b", Source: Ollama, quant: "Q4_K_M"}, "qwen3.5:27b qwen3.5:27b-q4_K_M qwen3.5", "qwen3.5:9b qwen3.5:27b-q8_0"},
	} {
		for names, want := range map[string]bool{test.yes: true, test.no + " ": false} {
			for name := range strings.SplitSeq(names, " ") {
				if test.model.Answers(name) != want {
					t.Errorf("%s answers %q: want %t", test.model.Name, name, want)
				}
			}
		}
	}
}

func TestChoose(t *testing.T) {
	const (
		typical = "README.md mmproj-F16.gguf m-mmproj-Q8_0.gguf MTP/mtp-m-Q4_0.gguf imatrix_unsloth.gguf m-Q4_K.gguf m-Q4_K_M.gguf m-UD-Q4_K_M.gguf " +
			"m-UD-Q4_K_XL.gguf m-IQ4_XS.gguf BF16/m-BF16-00002-of-00002.gguf BF16/m-BF16-00001-of-00002.gguf Q8_0/m-00001-of-00001.gguf"
		twoModels = "a-Q4_K_M.gguf b-Q4_K_M.gguf b-Q8_0.gguf"
	)
	for _, test := range []struct{ files, selector, want string }{
		{typical, "", "m-Q4_K_M.gguf"},
		{typical, "q4_k_m", "m-Q4_K_M.gguf"},
		{typical, "Q4_K", "m-Q4_K.gguf"},
		{typical, "UD-Q4_K_M", "m-UD-Q4_K_M.gguf"},
		{typical, "Q4_K_XL", "m-UD-Q4_K_XL.gguf"},
		{typical, "BF16", "BF16/m-BF16-00001-of-00002.gguf"},
		{typical, "m-BF16-00002-of-00002.gguf", "BF16/m-BF16-00001-of-00002.gguf"},
		{typical, "Q8_0", "Q8_0/m-00001-of-00001.gguf"},
		{typical, "F16", `org/repo has no "F16": after the colon, put one of Q4_K, Q4_K_M, UD-Q4_K_M, UD-Q4_K_XL, IQ4_XS, BF16, Q8_0`},
		{typical, "Q4_0", `org/repo has no "Q4_0"`},
		{typical, "Q4", `org/repo has no "Q4"`},
		{typical, "UD-IQ4_XS", `org/repo has no "UD-IQ4_XS"`},
		{twoModels, "", "org/repo could mean several files: after org/repo: put one of a-Q4_K_M, b-Q4_K_M"},
		{twoModels, "Q4_K_M", "org/repo:Q4_K_M could mean several files"},
		{twoModels, "b-Q4_K_M", "b-Q4_K_M.gguf"},
		{"m-q4_k_m-00001-of-00002.gguf m-q4_k_m-00002-of-00002.gguf m-q4_k_m.gguf", "Q4_K_M", "m-q4_k_m.gguf"},
		{"m-UD-Q4_K_M.gguf m-Q8_0.gguf", "", "m-UD-Q4_K_M.gguf"},
		{"m-f16.gguf m-Q8_0.gguf m-Q2_K.gguf", "", "m-Q8_0.gguf"},
		{"m-f16.gguf m-Q2_K.gguf", "", "org/repo could mean several files: after org/repo: put one of f16, Q2_K"},
		{"model.gguf mmproj.gguf", "", "model.gguf"},
		{"m-Q8_0.gguf MTP/m-Q4_0-MTP.gguf MTP/m-Q8_0-MTP.gguf dspark-m-MXFP4.gguf", "", "m-Q8_0.gguf"},
		{"m-Q8_0.gguf m-Q4_K_M-mtp.gguf", "", "m-Q4_K_M-mtp.gguf"},
		{"m-F16-Q6_K-imatrix.gguf m.i1-IQ3_XXS.gguf", "Q6_K", "m-F16-Q6_K-imatrix.gguf"},
		{"gemma-31B_q4_0-it.gguf cloud-Q8_0.gguf", "Q4_0", "gemma-31B_q4_0-it.gguf"},
		{"$(x).gguf it's.gguf", "", `org/repo could mean several files: after org/repo: put one of '$(x)', 'it'\''s'`},
		{"model.safetensors mmproj-F16.gguf", "", "org/repo has no GGUF model"},
	} {
		m, err := choose(offer(strings.Fields(test.files)...), remote{repo: "org/repo", selector: test.selector})
		if err == nil && m.Path != test.want || err != nil && !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("%q among %s: got %q, %v; want %s", test.selector, test.files, m.Path, err, test.want)
		}
	}
}

// manyCopies returns two commits of each repository, under two spellings. The first commit's Q8_0 is unfinished.
func manyCopies(repos int) (copies []Model) {
	for _, format := range []string{"org/r%d", "ORG/R%d"} {
		for i := range repos {
			for _, m := range []Model{{stem: "a-Q4_0", quant: "Q4_0"}, {stem: "b-q4_0", quant: "q4_0"}, {stem: "a-Q8_0", quant: "Q8_0"}} {
				if m.repo = fmt.Sprintf(format, i); m.quant == "Q8_0" && format == "org/r%d" {
					m.Flaw = errors.New("unfinished")
				}
				copies = append(copies, m)
			}
		}
	}
	return copies
}

func TestEachModelIsListedOnce(t *testing.T) {
	want := "org/r0:a-Q4_0, org/r0:b-q4_0, ORG/R0:Q8_0, org/r1:a-Q4_0, org/r1:b-q4_0, ORG/R1:Q8_0"
	if got := list(newest(withReferences(manyCopies(2))), func(m Model) string { return m.Reference }); got != want {
		t.Errorf("got %s", got)
	}
}

func BenchmarkListing(b *testing.B) {
	for _, repos := range []int{250, 1000} {
		copies := manyCopies(repos)
		b.Run(fmt.Sprint(len(copies)), func(b *testing.B) {
			for b.Loop() {
				newest(withReferences(copies))
			}
		})
	}
}

func TestParseRemote(t *testing.T) {
	t.Setenv("HF_ENDPOINT", "https://mirror.example/hf/")
	for want, references := range map[string]string{
		"o/r": "o/r o/r:latest hf.co/o/r hf://o/r HuggingFace.co/o/r/ https://huggingface.co/o/r/tree/main " +
			"https://huggingface.co/o/r?library=gguf#usage https://mirror.example/hf/o/r",
		"o/r:Q8_0": "o/r:Q8_0 hf.co/o/r:Q8_0 https://www.huggingface.co/o/r/tree/main/Q8_0",
		"o/r:d/a b.gguf": "https://huggingface.co/o/r/blob/main/d/a%20b.gguf https://huggingface.co/o/r/resolve/main/d/a%20b.gguf?download=true " +
			"https://huggingface.co/o/r?show_file_info=d%2Fa+b.gguf hf://o/r/d/a%20b.gguf",
		"": "r r:Q8_0 o/r.gguf ./r ../r /o/r ~/r o/r/x o/ o--x/r o/r..x hf.co/o hf.co/../r https://example.com/o/r " +
			"https://huggingface.co.example.com/o/r https://huggingface.co/o/r/blob/v2/a.gguf",
	} {
		for reference := range strings.FieldsSeq(references) {
			if got, err := parseRemote(reference); (err != nil) != (want == "") || err == nil && got.String() != want {
				t.Errorf("%s: got %s, %v; want %q", reference, got, err, want)
			}
		}
	}
}

func TestExplain(t *testing.T) {
	rejected := errors.New("key qwen35.rope.dimension_sections has wrong array length; expected 4, got 3")
	for want, m := range map[string]Model{
		"unsloth/Qwen3.5-27B-GGUF:Q4_K_M":           {Name: "qwen3.5:27b", quant: "Q4_K_M", parameters: "27.8B"},
		"unsloth/Qwen3.5-35B-A3B-GGUF:Q8_0":         {Name: "qwen3.5:35b-a3b-q8_0"},
		"unsloth/Qwen3.5-9B-GGUF":                   {Name: "qwen3.5:latest"},
		"unsloth/Qwen3.5-0.8B-GGUF":                 {Name: "qwen3.5:latest", parameters: "873.44M"},
		"unsloth/gpt-oss-120b-GGUF":                 {Name: "gpt-oss:120b", quant: "MXFP4"},
		"unsloth/gemma-4-E4B-it-GGUF":               {Name: "gemma4:latest", parameters: "8.0B"},
		"org/repo:Q6_K":                             {Name: "hf.co/org/repo:Q6_K", repo: "org/repo"},
		"search=odd and run: tcserve pull ORG/REPO": {Name: "someone/odd:7b"},
	} {
		if got := m.Explain(rejected); got != rejected { //nolint:errorlint // It must not be wrapped.
			t.Errorf("a file's error became %v", got)
		}
		m.Source = Ollama
		if got := m.Explain(rejected); !errors.Is(got, rejected) || !strings.HasSuffix(got.Error(), want) || m.Explain(nil) != nil {
			t.Errorf("%s: got %v, want %s", m.Name, got, want)
		}
	}
}

func TestRecommend(t *testing.T) {
	for gibibytes, want := range map[int64]string{
		0: "2B-GGUF:Q4_K_M", 5: "4B-GGUF:Q4_K_M", 10: "9B-GGUF:Q4_K_M", 15: "9B-GGUF:Q4_K_M",
		16: "27B-GGUF:UD-Q3_K_XL", 21: "27B-GGUF:UD-Q4_K_M", 400: "27B-GGUF:UD-Q4_K_M",
	} {
		if got := Recommend(gibibytes << 30).Reference; !strings.HasSuffix(got, want) {
			t.Errorf("%d GiB: got %s, want %s", gibibytes, got, want)
		}
	}
}

func FuzzNames(f *testing.F) {
	f.Add("Qwen3.5-27B-UD-Q4_K_M-00001-of-00001", "hf.co/org/repo:Q4_K_M")
	f.Add("İ-7b-Kq4_0", "i:7b")
	f.Add("twice.gguf", "")
	f.Add("folder/", ":latest")
	f.Fuzz(func(t *testing.T, stem, name string) {
		if !hub.SafeName(stem + extension) {
			return
		}
		offered := offer(stem+extension, "other-Q4_K_M.gguf")
		for _, m := range offered {
			m.Answers(name)
			if !m.Answers(m.Name) {
				t.Errorf("%q does not answer to its name", m.Name)
			}
			found := matching(offered, selectorOf(m, offered))
			if len(filter(found, m.sameAs)) == 0 {
				t.Errorf("%q is not found by %q", m.stem, selectorOf(m, offered))
			}
		}
	})
}
