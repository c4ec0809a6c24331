package access

import (
	"context"
	"crypto/rand"
	"net/http"
	"time"

	"github.com/gin-gonic/gin"
)

const sessionLifetime = 30 * 24 * time.Hour

// StartSession gives the browser the caller's cookie.
func (c *Caller) StartSession(request *gin.Context) {
	session := c.claims
	session.Session = rand.Text()[:16]
	c.control.setCookie(request, c.control.seal(sessionPurpose, session, time.Now().Add(sessionLifetime)), int(sessionLifetime.Seconds()))
}

// EndSession takes the cookie back, and makes any copy of it worthless.
func (c *Caller) EndSession(request *gin.Context) error {
	c.control.setCookie(request, "", -1)
	if c.claims.Session == "" {
		return nil
	}
	ended := &Account{Kind: endedSession, Name: c.claims.Session, Expires: time.Unix(c.claims.Expires, 0)}
	return c.control.accounts.Update(context.WithoutCancel(request.Request.Context()), func(accounts map[string]*Account) (map[string]*Account, error) {
		changes := map[string]*Account{ended.key(): ended}
		for key, account := range accounts {
			if account.Kind == endedSession && account.expired(time.Now()) {
				changes[key] = nil
			}
		}
		return changes, nil
	})
}

func (c *Control) setCookie(request *gin.Context, value string, maxAge int) {
	http.SetCookie(request.Writer, &http.Cookie{
		Name: c.cookie, Value: value, Path: "/", MaxAge: maxAge, HttpOnly: true, SameSite: http.SameSiteStrictMode, Secure: IsHTTPS(request.Request),
	})
}

// IsHTTPS reports whether the browser's side of the connection is encrypted.
func IsHTTPS(request *http.Request) bool {
	return request.TLS != nil || request.Header.Get("X-Forwarded-Proto") == "https"
}

// Ticket can be traded for a session as the caller until it expires. It suits a URL better than a token, which lasts.
func (c *Caller) Ticket(lifetime time.Duration) string {
	return c.control.seal(ticketPurpose, c.claims, time.Now().Add(lifetime))
}

// Redeem checks a ticket.
func (c *Control) Redeem(address, ticket string) (*Caller, error) {
	return c.unseal(ticketPurpose, address, ticket)
}

// Owner is the holder of the admin token, for what the server does of its own accord.
func (c *Control) Owner() *Caller {
	owner, _ := c.caller("", c.admin) // the admin token never lapses
	return owner
}
