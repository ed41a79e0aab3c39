package console

import (
	"context"
	"crypto/rand"
	"net/http"
	"strings"
	"time"

	"github.com/deltasql/deltasql/engine"
	"github.com/deltasql/deltasql/sqlerr"
)

const (
	// A log-in ends when it has not been used for this long.
	loginLife = 12 * time.Hour
	// maxLogins is for each user, so that nobody can log others out.
	maxLogins = 64
	// openUser is who everyone is while no password is set.
	openUser = "admin"
)

var errNotLoggedIn = sqlerr.New("28000", "NOT_LOGGED_IN", "Log in to go on.")

// login is a browser's proof that it gave a password. Its token goes in a header and not in a cookie,
// which the browser would also send to the other ports of this host, and for other sites' requests.
type login struct {
	user string
	// credential is what the password was checked against. It is zero if none was set.
	credential credential
	// ctx ends with the log-in, and ends its connections.
	ctx context.Context
	end context.CancelFunc

	expiry *time.Timer
	used   time.Time
}

type credential struct{ account, verifier string }

func credentialOf(account *engine.Account) credential {
	if account == nil {
		return credential{}
	}
	return credential{account.ID, account.Verifier.String()}
}

type loginRequest struct{ User, Password string }

func (s *Server) logIn(w http.ResponseWriter, r *http.Request, given loginRequest) error {
	account, err := s.engine.Account(r.Context(), given.User)
	switch {
	case err != nil:
		return err
	case account == nil && !(clientAddress(r).Addr().IsLoopback() && isLoopbackName(hostName(r))):
		return sqlerr.New("28000", "INVALID_AUTHORIZATION", "No password is set, so the console only opens on loopback, as localhost.")
	case account == nil:
		given.User = openUser
	case given.User == "":
		return errNotLoggedIn
	case !s.checkPassword(account, given.Password):
		// The name stays out of the log: people type their password there.
		s.cfg.Logger.Warn("a log-in failed", "client", r.RemoteAddr)
		return sqlerr.New("28P01", "INVALID_PASSWORD", "The user name or the password is wrong.")
	}
	token := s.addLogin(&login{user: given.User, credential: credentialOf(account)})
	sendJSON(w, http.StatusOK, map[string]any{"token": token, "user": given.User, "secured": account != nil, "version": s.cfg.Version})
	return nil
}

func (s *Server) checkPassword(account *engine.Account, password string) bool {
	s.hashing.Lock()
	defer s.hashing.Unlock()
	return account.Verifier.Matches(password)
}

func (s *Server) addLogin(l *login) (token string) {
	token = rand.Text()
	l.ctx, l.end = context.WithCancel(s.running)
	l.expiry, l.used = time.AfterFunc(loginLife, l.end), time.Now()

	s.mu.Lock()
	defer s.mu.Unlock()
	var oldest *login
	count := 0
	for _, other := range s.logins {
		if other.credential.account == l.credential.account && other.ctx.Err() == nil {
			if count++; oldest == nil || other.used.Before(oldest.used) {
				oldest = other
			}
		}
	}
	if count >= maxLogins {
		oldest.end()
	}
	s.logins[token] = l
	context.AfterFunc(l.ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		l.expiry.Stop()
		delete(s.logins, token)
	})
	return token
}

// loginOf finds a request's log-in. One ends when its user's password changes, or the first is set.
func (s *Server) loginOf(r *http.Request) (*login, error) {
	s.mu.Lock()
	l := s.logins[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	if l != nil {
		l.used = time.Now()
		l.expiry.Reset(loginLife)
	}
	s.mu.Unlock()
	if l == nil {
		return nil, errNotLoggedIn
	}
	account, err := s.engine.Account(r.Context(), l.user)
	if err != nil {
		return nil, err
	}
	if credentialOf(account) != l.credential {
		l.end()
	}
	if l.ctx.Err() != nil {
		return nil, errNotLoggedIn
	}
	return l, nil
}

func (s *Server) logOut(w http.ResponseWriter, _ *http.Request, user *login, _ struct{}) error {
	user.end()
	sendJSON(w, http.StatusOK, struct{}{})
	return nil
}
