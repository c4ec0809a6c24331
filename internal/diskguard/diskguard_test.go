package diskguard_test

import (
	"context"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/diskguard"
	"reel/internal/reeltest"
	"reel/store"
	"reel/video"
)

// smallDisk has a capacity of its own, which the recordings' sizes count against.
type smallDisk struct {
	reeltest.Store
	t        *testing.T
	capacity atomic.Int64
}

var streams = []string{"kept", "old", "new"}

func (d *smallDisk) size(stream string) int64 {
	reader, err := d.OpenReader(context.Background(), d.Name(stream))
	require.NoError(d.t, err)
	defer reader.Close()
	info, err := reader.Info(context.Background())
	require.NoError(d.t, err)
	return info.Tail - info.Head
}

func (d *smallDisk) Space() (free, total int64, err error) {
	free = d.capacity.Load()
	for _, stream := range streams {
		free -= d.size(stream)
	}
	return free, d.capacity.Load(), nil
}

// newSmallDisk holds 1 MB in each stream, oldest first, and has 100 kB free.
func newSmallDisk(t *testing.T) *smallDisk {
	d := &smallDisk{Store: reeltest.Folder(t), t: t}
	d.capacity.Store(3_100_000)
	now := index.Now().Add(-time.Hour)
	for _, stream := range streams {
		w, err := video.OpenWriter(t.Context(), d, d.Name(stream), video.WriterOptions{})
		require.NoError(t, err)
		for range 100 {
			now = now.Add(time.Second)
			require.NoError(t, w.Write(t.Context(), video.Buffer{Time: now, Key: true, Payload: make([]byte, 10_000-video.HeaderSize)}))
		}
		require.NoError(t, w.Close(t.Context()))
	}
	return d
}

func TestPausesAtTheFloorAndResumes(t *testing.T) {
	d, changes := newSmallDisk(t), make(chan error, 2)
	guard := diskguard.Start(d, diskguard.Options{Floor: 200_000, OnChange: func(err error) { changes <- err }, Logger: slog.New(slog.DiscardHandler)})
	defer guard.Close()
	require.ErrorIs(t, guard.Room(), diskguard.ErrFull)
	require.ErrorContains(t, <-changes, "--when-full=overwrite")
	d.capacity.Add(200_000)
	require.NoError(t, <-changes)
	require.NoError(t, guard.Room())
	require.EqualValues(t, 1_000_000, d.size("old"), "nothing is deleted unasked")
}

func TestOverwritesTheOldestThatIsNotSpared(t *testing.T) {
	d := newSmallDisk(t)
	guard := diskguard.Start(d, diskguard.Options{
		Floor: 200_000, Overwrite: true, Spare: func(name store.Name) bool { return name.Stream == "kept" }, Logger: slog.New(slog.DiscardHandler),
	})
	defer guard.Close()
	require.NoError(t, guard.Room())
	require.InDelta(t, 750_000, d.size("old"), 100_000)
	require.EqualValues(t, 2_000_000, d.size("kept")+d.size("new"))

	d.capacity.Store(1_100_000)
	reeltest.Eventually(t, "a pause", func() bool { return guard.Room() != nil })
	require.ErrorContains(t, guard.Room(), "no more video to overwrite")
	require.EqualValues(t, 1_000_000, d.size("kept"))
}

// snapshotted never gets space back.
type snapshotted struct{ *smallDisk }

func (snapshotted) Space() (free, total int64, err error) { return 100_000, 3_100_000, nil }

func TestStopsOverwritingIfNoSpaceComesBack(t *testing.T) {
	d := newSmallDisk(t)
	guard := diskguard.Start(snapshotted{d}, diskguard.Options{Floor: 200_000, Overwrite: true, Logger: slog.New(slog.DiscardHandler)})
	defer guard.Close()
	require.ErrorContains(t, guard.Room(), "gave no space back")
	left := d.size("kept")
	time.Sleep(time.Second)
	require.Equal(t, left, d.size("kept"))
}
