// Package cli is the reel command.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/willabides/kongplete"

	"reel/internal/version"
	"reel/store"
	"reel/store/connect"
	"reel/video"
)

// The exit statuses.
const (
	exitFailure = 1
	exitUsage   = 2
)

type globals struct {
	Store        string           `help:"file:///folder, or a Pravega controller as tcp://host:port or tls://host:port. By default a folder in the user's data directory." env:"PRAVEGA_CONTROLLER_URI" aliases:"pravega-controller-uri" placeholder:"URI"`
	KeycloakFile string           `help:"keycloak.json for a Pravega cluster." env:"KEYCLOAK_SERVICE_ACCOUNT_FILE" aliases:"keycloak-service-account-file" placeholder:"FILE"`
	LogLevel     logLevel         `help:"debug, info, warn or error; or 10, 20, 30 or 40." env:"LOG_LEVEL,PRAVEGA_VIDEO_LOG" default:"info" placeholder:"LEVEL"`
	Version      kong.VersionFlag `help:"Print the version."`
}

// invocation is what every command runs with.
type invocation struct {
	ctx            context.Context
	stdout, stderr io.Writer
	logger         *slog.Logger
	*globals
}

// Run carries out a command line, and returns the exit status.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var line commands
	helped := false
	parser, err := kong.New(&line, kong.Name("reel"), kong.Description("Reel records IP cameras and plays any moment back."),
		kong.Writers(stdout, stderr), kong.Exit(func(int) { helped = true }), kong.WithHyphenPrefixedParameters(true),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, NoExpandSubcommands: true}), kong.Vars{"version": "reel " + version.String()})
	if err != nil {
		panic(err)
	}
	// A shell asks for completions in COMP_LINE.
	if kongplete.Complete(parser); helped {
		return 0
	}
	if len(args) == 0 {
		args = []string{"--help"}
	}
	parsed, err := parser.Parse(args)
	if helped {
		return 0
	}
	joined := false
	if err == nil {
		joined, err = joinService(parsed.Command(), line.Store)
	}
	if joined {
		parsed, err = parser.Parse(args)
	}
	if err != nil {
		fmt.Fprintf(stderr, "reel: %s (see reel --help)\n", withoutCredentials(err.Error()))
		return exitUsage
	}
	logger := slog.New(slog.NewTextHandler(stderr, &slog.HandlerOptions{Level: slog.Level(line.LogLevel)}))
	if err := parsed.Run(&invocation{ctx: ctx, stdout: stdout, stderr: stderr, logger: logger, globals: &line.globals}); err != nil {
		if errors.Is(err, context.Canceled) {
			err = errors.New("interrupted")
		}
		fmt.Fprintf(stderr, "reel: %s\n", withoutCredentials(err.Error()))
		return exitFailure
	}
	return 0
}

// withoutCredentials guards against a camera's URL that was typed in the wrong place, and so is quoted back.
func withoutCredentials(message string) string {
	start, end := strings.Index(message, "://"), strings.LastIndex(message, "@")
	if start < 0 || end < start {
		return message
	}
	return message[:start] + "://xxxxx" + message[end:]
}

// dataDirectory is Reel's folder under the XDG data directory.
func dataDirectory() (string, error) {
	if base := os.Getenv("XDG_DATA_HOME"); filepath.IsAbs(base) {
		return filepath.Join(base, "reel"), nil
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "share", "reel"), err
}

func (in *invocation) storeURI() (string, error) {
	if in.Store != "" {
		return in.Store, nil
	}
	data, err := dataDirectory()
	if err != nil {
		return "", fmt.Errorf("give a store with --store: %w", err)
	}
	return connect.FolderURI(filepath.Join(data, "store")), nil
}

func (in *invocation) withStore(use func(store.Store) error) error {
	uri, err := in.storeURI()
	if err != nil {
		return err
	}
	st, err := connect.Open(in.ctx, uri, connect.Options{KeycloakFile: in.KeycloakFile, Logger: in.logger})
	if err != nil {
		return err
	}
	return errors.Join(use(st), st.Close())
}

func (in *invocation) withView(name store.Name, use func(*video.View) error) error {
	return in.withStore(func(st store.Store) error {
		reader, err := video.OpenReader(in.ctx, st, name)
		if err != nil {
			return err
		}
		defer reader.Close()
		view, err := reader.View(in.ctx)
		if err != nil {
			return err
		}
		return use(view)
	})
}

func (in *invocation) printf(format string, arguments ...any) {
	fmt.Fprintf(in.stdout, format, arguments...)
}

func (in *invocation) printJSON(value any) error {
	encoder := json.NewEncoder(in.stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
