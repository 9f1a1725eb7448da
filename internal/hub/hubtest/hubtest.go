// Package hubtest is a Hugging Face hub for tests. As the real one does, it lists files in pages,
// names its refusals in X-Error-Code, and redirects downloads of large files to another host.
package hubtest

import (
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
)

// Token opens gated repositories. Any other is invalid.
const Token = "hf_sesame"

const pageSize = 3

// Files holds contents by name. A name that ends in .json is kept in git, and others in LFS.
type Files map[string]string

// A Fault answers a download in place of the hub.
type Fault func(w http.ResponseWriter, r *http.Request, content string)

// A Download is a request for a file's content.
type Download struct{ Name, Range, Authorization string }

// A Hub serves repositories.
type Hub struct {
	*httptest.Server
	storage *httptest.Server

	mu        sync.Mutex
	repos     map[string]*repository // By name in small letters.
	faults    map[string][]Fault
	downloads []Download
}

type repository struct {
	name, commit string
	files        Files
	gated        bool
}

// Start starts a hub and points the environment at it, with an empty home folder.
func Start(t testing.TB) *Hub {
	h := &Hub{repos: map[string]*repository{}, faults: map[string][]Fault{}}
	api, storage := http.NewServeMux(), http.NewServeMux()
	api.HandleFunc("GET /api/models/{org}/{repo}/revision/main", h.inRepo(h.about))
	api.HandleFunc("GET /api/models/{org}/{repo}/tree/{commit}", h.inRepo(h.tree))
	files := http.NewServeMux() // Its pattern overlaps the others.
	files.HandleFunc("GET /{org}/{repo}/resolve/{commit}/{name...}", h.inRepo(h.resolve))
	api.Handle("/", files)
	storage.HandleFunc("GET /{org}/{repo}/resolve/{commit}/{name...}", h.inRepo(h.send))
	h.Server, h.storage = httptest.NewServer(api), httptest.NewServer(storage)
	t.Cleanup(h.Close)
	t.Cleanup(h.storage.Close)

	for _, name := range []string{"HF_HOME", "HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "XDG_CACHE_HOME", "HF_TOKEN", "HF_TOKEN_PATH",
		"HF_HUB_OFFLINE", "HF_HUB_DOWNLOAD_TIMEOUT"} {
		t.Setenv(name, "")
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("OLLAMA_MODELS", path.Join(home, ".ollama/models"))
	t.Setenv("HF_ENDPOINT", h.URL)
	return h
}

// Publish makes files the whole of a repository's next commit.
func (h *Hub) Publish(repo string, files Files) { h.publish(repo, files, false) }

// PublishGated is [Hub.Publish] for a repository whose downloads need [Token].
func (h *Hub) PublishGated(repo string, files Files) { h.publish(repo, files, true) }

func (h *Hub) publish(repo string, files Files, gated bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	commit := fmt.Sprintf("%x", sha1.Sum(fmt.Append(nil, files)))
	h.repos[strings.ToLower(repo)] = &repository{repo, commit, maps.Clone(files), gated}
}

// Intercept has each fault answer one of the next downloads of a file.
func (h *Hub) Intercept(name string, faults ...Fault) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.faults[name] = faults
}

// Downloads returns the downloads since it was last called.
func (h *Hub) Downloads() (downloads []Download) {
	h.mu.Lock()
	defer h.mu.Unlock()
	downloads, h.downloads = h.downloads, nil
	return downloads
}

func (h *Hub) inRepo(handle func(http.ResponseWriter, *http.Request, *repository)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		h.mu.Lock()
		repo := h.repos[strings.ToLower(r.PathValue("org")+"/"+r.PathValue("repo"))]
		h.mu.Unlock()
		switch commit := r.PathValue("commit"); {
		case r.Header.Get("Authorization") != "" && !authorized(r):
			refuse(w, http.StatusUnauthorized, "", "Invalid credentials in Authorization header")
		case repo == nil:
			refuse(w, http.StatusUnauthorized, "", "Invalid username or password.")
		case commit != "" && commit != "main" && commit != repo.commit:
			refuse(w, http.StatusNotFound, "RevisionNotFound", "Invalid rev id")
		default:
			handle(w, r, repo)
		}
	}
}

func authorized(r *http.Request) bool { return r.Header.Get("Authorization") == "Bearer "+Token }

func refuse(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("X-Error-Code", code)
	w.Header().Set("X-Error-Message", message)
	w.WriteHeader(status)
}

func (h *Hub) about(w http.ResponseWriter, _ *http.Request, repo *repository) {
	_ = json.MarshalWrite(w, map[string]string{"id": repo.name, "sha": repo.commit}) // The client may have gone.
}

func (h *Hub) tree(w http.ResponseWriter, r *http.Request, repo *repository) {
	names := slices.Sorted(maps.Keys(repo.files))
	start, _ := strconv.Atoi(r.FormValue("cursor"))
	if start+pageSize < len(names) {
		w.Header().Set("Link", fmt.Sprintf(`<%s%s?recursive=true&cursor=%d>; rel="next"`, h.URL, r.URL.Path, start+pageSize))
	}
	entries := []map[string]any{{"type": "directory", "path": "folder.gguf", "size": 0}}
	for _, name := range names[start:min(start+pageSize, len(names))] {
		content := repo.files[name]
		object := fmt.Sprintf("%x", sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content)))
		entry := map[string]any{"type": "file", "path": name, "size": len(content), "oid": object}
		if path.Ext(name) != ".json" {
			entry["lfs"] = map[string]any{"oid": fmt.Sprintf("%x", sha256.Sum256([]byte(content))), "size": len(content)}
		}
		entries = append(entries, entry)
	}
	_ = json.MarshalWrite(w, entries) // The client may have gone.
}

func (h *Hub) resolve(w http.ResponseWriter, r *http.Request, repo *repository) {
	switch {
	case repo.gated && !authorized(r):
		refuse(w, http.StatusUnauthorized, "GatedRepo", "Access to this model is restricted.")
	case path.Ext(r.URL.Path) == ".json":
		h.send(w, r, repo)
	default:
		http.Redirect(w, r, h.storage.URL+r.URL.EscapedPath()+"?signature=secret", http.StatusFound)
	}
}

func (h *Hub) send(w http.ResponseWriter, r *http.Request, repo *repository) {
	name, answer := r.PathValue("name"), Fault(serve)
	h.mu.Lock()
	h.downloads = append(h.downloads, Download{name, r.Header.Get("Range"), r.Header.Get("Authorization")})
	if faults := h.faults[name]; len(faults) > 0 {
		answer, h.faults[name] = faults[0], faults[1:]
	}
	h.mu.Unlock()
	answer(w, r, repo.files[name])
}

func serve(w http.ResponseWriter, r *http.Request, content string) {
	http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
}

// Corrupt is the fault of a changed last byte.
func Corrupt(w http.ResponseWriter, r *http.Request, content string) {
	last := len(content) - 1
	serve(w, r, content[:last]+string([]byte{^content[last]}))
}

// Break is the fault of a connection that closes after the first half of the file.
func Break(w http.ResponseWriter, _ *http.Request, content string) {
	w.Header().Set("Content-Length", strconv.Itoa(len(content)))
	fmt.Fprint(w, content[:len(content)/2])
	w.(http.Flusher).Flush()
}

// Stall is the fault of silence after the first half of the file.
func Stall(w http.ResponseWriter, r *http.Request, content string) {
	Break(w, r, content)
	<-r.Context().Done()
}
