package cli

import (
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"reel/internal/manifest"
	"reel/internal/server"
)

// stateFlags locate what the server keeps outside the store.
type stateFlags struct {
	StateDir string `help:"The folder with the admin token and the key. By default Reel's own in the user's data directory." env:"REEL_STATE_DIR" placeholder:"DIR"`
}

func (f stateFlags) folder() (string, error) {
	if f.StateDir != "" {
		return f.StateDir, nil
	}
	folder, err := dataDirectory()
	if err != nil {
		return "", fmt.Errorf("give a folder with --state-dir: %w", err)
	}
	return folder, nil
}

type serveCommand struct {
	Listen       string   `help:"Address to listen on." default:"127.0.0.1:3030" env:"REEL_LISTEN"`
	RTSPListen   string   `name:"rtsp-listen" help:"Address to serve RTSP on, or off." default:"127.0.0.1:8555" env:"REEL_RTSP_LISTEN"`
	Filename     []string `short:"f" help:"Manifests to apply at the start: a file or a folder." sep:"none" placeholder:"FILE"`
	TLSCert      string   `name:"tls-cert" help:"PEM certificate: serve HTTPS and HTTP/2." env:"REEL_TLS_CERT" placeholder:"FILE"`
	TLSKey       string   `name:"tls-key" help:"PEM key of the certificate." env:"REEL_TLS_KEY" placeholder:"FILE"`
	PublicRead   bool     `help:"Let anyone list and watch every recording." env:"REEL_PUBLIC_READ"`
	TrustedProxy []string `help:"Address or network of a proxy whose X-Forwarded-For is believed." env:"REEL_TRUSTED_PROXY" placeholder:"CIDR"`
	diskFlags
	MaxBuffer byteSize `help:"The most video that all cameras together hold while the store is away." default:"1GiB" env:"REEL_MAX_BUFFER" placeholder:"SIZE"`
	stateFlags
	KeyFile      string        `help:"The key that encrypts secrets. By default secret.key in the state folder." env:"REEL_KEY_FILE" placeholder:"FILE"`
	SystemScope  string        `help:"The scope for Reel's own data. Servers that share it are one appliance." default:"reel-system" env:"REEL_SYSTEM_SCOPE"`
	NodeName     string        `help:"This server's name among those of the appliance. By default the host's." env:"REEL_NODE_NAME" placeholder:"NAME"`
	MaxCameras   uint32        `help:"The most cameras that this server takes. By default any number." env:"REEL_MAX_CAMERAS" placeholder:"N"`
	Webhook      []string      `help:"URL that is told of failures and recoveries." env:"REEL_WEBHOOK" sep:" " placeholder:"URL"`
	WebhookDelay time.Duration `help:"How long a failure must last to be told." default:"10s" env:"REEL_WEBHOOK_DELAY"`
	LogFormat    string        `help:"text or json." enum:"text,json" default:"text" env:"REEL_LOG_FORMAT"`
}

func (c *serveCommand) config(in *invocation) (config server.Config, err error) {
	config = server.Config{
		Listen: c.Listen, RTSPListen: c.RTSPListen, TLSCert: c.TLSCert, TLSKey: c.TLSKey, PublicRead: c.PublicRead, TrustedProxies: c.TrustedProxy,
		KeycloakFile: in.KeycloakFile, SystemScope: c.SystemScope, Disk: c.guardOptions(in), BufferBytes: int64(c.MaxBuffer),
		KeyFile: c.KeyFile, AdminToken: os.Getenv("REEL_TOKEN"), PluginFolder: pluginFolder(),
		NodeName: c.NodeName, MaxCameras: c.MaxCameras, Webhooks: c.Webhook, WebhookDelay: c.WebhookDelay, Logger: in.logger,
	}
	if config.StoreURI, err = in.storeURI(); err != nil {
		return config, err
	}
	if config.StateDir, err = c.folder(); err != nil {
		return config, err
	}
	files, err := manifest.Read(c.Filename, os.Stdin)
	if err != nil {
		return config, err
	}
	config.Manifests, err = manifest.Parse(files, "")
	return config, err
}

func (c *serveCommand) Run(in *invocation) error {
	if c.LogFormat == "json" {
		in.logger = slog.New(slog.NewJSONHandler(in.stderr, &slog.HandlerOptions{Level: slog.Level(in.LogLevel)}))
	}
	slog.SetDefault(in.logger)
	config, err := c.config(in)
	if err != nil {
		return err
	}
	appliance, err := server.Start(in.ctx, config)
	if err != nil {
		return err
	}
	if url := appliance.RTSPURL(); url != "" {
		in.printf("Cameras are shared as %s/SCOPE/STREAM\n", url)
	}
	in.printf("Reel is serving at %s\n", appliance.URL())
	if config.AdminToken == "" {
		in.printf("Sign in with the admin token in %s, or run: reel sign-in\n", filepath.Join(config.StateDir, server.TokenFile))
	}
	<-in.ctx.Done()
	in.logger.Info("stopping")
	return appliance.Close()
}
