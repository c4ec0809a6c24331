package cli

import (
	"log/slog"

	"reel/internal/demo"
)

type demoCommand struct {
	Listen string `help:"Address to listen on. By default 127.0.0.1:3030, or a free port if that is taken." env:"REEL_LISTEN"`
}

func (c *demoCommand) Run(in *invocation) error {
	// The link must not scroll away under routine news.
	level := slog.Level(in.LogLevel)
	if level == slog.LevelInfo {
		level = slog.LevelWarn
	}
	logger := slog.New(slog.NewTextHandler(in.stderr, &slog.HandlerOptions{Level: level}))
	return demo.Run(in.ctx, demo.Options{Listen: c.Listen, PluginFolder: pluginFolder(), Logger: logger}, func(ready demo.Ready) {
		in.printf("Reel is recording simulated cameras at %s. This link signs you in:\n\n  %s\n\n", ready.URL, ready.SignInURL)
		in.printf("To add a camera, use %s with user %s and password %s.\n", ready.CameraURL, demo.CameraUser, demo.CameraPassword)
		in.printf("For the command line: export REEL_STATE_DIR=%s PRAVEGA_CONTROLLER_URI=%s\n", ready.StateDir, ready.StoreURI)
		in.printf("Ctrl+C ends the demo and deletes all that it recorded.\n")
	})
}
