package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"slices"
	"strings"

	"tcserve/chat"
	"tcserve/server/wire"
)

// A gate decides who may call.
type gate struct {
	key            string
	hosts, origins []string // In lower case.
}

func newGate(o Options) *gate {
	g := &gate{key: o.APIKey}
	if name, err := os.Hostname(); err == nil {
		name = strings.TrimSuffix(hostName(name), ".local")
		g.hosts = []string{name, name + ".local"}
	}
	for _, host := range o.AllowedHosts {
		g.hosts = append(g.hosts, hostName(host))
	}
	for _, origin := range o.AllowedOrigins {
		g.origins = append(g.origins, strings.ToLower(strings.TrimSuffix(origin, "/")))
	}
	return g
}

// withKey lets through only requests that carry the API key, if there is one.
func (g *gate) withKey(next wire.Handler) wire.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if g.key == "" || slices.ContainsFunc(offeredKeys(r), g.isKey) {
			return next(w, r)
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		return &chat.Error{Kind: chat.Unauthorized, Message: `the API key is missing or wrong; send it as "Authorization: Bearer KEY"`}
	}
}

// isKey compares digests, so that the time it takes tells nothing of the key, even its length.
func (g *gate) isKey(offered string) bool {
	got, want := sha256.Sum256([]byte(offered)), sha256.Sum256([]byte(g.key))
	return subtle.ConstantTimeCompare(got[:], want[:]) == 1
}

// offeredKeys looks wherever the clients of any API put their key.
func offeredKeys(r *http.Request) []string {
	return []string{bearerToken(r), r.Header.Get("X-Api-Key"), r.Header.Get("X-Goog-Api-Key"), r.URL.Query().Get("key")}
}

func bearerToken(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// withTrustedCaller keeps out foreign web pages, which a browser on this machine would
// otherwise let in: directly, with their Origin, or by pointing their own Host name here.
func (g *gate) withTrustedCaller(next wire.Handler) wire.Handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if !g.allowsHost(hostName(r.Host)) {
			return forbidden("Host", r.Host, "--allow-host")
		}
		w.Header().Set("Vary", "Origin")
		origin := r.Header.Get("Origin")
		if origin == "" {
			return next(w, r)
		}
		if !g.allowsOrigin(strings.ToLower(origin)) {
			return forbidden("Origin", origin, "--allow-origin")
		}
		w.Header().Set("Access-Control-Allow-Origin", origin)
		if r.Method != http.MethodOptions {
			return next(w, r)
		}
		w.Header().Set("Access-Control-Allow-Methods", "GET, POST")
		w.Header().Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
		w.WriteHeader(http.StatusNoContent)
		return nil
	}
}

// allowsHost takes any IP address, because only a name can be pointed at another machine.
func (g *gate) allowsHost(name string) bool {
	_, err := netip.ParseAddr(name)
	return err == nil || name == "" || isLoopback(name) || listed(g.hosts, name)
}

func (g *gate) allowsOrigin(origin string) bool {
	page, err := url.Parse(origin)
	return err == nil && isLoopback(page.Hostname()) || listed(g.origins, origin)
}

func listed(list []string, name string) bool {
	return slices.Contains(list, name) || slices.Contains(list, "*")
}

func isLoopback(name string) bool {
	address, _ := netip.ParseAddr(name)
	return address.IsLoopback() || name == "localhost" || strings.HasSuffix(name, ".localhost")
}

// hostName returns a host without its port, brackets or final dot, in lower case.
func hostName(host string) string {
	return strings.ToLower(strings.TrimSuffix((&url.URL{Host: host}).Hostname(), "."))
}

func forbidden(header, value, flag string) error {
	return &chat.Error{Kind: chat.Forbidden, Message: "the " + header + " " + wire.Quote(value) + " is not allowed; start tcserve with " + flag + " to allow it"}
}
