package access

import (
	"context"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"reel/internal/respond"
	"reel/store"
)

// Kind is a sort of account.
type Kind string

// A user has a password, and a token is its own.
const (
	User  Kind = "user"
	Token Kind = "token"

	adminKind Kind = "admin token"
	// An ended session is listed among the accounts until its cookie would have expired.
	endedSession Kind = "ended"
)

const (
	tokenPrefix = "reel_"
	// PBKDF2 at the strength that OWASP advises. It needs no memory to speak of.
	hashRounds                        = 600_000
	shortestPassword, longestPassword = 8, 256
	mostAccounts                      = 10_000
)

var accountName = regexp.MustCompile(`^[a-z0-9][a-z0-9.@+-]{0,63}$`)

// Account is a user or a token.
type Account struct {
	Kind    Kind      `json:"kind"`
	Name    string    `json:"name"`
	Roles   Roles     `json:"roles"`
	Created time.Time `json:"created,omitzero"`
	Expires time.Time `json:"expires,omitzero"`

	// Identity tells the account from an earlier one of the same name.
	Identity string `json:"identity,omitempty"`
	Salt     string `json:"salt,omitempty"`
	Hash     []byte `json:"hash,omitempty"`
}

func accountKey(kind Kind, name string) string { return string(kind) + "/" + name }

func (a *Account) key() string { return accountKey(a.Kind, a.Name) }

func (a *Account) String() string {
	if a.Kind == adminKind {
		return string(a.Kind)
	}
	return string(a.Kind) + " " + a.Name
}

// Public leaves out all that proves who the holder is.
func (a *Account) Public() Account {
	return Account{Kind: a.Kind, Name: a.Name, Roles: a.Roles, Created: a.Created, Expires: a.Expires}
}

func (a *Account) expired(now time.Time) bool { return !a.Expires.IsZero() && !now.Before(a.Expires) }

func hashPassword(password, salt string) []byte {
	hash, _ := pbkdf2.Key(sha256.New, password, []byte(salt), hashRounds, sha256.Size) // it refuses only other lengths
	return hash
}

// hasPassword takes as long when there is no such account.
func (a *Account) hasPassword(password string) bool {
	if a == nil {
		a = &Account{Salt: rand.Text()}
	}
	return subtle.ConstantTimeCompare(hashPassword(password, a.Salt), a.Hash) == 1
}

func (a *Account) setPassword(password string) error {
	if length := utf8.RuneCountInString(password); length < shortestPassword || length > longestPassword {
		return fmt.Errorf("%w password: use %d to %d characters", store.ErrInvalid, shortestPassword, longestPassword)
	}
	a.Salt = rand.Text()
	a.Hash = hashPassword(password, a.Salt)
	return nil
}

func newAccount(kind Kind, name string, roles Roles) (*Account, error) {
	account := &Account{Kind: kind, Name: strings.ToLower(name), Roles: roles, Created: time.Now().UTC().Truncate(time.Second), Identity: rand.Text()[:16]}
	if !accountName.MatchString(account.Name) {
		return nil, fmt.Errorf("%w name %.80q: use up to 64 ASCII letters, digits and . @ + -", store.ErrInvalid, name)
	}
	return account, roles.validate()
}

// Accounts lists, by name, those that the caller administers: all of whose roles lie in scopes where the caller is an admin.
func (c *Caller) Accounts(kind Kind) []Account {
	found, own := []Account{}, c.Roles()
	for _, account := range c.control.accounts.Values() {
		if account.Kind == kind && own.Administer(account.Roles) {
			found = append(found, account.Public())
		}
	}
	slices.SortFunc(found, func(a, b Account) int { return strings.Compare(a.Name, b.Name) })
	return found
}

// change replaces an account with what edit makes of it. The caller must administer both.
func (c *Caller) change(ctx context.Context, key string, edit func(former *Account) (*Account, error)) error {
	return c.control.accounts.Update(ctx, func(accounts map[string]*Account) (map[string]*Account, error) {
		former, own := accounts[key], c.Roles()
		if former != nil && !own.Administer(former.Roles) {
			return nil, fmt.Errorf("%w: that name has a role in a scope where you are not an admin", respond.ErrForbidden)
		}
		next, err := edit(former)
		switch {
		case err != nil:
			return nil, err
		case next != nil && !own.Administer(next.Roles):
			return nil, fmt.Errorf("%w: you can give roles only in scopes where you are an admin", respond.ErrForbidden)
		case former == nil && countAccounts(accounts) >= mostAccounts:
			return nil, fmt.Errorf("the list of accounts is %w (at most %d)", store.ErrTooLarge, mostAccounts)
		}
		return map[string]*Account{key: next}, nil
	})
}

