// Command fleet times how soon an appliance records 200 cameras that are applied
// from one file, and how soon it records them all again after a restart.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"reel/internal/api"
	"reel/internal/client"
	"reel/internal/reeltest"
	"reel/simulator"
	"reel/store/pravega/pravegatest"
)

const token = "a-token-for-this-benchmark-only"

var (
	cameras     = flag.Int("cameras", 200, "how many cameras")
	rounds      = flag.Int("rounds", 3, "how many times to measure each store")
	withPravega = flag.Bool("pravega", true, "measure a standalone Pravega too")
)

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	simulated, err := simulator.Start(simulator.Config{Listen: "127.0.0.1:0"})
	if err != nil {
		return err
	}
	defer simulated.Close()
	fmt.Printf("%d cameras of 320x180 at 30 frames/s, with a key frame each second. The target is 5 s.\n", *cameras)
	if err := measureStore("folder", simulated.URL(), nil); err != nil || !*withPravega {
		return err
	}
	pravega, err := pravegatest.Start("standalone.sh", nil)
	if err != nil {
		return err
	}
	defer pravega.Stop()
	return measureStore("Pravega", simulated.URL(), pravega.Env)
}

func measureStore(name, cameraURL string, env []string) error {
	for range *rounds {
		folder, err := os.MkdirTemp("", "reel-fleet-")
		if err != nil {
			return err
		}
		scope := pravegatest.Scope()
		r := &round{folder: folder, env: append([]string{"HOME=" + folder, "REEL_TOKEN=" + token, "REEL_SYSTEM_SCOPE=" + scope + "-system"}, env...)}
		fmt.Printf("%-8s", name)
		if err := errors.Join(r.measure(scope, cameraURL), os.RemoveAll(folder)); err != nil {
			return err
		}
	}
	return nil
}

type round struct {
	folder, binary, address string
	env                     []string
	server                  *reeltest.Process
}

func (r *round) measure(scope, cameraURL string) (err error) {
	var manifests strings.Builder
	for i := range *cameras {
		manifests.WriteString(reeltest.CameraManifest(scope, fmt.Sprint("c", i), fmt.Sprintf("%s?camera=%d", cameraURL, i)))
	}
	file := filepath.Join(r.folder, "cameras.yaml")
	var buildErr, addressErr error
	r.binary, buildErr = reeltest.Build()
	r.address, addressErr = reeltest.FreeAddress()
	if err := errors.Join(buildErr, addressErr, os.WriteFile(file, []byte(manifests.String()), 0o600)); err != nil {
		return err
	}
	if err := r.serve(0); err != nil {
		return err
	}
	defer func() { r.server.Kill() }()
	for _, step := range []struct {
		name string
		do   func() error
	}{
		{"apply to all recording", func() error { return errors.Join(r.reel("apply", "-f", file).Run(), r.await(*cameras)) }},
		{"SIGTERM to exit", r.stop},
		{"start to all recording", func() error { return r.serve(*cameras) }},
	} {
		start := time.Now()
		if err := step.do(); err != nil {
			return fmt.Errorf("%s: %w", step.name, err)
		}
		fmt.Printf("  %s %.2f s", step.name, time.Since(start).Seconds())
	}
	usage, err := r.server.Usage()
	fmt.Printf("  resident %d MB\n", usage.ResidentBytes/1e6)
	return errors.Join(err, r.stop())
}

func (r *round) reel(args ...string) *exec.Cmd {
	command := exec.Command(r.binary, args...)
	command.Env = r.env
	return command
}

func (r *round) serve(recording int) (err error) {
	if r.server, err = reeltest.Launch(r.reel("serve", "--listen", r.address)); err != nil {
		return err
	}
	return r.await(recording)
}

func (r *round) stop() error {
	err := r.server.Process.Signal(syscall.SIGTERM)
	for err == nil {
		time.Sleep(10 * time.Millisecond)
		err = r.server.Process.Signal(syscall.Signal(0))
	}
	if r.server.Kill(); !r.server.ProcessState.Success() {
		return fmt.Errorf("the server failed: %s", r.server.Stderr())
	}
	return nil
}

// await returns when the server answers that so many cameras have stored a frame and are healthy.
func (r *round) await(recording int) (err error) {
	remote := client.Client{URL: "http://" + r.address, Token: token}
	for deadline := time.Now().Add(reeltest.Patience); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		var found []api.Resource
		err = remote.Call(context.Background(), http.MethodGet, client.Path("cameras"), nil, &found)
		if err == nil && len(slices.DeleteFunc(found, func(camera api.Resource) bool { return !camera.Status.Healthy() })) == recording {
			return nil
		}
	}
	return errors.Join(errors.New("not all cameras record"), err)
}
