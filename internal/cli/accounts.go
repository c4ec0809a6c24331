package cli

import (
	"bufio"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"strings"
	"time"

	"golang.org/x/term"

	"reel/index"
	"reel/internal/access"
	"reel/internal/api"
	"reel/internal/client"
	"reel/internal/trail"
)

// roleFlags are given as --role yard=viewer, or '*=admin'.
type roleFlags struct {
	Role access.Roles `help:"viewer, operator or admin in a scope, or in * for the whole appliance. Repeat it for more." mapsep:"," placeholder:"SCOPE=ROLE"`
}

// expiry is a time, or one ahead such as 12h or 7d.
type expiry struct{ time.Time }

func (e *expiry) UnmarshalText(text []byte) error {
	value := string(text)
	if days, err := strconv.ParseFloat(strings.TrimSuffix(value, "d"), 64); err == nil && strings.HasSuffix(value, "d") {
		value = fmt.Sprintf("%fh", 24*days)
	}
	if ahead, err := time.ParseDuration(value); err == nil {
		e.Time = time.Now().Add(ahead)
	} else if e.Time.UnmarshalText(text) != nil {
		return fmt.Errorf("%q is neither a time in RFC 3339 nor one ahead such as 12h or 7d", text)
	}
	return nil
}

type usersCommand struct {
	List   listUsersCommand  `cmd:"" default:"withargs" help:"List users."`
	Set    setUserCommand    `cmd:"" help:"Add a user, or change one's password or roles."`
	Delete deleteUserCommand `cmd:"" help:"Delete a user."`
}

type tokensCommand struct {
	List   listTokensCommand  `cmd:"" default:"withargs" help:"List tokens."`
	Create createTokenCommand `cmd:"" help:"Make a token, and print it this once."`
	Delete deleteTokenCommand `cmd:"" help:"Revoke a token."`
}

type accountListing struct {
	listFlags
	remoteFlags
}

type (
	listUsersCommand  struct{ accountListing }
	listTokensCommand struct{ accountListing }
)

func (c *listUsersCommand) Run(in *invocation) error  { return c.list(in, "users") }
func (c *listTokensCommand) Run(in *invocation) error { return c.list(in, "tokens") }

func (c *accountListing) list(in *invocation, kinds string) error {
	var accounts []access.Account
	if err := c.call(in, http.MethodGet, client.Path(kinds), nil, &accounts); err != nil {
		return err
	}
	return printRows(in, c.listFlags, accounts, "NAME\tROLES\tCREATED\tEXPIRES", func(a access.Account) []any {
		expires := "never"
		if !a.Expires.IsZero() {
			expires = a.Expires.Format(time.RFC3339)
		}
		return []any{a.Name, a.Roles, a.Created.Format(time.RFC3339), expires}
	})
}

type namedAccount struct {
	Name string `arg:""`
	remoteFlags
}

type (
	deleteUserCommand  struct{ namedAccount }
	deleteTokenCommand struct{ namedAccount }
)

func (c *deleteUserCommand) Run(in *invocation) error {
	return c.call(in, http.MethodDelete, client.Path("users", c.Name), nil, nil)
}

func (c *deleteTokenCommand) Run(in *invocation) error {
	return c.call(in, http.MethodDelete, client.Path("tokens", c.Name), nil, nil)
}

type setUserCommand struct {
	namedAccount
	roleFlags
	KeepPassword bool `help:"Change only the roles. Otherwise the password is asked for, or read from standard input."`
}

func (c *setUserCommand) Run(in *invocation) (err error) {
	user := api.User{Roles: c.Role}
	if !c.KeepPassword {
		if user.Password, err = readPassword(in); err != nil {
			return err
		}
	}
	return c.call(in, http.MethodPut, client.Path("users", c.Name), user, nil)
}

func readPassword(in *invocation) (string, error) {
	if stdin := int(os.Stdin.Fd()); term.IsTerminal(stdin) {
		fmt.Fprint(in.stderr, "Password: ")
		defer fmt.Fprintln(in.stderr)
		password, err := term.ReadPassword(stdin)
		return string(password), err
	}
	lines := bufio.NewScanner(os.Stdin)
	if !lines.Scan() || lines.Text() == "" {
		return "", errors.New("there is no password on standard input (--keep-password changes only the roles)")
	}
	return lines.Text(), nil
}

type createTokenCommand struct {
	namedAccount
	roleFlags
	Expires expiry `help:"When it lapses, as a time or as 12h or 90d. By default never." placeholder:"TIME"`
}

func (c *createTokenCommand) Run(in *invocation) error {
	token := api.Token{Name: c.Name, Roles: c.Role, Expires: c.Expires.Time}
	if err := c.call(in, http.MethodPost, client.Path("tokens"), token, &token); err != nil {
		return err
	}
	in.printf("%s\n", token.Text)
	return nil
}

type linkCommand struct {
	Name    streamName `arg:"" name:"scope/stream"`
	Begin   moment     `help:"The earliest time that it shows. With neither bound, the link opens live and allows all." placeholder:"TIME"`
	End     moment     `help:"The latest." placeholder:"TIME"`
	Expires expiry     `help:"When it lapses, as a time or as 12h or 7d." default:"24h" placeholder:"TIME"`
	remoteFlags
}

func (c *linkCommand) Run(in *invocation) error {
	var link api.Link
	wanted := api.LinkRequest{Begin: index.Time(c.Begin), End: index.Time(c.End), Expires: c.Expires.Time}
	if err := c.call(in, http.MethodPost, client.Path("scopes", c.Name.Scope, "streams", c.Name.Stream, "links"), wanted, &link); err != nil {
		return err
	}
	in.printf("%s\n", link.URL)
	return nil
}

type signInCommand struct{ remoteFlags }

func (c *signInCommand) Run(in *invocation) error {
	var ticket api.Ticket
	if err := c.call(in, http.MethodPost, client.Path("tickets"), nil, &ticket); err != nil {
		return err
	}
	in.printf("%s\n", ticket.URL)
	return nil
}

type auditCommand struct {
	Namespace string `short:"n" aliases:"scope" help:"Only this scope." placeholder:"SCOPE"`
	Limit     int    `help:"How many entries, newest first." default:"200"`
	listFlags
	remoteFlags
}

func (c *auditCommand) Run(in *invocation) error {
	var entries []trail.Entry
	query := url.Values{"scope": {c.Namespace}, "limit": {strconv.Itoa(c.Limit)}}
	if err := c.call(in, http.MethodGet, client.Path("audit")+"?"+query.Encode(), nil, &entries); err != nil {
		return err
	}
	return printRows(in, c.listFlags, entries, "TIME\tWHO\tFROM\tSCOPE\tWHAT", func(e trail.Entry) []any {
		return []any{e.Time.Format(time.RFC3339), e.Actor, e.Address, e.Scope, strings.Join(strings.Fields(e.Action+" "+e.Target+" "+e.Detail), " ")}
	})
}
