package console

import (
	"embed"
	"net/http"
	"path"
)

//go:embed web
var web embed.FS

// contentTypes doesn't ask the system, since Windows' registry can have wrong ones.
var contentTypes = map[string]string{
	".html": "text/html; charset=utf-8",
	".css":  "text/css; charset=utf-8",
	".js":   "text/javascript; charset=utf-8",
	".svg":  "image/svg+xml",
}

// assets serves the page's own files.
func assets() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := r.URL.Path
		if name == "/" {
			name = "/index.html"
		}
		content, err := web.ReadFile("web" + name)
		switch {
		case err != nil:
			http.NotFound(w, r)
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			w.Header().Set("Allow", "GET, HEAD")
			http.Error(w, "This file can only be read.", http.StatusMethodNotAllowed)
		default:
			w.Header().Set("Content-Type", contentTypes[path.Ext(name)])
			_, _ = w.Write(content)
		}
	})
}
