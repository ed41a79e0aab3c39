package console

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// contentPolicy lets the page load only its own files, keeps it out of frames, and has the browser
// refuse any string that a script would turn into markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

func withSafeHeaders(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		next.ServeHTTP(w, r)
	})
}

// checkHost refuses a name that is not ours. A site can make its own name resolve to this server's
// address, and the browser then takes the console for a part of that site.
func (s *Server) checkHost(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if host := hostName(r); s.isOwnHost(host) {
			next.ServeHTTP(w, r)
		} else {
			http.Error(w, fmt.Sprintf("This server is not known as %q. If that is its name, start it with --http-host.", host), http.StatusForbidden)
		}
	})
}

// checkHostOnLoopback is for what anyone who can reach the address may read, under any name.
func (s *Server) checkHostOnLoopback(next http.Handler) http.Handler {
	checked := s.checkHost(next)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.onLoopback {
			checked.ServeHTTP(w, r)
		} else {
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Server) isOwnHost(host string) bool {
	// No site can own an address as it can a name.
	if _, err := netip.ParseAddr(host); isLoopbackName(host) || err == nil && !s.onLoopback {
		return true
	}
	if slices.ContainsFunc(s.cfg.Hosts, func(name string) bool { return strings.EqualFold(name, host) }) {
		return true
	}
	return s.cfg.TLS != nil && s.cfg.TLS.Certificates[0].Leaf.VerifyHostname(host) == nil
}

// hostName leaves the port out, since a tunnel may have its own.
func hostName(r *http.Request) string { return (&url.URL{Host: r.Host}).Hostname() }

func isLoopbackName(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func clientAddress(r *http.Request) netip.AddrPort {
	address, _ := netip.ParseAddrPort(r.RemoteAddr)
	return address
}

// checkOrigin refuses what a browser sends for any page but the console, even one on another port of this host.
func checkOrigin(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin, site := r.Header.Get("Origin"), r.Header.Get("Sec-Fetch-Site")
		// A proxy may have ended TLS, so a plain request can come from an https page.
		own := strings.EqualFold(origin, "https://"+r.Host) || r.TLS == nil && strings.EqualFold(origin, "http://"+r.Host)
		if origin != "" && !own || site != "" && site != "same-origin" {
			http.Error(w, "Only the console's own page may send this request. A proxy must pass the Host header on.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(w, r)
	})
}
