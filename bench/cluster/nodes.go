package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"reel/internal/api"
	"reel/internal/client"
	"reel/internal/reeltest"
	"reel/simulator"
	"reel/store"
)

const token = "a-token-for-this-benchmark-only"

type bench struct {
	binary, folder, scope string
	env                   []string
	simulated             *simulator.Server
	store                 store.Store
	// nodes are those that should be working, and started all that ever were.
	nodes   map[string]*node
	started []*node
	// judged counts each camera's frames that have been judged.
	judged []int
	misses []error
}

type node struct {
	client.Client
	process *reeltest.Process
}

func (n *node) signal(signal syscall.Signal) error { return n.process.Process.Signal(signal) }

func (n *node) get(path string, into any) error {
	return n.Call(context.Background(), http.MethodGet, client.Path(path), nil, into)
}

func await(what string, done func() bool) error {
	for deadline := time.Now().Add(reeltest.Patience); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			return errors.New("waited in vain for " + what)
		}
	}
	return nil
}

func (b *bench) reel(args ...string) *exec.Cmd {
	command := exec.Command(b.binary, args...)
	command.Env = b.env
	return command
}

func (b *bench) start(name string) error {
	address, err := reeltest.FreeAddress()
	if err != nil {
		return err
	}
	n := &node{Client: client.Client{URL: "http://" + address, Token: token}}
	n.process, err = reeltest.Launch(b.reel("serve", "--listen", address, "--node-name", name,
		"--state-dir", filepath.Join(b.folder, name), "--key-file", filepath.Join(b.folder, "key")))
	if err != nil {
		return err
	}
	b.nodes[name], b.started = n, append(b.started, n)
	return await("node "+name, func() bool { return n.get("status", nil) == nil })
}

func (b *bench) stop(name string) error {
	n := b.nodes[name]
	delete(b.nodes, name)
	err := errors.Join(n.signal(syscall.SIGTERM), await("node "+name+" to end", func() bool { return n.signal(0) != nil }))
	if n.process.Kill(); err == nil && !n.process.ProcessState.Success() {
		err = fmt.Errorf("node %s ended with %s", name, n.process.ProcessState)
	}
	return err
}

// fail returns when the other nodes record every camera.
func (b *bench) fail(name string, signal syscall.Signal) error {
	n := b.nodes[name]
	delete(b.nodes, name)
	return errors.Join(n.signal(signal), b.awaitSpread())
}

func (b *bench) killAll() {
	for _, n := range b.started {
		n.process.Kill()
	}
}

func (b *bench) logs() (err error) {
	for name, n := range b.nodes {
		text := n.process.Stderr()
		err = errors.Join(err, fmt.Errorf("node %s printed:\n%s", name, text[max(0, len(text)-2000):]))
	}
	return err
}

func (b *bench) leader() (string, error) {
	var status api.Status
	for _, n := range b.nodes {
		if err := n.get("status", &status); err != nil {
			return "", err
		}
		for _, member := range status.Nodes {
			if member.Leader {
				return member.Name, nil
			}
		}
	}
	return "", errors.New("no node leads")
}

// awaitSpread waits until each node says that it is itself recording its share.
func (b *bench) awaitSpread() error {
	return await("an even spread", func() bool {
		recorded, counts := map[string]bool{}, map[string]int{}
		for name, n := range b.nodes {
			var found []api.Resource
			if counts[name] = 0; n.get("cameras", &found) != nil {
				return false
			}
			for _, camera := range found {
				if camera.Status.Node == name && camera.Status.Healthy() {
					recorded[camera.Metadata.Name] = true
					counts[name]++
				}
			}
		}
		shares := slices.Sorted(maps.Values(counts))
		return len(recorded) == *cameras && shares[len(shares)-1]-shares[0] <= 1
	})
}
