package pravegatest

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// Cluster is a persistent Pravega of four processes.
type Cluster struct{ *Server }

// StartCluster passes args to cluster.sh, and stops the cluster when the test ends.
func StartCluster(t testing.TB, args ...string) *Cluster {
	t.Helper()
	server, err := Start("cluster.sh", args, quickStart)
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	return &Cluster{server}
}

// KillSegmentStore ends the segment store with SIGKILL, and keeps it down.
func (c *Cluster) KillSegmentStore(t testing.TB) {
	t.Helper()
	require.NoError(t, os.WriteFile(c.path("store.hold"), nil, 0o600))
	text, err := os.ReadFile(c.path("store.pid"))
	require.NoError(t, err)
	pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
	require.NoError(t, err)
	require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
	require.NoError(t, c.await(func() error {
		if syscall.Kill(pid, 0) == nil {
			return os.ErrExist
		}
		return nil
	}))
}

// RestartSegmentStore undoes KillSegmentStore, and waits until the cluster works.
func (c *Cluster) RestartSegmentStore(t testing.TB) {
	t.Helper()
	require.NoError(t, os.Remove(c.path("store.hold")))
	require.NoError(t, c.await(c.probe))
}
