package main

import (
	"fmt"
	"io"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"reel/internal/reeltest"
)

// export moves a minute and an hour of video out and in again.
func export(t *testing.T) {
	st, footage := reeltest.Folder(t), reeltest.Footage{Epoch: 1e18, FrameBytes: frameBytes}
	require.NoError(t, footage.Record(t.Context(), st, st.Name("hour"), [2]int{0, 3600 * 30}))
	fmt.Println("\n| Length | HTTP export, MB/s | Server's resident MB: before, at most | `reel export`, MB/s | `reel import` | `reel check` |\n|---|--:|--:|--:|--:|--:|")
	for _, length := range []time.Duration{time.Minute, time.Hour} {
		a, end := reeltest.Serve(t, st), footage.Epoch.Add(length).String()
		before, began := resident(t, a), time.Now()
		size, most := download(t, a, fmt.Sprintf("%s/scopes/%s/streams/hour/export.mp4?end=%s", a.URL, st.Scope, end))
		fmt.Printf("| %s | %.0f | %d, %d |", length, float64(size)/1e6/time.Since(began).Seconds(), before/1e6, most/1e6)
		a.Stop(t)
		file, copied := filepath.Join(t.TempDir(), "clip.mp4"), st.Name(length.String()).String()
		for _, args := range [][]string{{"export", st.Name("hour").String(), "--end", end, "-o", file}, {"import", file, copied}, {"check", copied}} {
			command := a.Command(t, args...)
			began := time.Now()
			reeltest.Output(t, command)
			fmt.Printf(" %.0f |", float64(size)/1e6/time.Since(began).Seconds())
		}
		fmt.Println()
	}
}

func resident(t *testing.T, a *reeltest.Appliance) int {
	used, err := a.Usage()
	require.NoError(t, err)
	return used.ResidentBytes
}

func download(t *testing.T, a *reeltest.Appliance, url string) (size int64, mostResident int) {
	var group errgroup.Group
	done := make(chan struct{})
	group.Go(func() (err error) {
		defer close(done)
		size, err = reeltest.NewDownloader(a.Token).Copy(io.Discard, url)
		return err
	})
	for finished := false; !finished; mostResident = max(mostResident, resident(t, a)) {
		select {
		case <-done:
			finished = true
		case <-time.After(20 * time.Millisecond):
		}
	}
	require.NoError(t, group.Wait())
	return size, mostResident
}
