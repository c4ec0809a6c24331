package access

import (
	"context"
	"fmt"
	"time"

	"reel/index"
	"reel/internal/respond"
	"reel/internal/trail"
	"reel/store"
	"reel/video"
)

const (
	// LinkParameter carries a signed link in a URL's query.
	LinkParameter = "link"
	// LongestLink is how long a link may last.
	LongestLink = 366 * 24 * time.Hour
)

// Caller is whoever made a request. Each check is cheap and looks at the accounts as they are
// now, so a connection that lasts should repeat it, and so notice a revocation or an expiry.
type Caller struct {
	control *Control
	address string
	claims  claims
}

// Account is the caller's own, or that of a link's maker. It fails with respond.ErrUnauthenticated.
func (c *Caller) Account() (*Account, error) {
	if c.claims.Account == "" {
		return nil, errNoCredentials
	}
	account, now := c.control.account(c.claims.Account), time.Now()
	switch {
	case account == nil, account.Identity != c.claims.Identity, account.expired(now),
		c.claims.Expires != 0 && now.Unix() >= c.claims.Expires,
		!c.IsLink() && c.claims.Password != account.Salt,
		c.claims.Session != "" && c.control.account(accountKey(endedSession, c.claims.Session)) != nil:
		return nil, errLapsed
	}
	return account, nil
}

// IsLink reports whether the caller came by a signed link.
func (c *Caller) IsLink() bool { return c.claims.Stream != "" }

// Roles is empty for a link, and for the public.
func (c *Caller) Roles() Roles {
	if account, err := c.Account(); err == nil && !c.IsLink() {
		return account.Roles
	}
	return Roles{}
}

// Require fails with respond.ErrUnauthenticated or respond.ErrForbidden unless the caller has the role in a scope, or Everywhere.
func (c *Caller) Require(scope string, role Role) error {
	account, err := c.Account()
	switch {
	case err != nil:
		return err
	case c.IsLink():
		return fmt.Errorf("%w: a link is only for watching %s", respond.ErrForbidden, c.claims.Stream)
	case account.Roles.In(scope) >= role:
		return nil
	case scope == Everywhere:
		return fmt.Errorf("%w: this needs the role %s for the whole appliance", respond.ErrForbidden, role)
	}
	return fmt.Errorf("%w: this needs the role %s in scope %.80s", respond.ErrForbidden, role, scope)
}

// MayList reports whether the caller may learn of a scope and its streams.
func (c *Caller) MayList(scope string) bool {
	return scope != c.control.config.Place.Scope && (c.control.config.PublicRead || c.Roles().In(scope) >= Viewer)
}

// Watch admits the caller to a recording. It returns the times that they are held to, where zero is open.
func (c *Caller) Watch(name store.Name) (video.Interval, error) {
	if name.Scope == c.control.config.Place.Scope {
		return video.Interval{}, fmt.Errorf("%w: scope %s holds Reel's own data", respond.ErrForbidden, name.Scope)
	}
	if c.claims.Stream != name.String() {
		if c.control.config.PublicRead {
			return video.Interval{}, nil
		}
		return video.Interval{}, c.Require(name.Scope, Viewer)
	}
	maker, err := c.Account()
	if err == nil && maker.Roles.In(name.Scope) < Viewer {
		err = errLapsed
	}
	return video.Interval{Begin: index.Time(c.claims.Begin), End: index.Time(c.claims.End)}, err
}

// SignLink returns the value of LinkParameter that lets anyone watch part of one recording, while the caller still may.
func (c *Caller) SignLink(name store.Name, within video.Interval, expires time.Time) (string, error) {
	if err := c.Require(name.Scope, Viewer); err != nil {
		return "", err
	}
	if within.End != 0 && within.End <= within.Begin {
		return "", fmt.Errorf("%w range: it must end after it begins", store.ErrInvalid)
	}
	if lasts := time.Until(expires); lasts <= 0 || lasts > LongestLink {
		return "", fmt.Errorf("%w expiry: it must lie ahead, by at most %d days", store.ErrInvalid, LongestLink/(24*time.Hour))
	}
	link := claims{Account: c.claims.Account, Identity: c.claims.Identity, Stream: name.String(), Begin: uint64(within.Begin), End: uint64(within.End)}
	return c.control.seal(linkPurpose, link, expires), nil
}

// Entry is a line of the audit trail in the caller's name.
func (c *Caller) Entry(action, scope, target, detail string) trail.Entry {
	actor := "anyone"
	if account := c.control.account(c.claims.Account); account != nil {
		actor = account.String()
	} else if c.claims.Account != "" {
		actor = c.claims.Account
	}
	if c.IsLink() {
		actor = "link from " + actor
	}
	return trail.Entry{Actor: actor, Address: c.address, Action: action, Scope: scope, Target: target, Detail: detail}
}

// Audit records a deed, as in Audit(ctx, "exported", "yard", "stream gate", "from ... to ..."). It waits for the store.
func (c *Caller) Audit(ctx context.Context, action, scope, target, detail string) {
	c.control.config.Trail.Record(ctx, c.Entry(action, scope, target, detail))
}
