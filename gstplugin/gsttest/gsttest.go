// Package gsttest runs GStreamer's own tools with the plugin, for tests and benchmarks.
package gsttest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"

	"reel/internal/reeltest"
)

// environment builds the plugin, once per process, and gives it a registry of its own.
var environment = sync.OnceValues(func() ([]string, error) {
	root := reeltest.Root()
	build := exec.Command("flock", filepath.Join(root, "gstplugin"), "make", "plugins")
	build.Dir = root
	if output, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("building the plugin (make test installs what it needs): %w\n%s", err, output)
	}
	env := []string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C.UTF-8", "G_DEBUG=fatal-criticals", "GST_DEBUG_NO_COLOR=1",
		"GST_PLUGIN_PATH=" + filepath.Join(root, "lib"), "GST_REGISTRY=" + filepath.Join(root, "lib", "test-registry.bin"),
	}
	scan := exec.Command("gst-inspect-1.0", "pravega")
	scan.Env = env
	if output, err := scan.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("loading the plugin (make test installs what it needs): %w\n%s", err, output)
	}
	return append(env, "GST_REGISTRY_UPDATE=no"), nil
})

// Command prepares a program that finds the plugin. It sees env and none of Reel's variables from outside.
func Command(env []string, program string, args ...string) (*exec.Cmd, error) {
	base, err := environment()
	if err != nil {
		return nil, err
	}
	path, err := exec.LookPath(program)
	if err != nil {
		return nil, fmt.Errorf("%s is missing: make test installs it", program)
	}
	command := exec.Command(path, args...)
	command.Env = slices.Concat(base, env)
	return command, nil
}
