// Command soak runs the appliance under cameras that keep failing, with retention
// and viewers. It fails unless memory and descriptors stay flat and every frame is accounted for.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"reel/internal/reeltest"
	"reel/simulator"
	"reel/store/local"
)

var (
	length      = flag.Duration("for", 20*time.Minute, "how long to run")
	cameraCount = flag.Int("cameras", 100, "cameras")
	viewerCount = flag.Int("viewers", 10, "viewers")
	seed        = flag.Uint64("seed", 1, "seed of the faults")
)

const (
	scope          = "soak"
	retentionBytes = 3_000_000
	auditInterval  = 10 * time.Second
)

func main() {
	flag.Parse()
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() error {
	folder, err := os.MkdirTemp("", "reel-soak-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	source, err := simulator.Start(simulator.Config{Listen: "127.0.0.1:0", LedgerFrames: 3000, Seed: *seed})
	if err != nil {
		return err
	}
	defer source.Close()
	cameras := newCameras(source)
	server, client, err := serve(folder, cameras)
	if err != nil {
		return err
	}
	defer server.Kill()
	st, err := local.Open(filepath.Join(folder, "store"), local.Options{})
	if err != nil {
		return err
	}
	defer st.Close()

	ctx, stop := context.WithTimeout(context.Background(), *length)
	defer stop()
	var viewers sync.WaitGroup
	for range *viewerCount {
		viewers.Go(func() { client.view(ctx, cameras) })
	}
	var usage []reeltest.Usage
	for ticks := time.Tick(auditInterval); ctx.Err() == nil; {
		<-ticks
		now, err := server.Usage()
		if err != nil {
			return fmt.Errorf("%w\n%s", err, server.Stderr())
		}
		if usage = append(usage, now); len(usage)%12 == 1 {
			log.Printf("%6s: %d MB, %d descriptors", time.Duration(len(usage))*auditInterval, now.ResidentBytes/1e6, now.Descriptors)
		}
		for _, c := range cameras {
			if err := c.audit(st, source); err != nil {
				return err
			}
		}
	}
	viewers.Wait()
	if err := source.Close(); err != nil {
		return err
	}
	time.Sleep(3 * time.Second) // for what is still in sockets and queues
	log.Printf("The log has %d lines", strings.Count(server.Stderr(), "\n"))
	return errors.Join(judgeUsage(usage), client.judge(), judgeFrames(cameras, st, source, client))
}

func serve(folder string, cameras []*camera) (*reeltest.Process, *client, error) {
	var manifests strings.Builder
	for _, c := range cameras {
		manifests.WriteString(reeltest.CameraManifest(scope, c.name, c.url, "audio: true"))
		fmt.Fprintf(&manifests, "  pravega: {retentionPolicy: {retentionPolicyType: bytes, retentionBytes: %d}}\n", retentionBytes)
	}
	path, token := filepath.Join(folder, "cameras.yaml"), rand.Text()
	binary, err := reeltest.Build()
	if err = errors.Join(err, os.WriteFile(path, []byte(manifests.String()), 0o600)); err != nil {
		return nil, nil, err
	}
	command := exec.Command(binary, "serve", "--listen", "127.0.0.1:0", "-f", path, "--store", filepath.Join(folder, "store"), "--state-dir", filepath.Join(folder, "state"))
	command.Env = []string{"REEL_TOKEN=" + token}
	server, err := reeltest.Launch(command)
	if err != nil {
		return nil, nil, err
	}
	for deadline := time.Now().Add(reeltest.Patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if match := regexp.MustCompile(`serving at (\S+)\n`).FindStringSubmatch(server.Stdout() + server.Stderr()); match != nil {
			return server, &client{base: match[1], token: token}, nil
		}
	}
	server.Kill()
	return nil, nil, errors.New(server.Stderr())
}

// judgeUsage compares the medians of the second and the last quarter; the first is for warming up.
func judgeUsage(usage []reeltest.Usage) (err error) {
	for name, figure := range map[string]func(reeltest.Usage) int{
		"Resident MB": func(u reeltest.Usage) int { return u.ResidentBytes / 1e6 },
		"Descriptors": func(u reeltest.Usage) int { return u.Descriptors },
	} {
		median := func(quarter int) int {
			part := usage[quarter*len(usage)/4 : (quarter+1)*len(usage)/4]
			return figure(slices.SortedFunc(slices.Values(part), func(a, b reeltest.Usage) int { return figure(a) - figure(b) })[len(part)/2])
		}
		early, late := median(1), median(3)
		if log.Printf("%s: %d early, %d late", name, early, late); late > early+early/10 {
			err = errors.Join(err, fmt.Errorf("%s grew by over a tenth", name))
		}
	}
	return err
}
