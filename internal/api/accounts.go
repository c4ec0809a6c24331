package api

import (
	"net/http"
	"net/url"
	"time"

	"github.com/gin-gonic/gin"

	"reel/internal/access"
	"reel/internal/trail"
)

const (
	ticketLifetime                     = 5 * time.Minute
	usualAuditLimit, largestAuditLimit = 200, 100_000
)

// User is the body that creates or changes one.
type User struct {
	Password string       `json:"password,omitempty"`
	Roles    access.Roles `json:"roles,omitempty"`
}

// Token is the body that creates one and, with its Text, the reply.
type Token struct {
	Name    string       `json:"name"`
	Roles   access.Roles `json:"roles"`
	Expires time.Time    `json:"expires,omitzero"`
	Text    string       `json:"token,omitempty"`
}

// Ticket is a link that signs a browser in.
type Ticket struct {
	URL     string    `json:"url"`
	Expires time.Time `json:"expires"`
}

// SignInPath trades a ticket for a session.
func SignInPath(ticket string) string { return Prefix + "/sign-in?ticket=" + url.QueryEscape(ticket) }

// origin is the server as the caller addressed it.
func (r request) origin() string {
	if access.IsHTTPS(r.Request) {
		return "https://" + r.Request.Host
	}
	return "http://" + r.Request.Host
}

func (s *Service) signIn(c *gin.Context) error {
	var body struct {
		Name     string `json:"name"`
		Password string `json:"password"`
	}
	if err := access.CheckOrigin(c.Request); err != nil {
		return err
	}
	if err := readJSON(c, &body); err != nil {
		return err
	}
	caller, err := s.Access.Credentials(c.Request.Context(), c.ClientIP(), body.Name, body.Password)
	if err != nil {
		return err
	}
	caller.StartSession(c)
	caller.Audit(c.Request.Context(), "signed in", "", "", "")
	return request{c, s, caller}.session()
}

// redeemTicket sends a browser whose ticket is no good to the sign-in page.
func (s *Service) redeemTicket(c *gin.Context) error {
	if caller, err := s.Access.Redeem(c.ClientIP(), c.Query("ticket")); err == nil {
		caller.StartSession(c)
		caller.Audit(c.Request.Context(), "signed in", "", "", "by ticket")
	}
	c.Redirect(http.StatusSeeOther, "/")
	return nil
}

func (r request) ticket() error {
	return r.reply(Ticket{r.origin() + SignInPath(r.caller.Ticket(ticketLifetime)), time.Now().Add(ticketLifetime).UTC().Truncate(time.Second)})
}

func (r request) session() error {
	account, err := r.caller.Account()
	if err != nil {
		return err
	}
	return r.reply(account.Public())
}

func (r request) signOut() error {
	if err := r.caller.EndSession(r.Context); err != nil {
		return err
	}
	return r.done("signed out", "", "")
}

func (r request) changePassword() error {
	var body struct {
		Current string `json:"current"`
		New     string `json:"new"`
	}
	if err := readJSON(r.Context, &body); err != nil {
		return err
	}
	renewed, err := r.caller.ChangePassword(r.Request.Context(), body.Current, body.New)
	if err != nil {
		return err
	}
	renewed.StartSession(r.Context)
	return r.done("changed own password", "", "")
}

func accounts(kind access.Kind) func(request) error {
	return func(r request) error { return r.reply(r.caller.Accounts(kind)) }
}

// auditAccount files the entry under the account's scope if it has only one, so that its admins see it.
func (r request) auditAccount(action string, account *access.Account, note string) {
	scope := ""
	for only := range account.Roles {
		if len(account.Roles) == 1 && only != access.Everywhere {
			scope = only
		}
	}
	r.caller.Audit(r.Request.Context(), action, scope, account.String(), account.Roles.String()+note)
}

func (r request) putUser() error {
	var body User
	if err := readJSON(r.Context, &body); err != nil {
		return err
	}
	user, err := r.caller.PutUser(r.Request.Context(), r.Param("name"), body.Password, body.Roles, r.mustBeNew())
	if err != nil {
		return err
	}
	note := ""
	if body.Password != "" {
		note = ", new password"
	}
	r.auditAccount("saved", user, note)
	return r.reply(user.Public())
}

func (r request) createToken() error {
	var body Token
	if err := readJSON(r.Context, &body); err != nil {
		return err
	}
	token, text, err := r.caller.CreateToken(r.Request.Context(), body.Name, body.Roles, body.Expires)
	if err != nil {
		return err
	}
	r.auditAccount("created", token, "")
	r.JSON(http.StatusCreated, Token{token.Name, token.Roles, token.Expires, text})
	return nil
}

func deleteAccount(kind access.Kind) func(request) error {
	return func(r request) error {
		deleted, err := r.caller.DeleteAccount(r.Request.Context(), kind, r.Param("name"))
		if err == nil {
			r.auditAccount("deleted", deleted, "")
			r.Status(http.StatusNoContent)
		}
		return err
	}
}

func (r request) audit() error {
	limit, err := r.number("limit", usualAuditLimit, largestAuditLimit)
	if err != nil {
		return err
	}
	roles, scope := r.caller.Roles(), r.Query("scope")
	entries, err := r.Trail.Latest(r.Request.Context(), int(limit), func(entry trail.Entry) bool {
		return roles.In(entry.Scope) >= access.Admin && (scope == "" || entry.Scope == scope)
	})
	if err != nil {
		return err
	}
	return r.reply(entries)
}
