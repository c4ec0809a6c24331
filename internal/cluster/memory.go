package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"reel/internal/manifest"
	"reel/internal/vault"
	"reel/internal/wait"
)

// memory is what a node keeps in its state folder. It works without, only more slowly after a crash.
type memory struct {
	id string
	// lock is the file that holds id. Having it proves that the last process with that identity
	// is dead, so this one carries on its work at once, and waits for nobody to find it silent.
	lock          *os.File
	elsewherePath string
}

func openMemory(config Config) *memory {
	path := filepath.Join(config.Place.Folder, "node-"+url.PathEscape(config.Name))
	m := &memory{id: rand.Text(), elsewherePath: path + "-elsewhere.json"}
	id, err := vault.ReadOrCreate(path, m.id)
	if err != nil || id == "" {
		return m
	}
	file, err := os.Open(path)
	if err != nil {
		return m
	}
	if unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		file.Close()
		return m
	}
	m.id, m.lock = id, file
	return m
}

// retire has the next process start with a new identity.
func (m *memory) retire() {
	if m.lock != nil {
		_ = os.Remove(m.lock.Name()) // otherwise that process finds that this one has left
	}
}

func (m *memory) close() {
	if m.lock != nil {
		m.lock.Close()
	}
}

// recall has the cameras that a start without the store leaves to other nodes.
func (m *memory) recall() map[manifest.ID]bool {
	var ids []manifest.ID
	text, _ := os.ReadFile(m.elsewherePath)
	_ = json.Unmarshal(text, &ids) // without it, the node buffers them all
	elsewhere := map[manifest.ID]bool{}
	for _, id := range ids {
		elsewhere[id] = true
	}
	return elsewhere
}

// keepMemory is apart from the rounds, so that a slow disk delays no beat.
func (n *Node) keepMemory(ctx context.Context) {
	saved := n.memory.recall()
	for running := true; running; {
		running = wait.For(ctx, 2*time.Second)
		var elsewhere map[manifest.ID]bool
		if n.locked(func() { elsewhere = n.elsewhere }); maps.Equal(elsewhere, saved) {
			continue
		}
		text, _ := json.Marshal(slices.Collect(maps.Keys(elsewhere))) // cannot fail
		if renameio.WriteFile(n.memory.elsewherePath, text, 0o600) == nil {
			saved = elsewhere
		}
	}
}
