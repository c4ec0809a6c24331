package fleet_test

import (
	"log/slog"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/internal/cluster"
	"reel/internal/fleet"
	"reel/internal/manifest"
	"reel/internal/pipeline"
	"reel/internal/reeltest"
	"reel/internal/vault"
)

func TestAnOutageStopsAPipelineButRerunsNoneThatHasCompleted(t *testing.T) {
	folder, logger := t.TempDir(), slog.New(slog.DiscardHandler)
	key, err := vault.LoadKey(filepath.Join(folder, "key"))
	require.NoError(t, err)
	node := cluster.New(cluster.Config{Name: "a", Place: vault.Place{Key: key, Folder: folder, Logger: logger}})
	f, all := fleet.New(fleet.Config{Node: node, Logger: logger}), manifest.Set{}
	t.Cleanup(func() { require.NoError(t, f.Close()) })
	add := func(name, command string) manifest.ID {
		r := &manifest.Resource{Kind: manifest.KindPipeline, Metadata: manifest.Metadata{Namespace: "yard", Name: name}, Spec: &manifest.Spec{
			State: manifest.Running, RestartPolicy: manifest.OnFailure, Env: []manifest.Variable{{Name: manifest.Entrypoint, Value: command}},
		}}
		all[r.ID()] = r
		return r.ID()
	}
	brief, long := add("brief", "true"), add("long", "sleep 600")
	order := func(duty cluster.Duty) {
		f.Follow(cluster.Orders{Duties: map[manifest.ID]cluster.Duty{brief: duty, long: duty}})
	}
	f.SetResources(all)
	order(cluster.Run)
	reeltest.Eventually(t, "one to complete", func() bool { return f.Status(brief).State == string(pipeline.Completed) })
	completed := f.Status(brief)

	order(cluster.Doubt)
	reeltest.Eventually(t, "the other to stop", func() bool { return f.Idle(long) })
	order(cluster.Run)
	assert.Equal(t, completed, f.Status(brief))
	assert.False(t, f.Idle(long))
}
