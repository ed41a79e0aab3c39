package console_test

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/internal/testenv"
	"github.com/deltasql/deltasql/wire/console"
)

// browser sends what the page would.
type browser struct {
	t      *testing.T
	server *console.Server
	url    string
	token  string
}

func serve(t *testing.T, cfg console.Config) *browser {
	t.Helper()
	e, err := engine.Open(engine.Config{DataDir: t.TempDir()})
	testenv.Must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	testenv.Must(t, err)
	server := console.NewServer(e, cfg)
	served := make(chan error, 1)
	go func() { served <- server.Serve(listener) }()
	t.Cleanup(func() {
		server.Close()
		testenv.Must(t, <-served)
		testenv.Must(t, e.Close())
	})
	return &browser{t: t, server: server, url: "http://" + listener.Addr().String()}
}

type fields = map[string]any

// start returns once the answer's header has come. Headers are pairs of a name and a value.
func (b *browser) start(ctx context.Context, method, path string, body fields, headers ...string) *http.Response {
	b.t.Helper()
	content, _ := json.Marshal(body)
	request, err := http.NewRequestWithContext(ctx, method, b.url+path, bytes.NewReader(content))
	testenv.Must(b.t, err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+b.token)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	testenv.Must(b.t, err)
	b.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

func read(response *http.Response) string {
	content, _ := io.ReadAll(response.Body)
	return response.Status + "\n" + string(content)
}

func (b *browser) get(path string, headers ...string) string {
	b.t.Helper()
	return read(b.start(b.t.Context(), http.MethodGet, path, nil, headers...))
}

func (b *browser) post(route string, body fields, headers ...string) string {
	b.t.Helper()
	return read(b.start(b.t.Context(), http.MethodPost, "/api/"+route, body, headers...))
}

func (b *browser) field(answer, name string) string {
	b.t.Helper()
	var body fields
	if err := json.Unmarshal([]byte(strings.TrimPrefix(answer, "200 OK")), &body); err != nil {
		b.t.Fatalf("no %s in %s", name, answer)
	}
	return body[name].(string)
}

// logIn returns another browser.
func (b browser) logIn(user, password string) *browser {
	b.t.Helper()
	b.token = b.field(b.post("login", fields{"user": user, "password": password}), "token")
	return &b
}

func (b *browser) connect() string {
	b.t.Helper()
	return b.field(b.post("connect", nil), "connection")
}

func (b *browser) run(connection, text string) string {
	b.t.Helper()
	return b.post("run", fields{"connection": connection, "text": text})
}

func want(t *testing.T, answer string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(answer, part) {
			t.Errorf("%q is missing from %.2000s", part, answer)
		}
	}
}

func await(t *testing.T, ask func() string, part string) {
	t.Helper()
	for end := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		if answer := ask(); strings.Contains(answer, part) {
			return
		} else if time.Now().After(end) {
			t.Fatalf("%q is missing from %s", part, answer)
		}
	}
}