// countAccounts leaves out ended sessions, which any viewer can add to.
func countAccounts(accounts map[string]*Account) (count int) {
	for _, account := range accounts {
		if account.Kind != endedSession {
			count++
		}
	}
	return count
}

func errTaken(account *Account) error {
	return respond.Because(store.ErrConflict, "there is already a %s: choose another name", account)
}

// PutUser creates a user or, unless mustBeNew, changes one. Then no password, or no roles, leaves that as it is.
func (c *Caller) PutUser(ctx context.Context, name, password string, roles Roles, mustBeNew bool) (user *Account, err error) {
	err = c.change(ctx, accountKey(User, strings.ToLower(name)), func(former *Account) (_ *Account, err error) {
		if former != nil && mustBeNew {
			return nil, errTaken(former)
		}
		if former != nil && roles == nil {
			roles = former.Roles
		}
		if user, err = newAccount(User, name, roles); err != nil {
			return nil, err
		}
		if former != nil {
			user.Created, user.Identity, user.Salt, user.Hash = former.Created, former.Identity, former.Salt, former.Hash
		}
		if former == nil || password != "" {
			err = user.setPassword(password)
		}
		return user, err
	})
	return user, err
}

// CreateToken returns the token's text, which is not kept. A zero expiry is never.
func (c *Caller) CreateToken(ctx context.Context, name string, roles Roles, expires time.Time) (*Account, string, error) {
	token, err := newAccount(Token, name, roles)
	if err != nil {
		return nil, "", err
	}
	if token.Expires = expires; token.expired(time.Now()) {
		return nil, "", fmt.Errorf("%w expiry: it must lie ahead", store.ErrInvalid)
	}
	if strings.ContainsAny(name, "@+") {
		return nil, "", fmt.Errorf("%w name %q: a token's name is part of it, so use only letters, digits, dots and hyphens", store.ErrInvalid, name)
	}
	text := tokenPrefix + token.Name + "_" + rand.Text()
	token.Hash = digest(text)
	return token, text, c.change(ctx, token.key(), func(former *Account) (*Account, error) {
		if former != nil {
			return nil, errTaken(former)
		}
		return token, nil
	})
}

// DeleteAccount also ends the account's sessions and links.
func (c *Caller) DeleteAccount(ctx context.Context, kind Kind, name string) (deleted *Account, err error) {
	err = c.change(ctx, accountKey(kind, strings.ToLower(name)), func(former *Account) (*Account, error) {
		if deleted = former; former == nil {
			return nil, fmt.Errorf("%s %.80s: %w", kind, name, store.ErrNotFound)
		}
		return nil, nil
	})
	return deleted, err
}

// ChangePassword is for a user's own. It ends all their sessions, and returns the caller anew.
func (c *Caller) ChangePassword(ctx context.Context, current, next string) (*Caller, error) {
	account, err := c.Account()
	if err != nil {
		return nil, err
	}
	if account.Kind != User || c.IsLink() {
		return nil, fmt.Errorf("%w request: only a user has a password", store.ErrInvalid)
	}
	if right, err := c.control.guesses.judge(ctx, c.address, account, current, func() bool { return account.hasPassword(current) }); err != nil {
		return nil, err
	} else if !right {
		return nil, fmt.Errorf("%w password: the current one is wrong", store.ErrInvalid)
	}
	var changed Account
	err = c.control.accounts.Update(ctx, func(map[string]*Account) (map[string]*Account, error) {
		latest, err := c.Account()
		if err != nil {
			return nil, err
		}
		changed = *latest
		return map[string]*Account{changed.key(): &changed}, changed.setPassword(next)
	})
	if err != nil {
		return nil, err
	}
	return c.control.caller(c.address, &changed)
}
