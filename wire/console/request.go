package console

import (
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"time"

	"github.com/deltasql/deltasql/sqlerr"
)

const (
	// maxTextBytes bounds a request of a user who has logged in, and so the editor's text.
	maxTextBytes = 16 << 20
	// maxLoginBytes bounds what anyone can make the server read.
	maxLoginBytes = 10_000
)

// jsonRoute serves a request whose body is JSON, and sends its error if it has one.
func jsonRoute[T any](serve func(http.ResponseWriter, *http.Request, T) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := readBody[T](w, r, maxLoginBytes)
		if err == nil {
			err = serve(w, r, body)
		}
		sendFailure(w, err)
	})
}

// userRoute is jsonRoute for a request that needs a log-in.
func userRoute[T any](s *Server, serve func(http.ResponseWriter, *http.Request, *login, T) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var body T
		user, err := s.loginOf(r)
		if err == nil {
			body, err = readBody[T](w, r, maxTextBytes)
		}
		if err == nil {
			err = serve(w, r, user, body)
		}
		sendFailure(w, err)
	})
}

// readBody insists on JSON's media type, which no form can send.
func readBody[T any](w http.ResponseWriter, r *http.Request, limit int64) (body T, err error) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return body, badRequest("The request's Content-Type must be application/json.")
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(readTimeout))
	content, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
		return body, sqlerr.New(sqlerr.LimitExceeded, "REQUEST_TOO_LARGE", "The request has more than %d bytes.", limit).
			WithHint("Run so long a script with psql or deltasqld sql.")
	}
	if err == nil {
		// The deadline would otherwise cancel a long statement.
		_ = control.SetReadDeadline(time.Time{})
		err = json.Unmarshal(content, &body)
	}
	if err != nil {
		return body, badRequest("The request's body is not the JSON that this route takes.")
	}
	return body, nil
}

func badRequest(message string) error {
	return sqlerr.New("08P01", "MALFORMED_REQUEST", "%s", message)
}

func sendJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the page has gone
}

// sendFailure does nothing if err is nil.
func sendFailure(w http.ResponseWriter, err error) {
	if err == nil {
		return
	}
	fault := sqlerr.From(err)
	status := http.StatusBadRequest
	switch fault.State[:2] {
	case "28":
		status = http.StatusUnauthorized
	case "53", "57", "58":
		status = http.StatusServiceUnavailable
	}
	sendJSON(w, status, event{Error: describeFailure(fault, "")})
}
