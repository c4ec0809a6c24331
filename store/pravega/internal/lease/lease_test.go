package lease

import (
	"context"
	"io/fs"
	"log/slog"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"reel/store"
	"reel/store/pravega/internal/controller"
	"reel/store/pravega/internal/segment"
)

func TestRefusedAccountLeavesNothingRetrying(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var attempts atomic.Int64
		refuse := func(context.Context) (string, error) {
			attempts.Add(1)
			return "", fs.ErrPermission
		}
		cluster, err := segment.NewCluster(controller.Config{Address: "127.0.0.1:1", Authorization: refuse}, slog.New(slog.DiscardHandler))
		require.NoError(t, err)
		defer cluster.Close()
		_, err = NewRegistry(cluster).Acquire(t.Context(), cluster.Segment(store.Name{Scope: "a", Stream: "b"}, 0))
		require.ErrorIs(t, err, fs.ErrPermission)
		synctest.Wait()
		before := attempts.Load()
		time.Sleep(time.Minute)
		require.Equal(t, before, attempts.Load())
	})
}
