package models

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"tcserve/internal/hub"
)

const extension = ".gguf"

var (
	ggufPattern = regexp.MustCompile(`^(.+?)(?:-(\d{5})-of-(\d{5}))?(?i:\.gguf)$`)
	// The first group takes all it can, so the last quant in a name is the one found.
	quantPattern = regexp.MustCompile(`(?i)^(.*[-_./ ])?([IT]?Q\d(?:_[A-Z0-9]{1,3})*|B?FP?(?:16|32)|MXFP4(?:_MOE)?|NVFP4)(?:$|[-_./ ])`)
	// Vision projectors, draft heads and macOS's resource forks end in .gguf too.
	companionPattern = regexp.MustCompile(`(?i)mmproj|^(mtp-|eagle3-|dflash-|dspark-|\._)`)
	// Outside a folder of that name, the suffix marks a whole model that has such a head.
	draftPattern = regexp.MustCompile(`(?i)(^|/)mtp/[^/]*-mtp$`)
)

// dynamic starts the names of Unsloth's quants.
const dynamic = "UD-"

// splitQuant returns the quant that a name holds, and what precedes it.
func splitQuant(name string) (before, quant string) {
	match := quantPattern.FindStringSubmatch(name)
	if match == nil {
		return name, ""
	}
	before, quant = match[1], match[2]
	if at := len(before) - len(dynamic); at >= 0 && strings.EqualFold(before[at:], dynamic) && (at == 0 || strings.ContainsAny(before[at-1:at], "-_./")) {
		before, quant = before[:at], before[at:]+quant
	}
	return strings.TrimRight(before, "-_./ "), quant
}

func withoutQuant(name string) string {
	before, _ := splitQuant(name)
	return before
}

// plainQuant returns a quant in capitals, without what varies between publishers.
func plainQuant(quant string) string {
	return strings.Replace(strings.TrimPrefix(strings.ToUpper(quant), dynamic), "FP16", "F16", 1)
}

// A ggufName is the name of a GGUF file, which is part of a model.
type ggufName struct {
	stem        string
	part, parts int // One of one, unless the model is split.
}

func parseGGUFName(name string) (ggufName, bool) {
	match := ggufPattern.FindStringSubmatch(name)
	if match == nil {
		return ggufName{name, 1, 1}, false
	}
	part, _ := strconv.Atoi(match[2])
	parts, _ := strconv.Atoi(match[3])
	if part < 1 || part > parts {
		return ggufName{name[:len(name)-len(extension)], 1, 1}, true
	}
	return ggufName{match[1], part, parts}, true
}

func (n ggufName) isCompanion() bool {
	base := path.Base(n.stem)
	_, quant := splitQuant(base)
	return companionPattern.MatchString(base) || draftPattern.MatchString(n.stem) ||
		quant == "" && strings.Contains(strings.ToLower(base), "imatrix")
}

// group gathers the files of one folder or commit into models, and leaves out other files.
func group(entries []hub.Entry, locate func(hub.File) string) []Model {
	var order []ggufName
	files := map[ggufName]map[int]hub.Entry{}
	for _, entry := range entries {
		name, ok := parseGGUFName(entry.Name)
		if !ok || name.isCompanion() {
			continue
		}
		whole := ggufName{stem: name.stem, parts: name.parts}
		if files[whole] == nil {
			files[whole], order = map[int]hub.Entry{}, append(order, whole)
		}
		files[whole][name.part] = entry
	}
	var models []Model
	for _, name := range order {
		models = append(models, assemble(name, files[name], locate))
	}
	return models
}

// assemble makes a model from its files, which are keyed by their part numbers.
func assemble(name ggufName, files map[int]hub.Entry, locate func(hub.File) string) Model {
	m := Model{Name: path.Base(name.stem), Path: locate(files[1].File), stem: name.stem}
	m.Reference = m.Path
	_, m.quant = splitQuant(name.stem)
	missing := 1
	for _, part := range slices.Sorted(maps.Keys(files)) {
		entry := files[part]
		m.entries, m.repo, m.Bytes = append(m.entries, entry), entry.Repo, m.Bytes+entry.Bytes
		if part == missing {
			missing++
		}
		if !entry.Whole {
			m.Flaw = errors.New("its download is unfinished")
		}
	}
	if m.Flaw == nil && missing <= name.parts {
		m.Flaw = fmt.Errorf("its part %s is missing", name.partName(missing))
	}
	return m
}

func (n ggufName) partName(part int) string {
	return fmt.Sprintf("%s-%05d-of-%05d%s", path.Base(n.stem), part, n.parts, extension)
}

// openFile returns the model that a file is, or is any part of.
func openFile(file string) Model {
	dir, base := filepath.Split(file)
	name, _ := parseGGUFName(base)
	files := map[int]hub.Entry{}
	for part := 1; part <= name.parts; part++ {
		if name.parts > 1 {
			base = name.partName(part)
		}
		entry, ok := statEntry(dir, base)
		if !ok {
			break
		}
		files[part] = entry
	}
	return assemble(name, files, func(f hub.File) string { return dir + f.Name })
}

// inFolder returns the models in a folder and in those directly under it.
func inFolder(dir string) []Model {
	var entries []hub.Entry
	for _, pattern := range []string{"*", "*/*"} {
		for _, name := range glob(dir, pattern) {
			if entry, ok := statEntry(dir, name); ok {
				entries = append(entries, entry)
			}
		}
	}
	return group(entries, func(f hub.File) string { return filepath.Join(dir, f.Name) })
}

func statEntry(dir, name string) (hub.Entry, bool) {
	info, err := os.Stat(filepath.Join(dir, name))
	if err != nil || info.IsDir() {
		return hub.Entry{}, false
	}
	return hub.Entry{File: hub.File{Name: name, Bytes: info.Size()}, Whole: true}, true
}

// glob returns the printable names under a folder that match a pattern.
func glob(dir, pattern string) []string {
	var safe []string
	names, _ := fs.Glob(os.DirFS(dir), pattern)
	for _, name := range names {
		if hub.SafeName(name) {
			safe = append(safe, name)
		}
	}
	return safe
}
