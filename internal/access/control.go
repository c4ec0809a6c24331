package access

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"reel/internal/respond"
	"reel/internal/trail"
	"reel/internal/vault"
)

// An admin token this long is taken to be beyond guessing, like those that Reel makes.
const unguessableLength = 24

var (
	errNoCredentials = fmt.Errorf("%w: sign in, or send a token as \"Authorization: Bearer TOKEN\"", respond.ErrUnauthenticated)
	errWrong         = respond.Because(respond.ErrUnauthenticated, "wrong name, password or token")
	errLapsed        = fmt.Errorf("%w: the session, token or link has expired or was revoked", respond.ErrUnauthenticated)
)

// Config needs all but PublicRead.
type Config struct {
	Place      vault.Place
	AdminToken string
	// PublicRead lets anyone list and watch every recording.
	PublicRead bool
	Trail      *trail.Trail
}

// Control is safe for concurrent use.
type Control struct {
	config   Config
	accounts *vault.Table[Account]
	admin    *Account
	guesses  *guesses
	// cookie is named after the key, because browsers share a host's cookies among its ports.
	cookie string
}

// Open starts from the local copy of the accounts.
func Open(config Config) *Control {
	key := config.Place.Key
	return &Control{
		config: config, accounts: vault.Open[Account](config.Place, "accounts", nil), guesses: newGuesses(),
		cookie: "reel-" + key.Fingerprint("cookie")[:8],
		admin: &Account{
			Kind: adminKind, Name: "admin", Roles: Roles{Everywhere: Admin}, Hash: digest(config.AdminToken),
			Identity: key.Fingerprint(config.AdminToken)[:16],
		},
	}
}

// Refresh picks up what other servers have changed.
func (c *Control) Refresh(ctx context.Context) error { return c.accounts.Refresh(ctx) }

func digest(secret string) []byte {
	sum := sha256.Sum256([]byte(secret))
	return sum[:]
}

func (c *Control) account(key string) *Account {
	if key == c.admin.key() {
		return c.admin
	}
	return c.accounts.Values()[key]
}

// Credentials checks a user's name and password, or a token under any name or as the name alone.
// address is the caller's IP address, with or without a port. Wrong guesses are limited by it.
func (c *Control) Credentials(ctx context.Context, address, name, secret string) (*Caller, error) {
	if secret == "" {
		name, secret = "", name
	}
	address = hostOf(address)
	hash := digest(secret)
	isAdmin := subtle.ConstantTimeCompare(hash, c.admin.Hash) == 1
	if isAdmin && len(secret) >= unguessableLength {
		return c.caller(address, c.admin)
	}
	if rest, isToken := strings.CutPrefix(secret, tokenPrefix); isToken {
		tokenName, _, _ := strings.Cut(rest, "_")
		if token := c.account(accountKey(Token, tokenName)); token != nil && subtle.ConstantTimeCompare(hash, token.Hash) == 1 {
			return c.caller(address, token)
		}
	}
	claimed := c.account(accountKey(User, strings.ToLower(strings.TrimSpace(name))))
	if isAdmin {
		claimed = c.admin
	}
	right, err := c.guesses.judge(ctx, address, claimed, secret, func() bool {
		return isAdmin || name != "" && claimed.hasPassword(secret)
	})
	if err != nil {
		return nil, err
	}
	if !right {
		// What was typed as an unknown name may well be a password.
		entry := trail.Entry{Actor: "unknown", Address: address, Action: "failed to sign in"}
		if claimed != nil {
			entry.Target = claimed.String()
		}
		c.config.Trail.Record(ctx, entry)
		return nil, errWrong
	}
	return c.caller(address, claimed)
}

func (c *Control) caller(address string, account *Account) (*Caller, error) {
	return c.admit(address, claims{Account: account.key(), Identity: account.Identity, Password: account.Salt})
}

func (c *Control) admit(address string, held claims) (*Caller, error) {
	caller := &Caller{control: c, address: address, claims: held}
	if _, err := caller.Account(); err != nil {
		return nil, err
	}
	return caller, nil
}

// claims are what a cookie, a ticket or a link says. They are sealed with the key, so no server needs to remember them.
type claims struct {
	Account  string `json:"a"`
	Identity string `json:"i"`
	// Password ends a session when the password changes. A link has none.
	Password string `json:"p,omitempty"`
	Session  string `json:"s,omitempty"`
	Expires  int64  `json:"x,omitempty"`

	Stream string `json:"n,omitempty"`
	Begin  uint64 `json:"b,omitempty"`
	End    uint64 `json:"e,omitempty"`
}

// The purposes of sealed claims. None can pass for another.
const (
	sessionPurpose = "session"
	ticketPurpose  = "ticket"
	linkPurpose    = "link"
)

func (c *Control) seal(purpose string, held claims, expires time.Time) string {
	held.Expires = expires.Unix()
	plain, _ := json.Marshal(held) // it is strings and integers
	return base64.RawURLEncoding.EncodeToString(c.config.Place.Key.Seal(c.config.Place.Scope+" "+purpose, plain))
}

func (c *Control) unseal(purpose, address, text string) (*Caller, error) {
	var held claims
	sealed, err := base64.RawURLEncoding.Strict().DecodeString(text)
	if err == nil {
		sealed, err = c.config.Place.Key.Open(c.config.Place.Scope+" "+purpose, sealed)
	}
	if err != nil || json.Unmarshal(sealed, &held) != nil {
		return nil, fmt.Errorf("%w: the %s is incomplete, or is not from this server", respond.ErrUnauthenticated, purpose)
	}
	return c.admit(hostOf(address), held)
}

// Link checks the value of a signed link's LinkParameter.
func (c *Control) Link(address, text string) (*Caller, error) {
	return c.unseal(linkPurpose, address, text)
}

// Anonymous is a caller with no credentials, who may watch only if reading is public.
func (c *Control) Anonymous(address string) *Caller {
	return &Caller{control: c, address: hostOf(address)}
}
