package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"reel/internal/client"
	"reel/internal/server"
)

const usualServer = "http://127.0.0.1:3030"

// remoteFlags locate a running server. The token is never a flag, which would show in the process list.
type remoteFlags struct {
	Server string `help:"The server's URL; REEL_TOKEN holds the token. By default the one that last started with the state folder, and its admin token." env:"REEL_SERVER" placeholder:"URL"`
	stateFlags
}

func (f remoteFlags) client() (client.Client, error) {
	folder, folderErr := f.folder()
	read := func(name string) string {
		if folderErr != nil {
			return ""
		}
		text, _ := os.ReadFile(filepath.Join(folder, name)) // what is missing is reported below
		return strings.TrimSpace(string(text))
	}
	own := cmp.Or(read(server.URLFile), usualServer)
	remote := client.Client{URL: cmp.Or(strings.TrimSuffix(f.Server, "/"), own), Token: strings.TrimSpace(os.Getenv("REEL_TOKEN"))}
	// The admin token goes to no server but its own.
	if remote.Token == "" && strings.Replace(remote.URL, "//localhost:", "//127.0.0.1:", 1) == own {
		remote.Token = read(server.TokenFile)
	}
	if remote.Token == "" {
		return remote, errors.New("there is no token for that server: start reel serve, or set REEL_TOKEN, or name its state folder with --state-dir; for the installed service, use sudo")
	}
	return remote, nil
}

func (f remoteFlags) call(in *invocation, method, path string, body, result any) error {
	remote, err := f.client()
	if err != nil {
		return err
	}
	return remote.Call(in.ctx, method, path, body, result)
}

// listFlags choose between a table and JSON.
type listFlags struct {
	JSON bool `name:"json" help:"Print JSON."`
}

// printRows prints items under a header, both with tabs between their columns.
func printRows[T any](in *invocation, flags listFlags, items []T, header string, row func(T) []any) error {
	if flags.JSON {
		return in.printJSON(items)
	}
	table := tabwriter.NewWriter(in.stdout, 0, 0, 3, ' ', 0)
	fmt.Fprintln(table, header)
	for _, item := range items {
		cells := row(item)
		fmt.Fprintf(table, strings.Repeat("%v\t", len(cells)-1)+"%v\n", cells...)
	}
	return table.Flush()
}
