// Package demo runs the appliance with simulated cameras, in a temporary folder.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"reel/internal/manifest"
	"reel/internal/server"
	"reel/simulator"
	"reel/store/connect"
)

// The simulated cameras' login.
const (
	CameraUser     = "demo"
	CameraPassword = "demo"
)

const (
	scope        = "demo"
	linkLifetime = 24 * time.Hour

	width, height, fps = 640, 360, 15
)

var cameras = []string{"gate", "yard", "dock", "lobby"}

const secretManifest = `
kind: Secret
type: kubernetes.io/basic-auth
metadata: {name: camera-login}
stringData: {username: %s, password: %s}
`

const cameraManifest = `---
kind: CameraRecorderPipeline
metadata: {name: %s}
spec:
  camera: {url: %q, secret: camera-login}
  pravega: {retentionPolicy: {retentionPolicyType: bytes, retentionBytes: 50MB}}
`

// Options needs Logger.
type Options struct {
	Listen, PluginFolder string
	Logger               *slog.Logger
}

// Ready says where everything is.
type Ready struct{ URL, SignInURL, CameraURL, StateDir, StoreURI string }

// Run calls ready once there is something to see, and cleans up when ctx ends.
func Run(ctx context.Context, options Options, ready func(Ready)) error {
	folder, err := os.MkdirTemp("", "reel-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	simulated, err := simulator.Start(simulator.Config{
		Listen: "127.0.0.1:0", User: CameraUser, Password: CameraPassword, Epoch: time.Now().Add(-historyLength),
		Width: width, Height: height, FPS: fps, KeyFrameIntervalMax: fps,
	})
	if err != nil {
		return err
	}
	defer simulated.Close()

	config := server.Config{
		Listen: cmp.Or(options.Listen, "127.0.0.1:3030"), StateDir: filepath.Join(folder, "state"),
		StoreURI: connect.FolderURI(filepath.Join(folder, "store")), PluginFolder: options.PluginFolder, Logger: options.Logger,
	}
	if config.Manifests, err = manifests(simulated); err != nil {
		return err
	}
	if err := recordHistory(ctx, config.StoreURI, simulated); err != nil {
		return err
	}
	appliance, err := server.Start(ctx, config)
	if errors.Is(err, syscall.EADDRINUSE) && options.Listen == "" {
		config.Listen = "127.0.0.1:0"
		appliance, err = server.Start(ctx, config)
	}
	if err != nil {
		return err
	}
	ready(Ready{appliance.URL(), appliance.SignInURL(linkLifetime), simulated.URL(), config.StateDir, config.StoreURI})
	<-ctx.Done()
	return appliance.Close()
}

func cameraURL(simulated *simulator.Server, number int) string {
	return fmt.Sprintf("%s?camera=%d", simulated.URL(), number+1)
}

func manifests(simulated *simulator.Server) ([]*manifest.Resource, error) {
	var text strings.Builder
	fmt.Fprintf(&text, secretManifest, CameraUser, CameraPassword)
	for number, name := range cameras {
		fmt.Fprintf(&text, cameraManifest, name, cameraURL(simulated, number))
	}
	return manifest.Parse([]manifest.File{{Name: "demo", Text: []byte(text.String())}}, scope)
}
