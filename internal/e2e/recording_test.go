package e2e

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	"reel/simulator"
	"reel/store"
	"reel/store/pravega/pravegatest"
	"reel/video"
	"reel/video/fmp4"
	"reel/video/synth"
)

func startCamera(t *testing.T, config simulator.Config) *simulator.Server {
	config.Listen = "127.0.0.1:0"
	camera, err := simulator.Start(config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, camera.Close()) })
	return camera
}

// stamps has one for each stored frame, which is zero unless the simulator sent it.
func stamps(t *testing.T, st reeltest.Store, stream string) (all []synth.Stamp) {
	reader, err := video.OpenReader(t.Context(), st, st.Name(stream))
	if errors.Is(err, store.ErrNotFound) {
		return nil
	}
	require.NoError(t, err)
	defer reader.Close()
	info, err := reader.Info(t.Context())
	require.NoError(t, err)
	frames := reader.Frames(info.Head, info.Tail)
	defer frames.Close()
	for {
		frame, err := frames.Next(t.Context())
		if errors.Is(err, io.EOF) {
			return all
		}
		require.NoError(t, err)
		samples, err := fmp4.AppendSamples(nil, frame.Payload, nil)
		require.NoError(t, err)
		stamp, _ := synth.ReadSampleStamp(frame.Payload[samples[0].Position:][:samples[0].Size])
		all = append(all, stamp)
	}
}

func awaitFrames(t *testing.T, st reeltest.Store, stream string, count int) {
	reeltest.Eventually(t, fmt.Sprint(count, " frames in ", stream), func() bool {
		time.Sleep(80 * time.Millisecond)
		return len(stamps(t, st, stream)) >= count
	})
}

func expectConsecutive(t *testing.T, run []synth.Stamp) {
	for i, stamp := range run {
		require.Equal(t, run[0].Number+uint32(i), stamp.Number)
	}
}

// finishedPlaylist is the URL of all of gate until now, once the server knows that no more will come.
func finishedPlaylist(t *testing.T, appliance *reeltest.Appliance, st reeltest.Store) string {
	path := "/scopes/" + st.Scope + "/streams/gate/m3u8?end=" + index.Now().Add(time.Second).String()
	reeltest.Eventually(t, "the playlist's end", func() bool {
		return strings.Contains(appliance.Do(t, http.MethodGet, path, "").Body, "#EXT-X-ENDLIST")
	})
	return appliance.URL + path
}

// How little a kill loses is a matter of time, so bench/mediamtx measures that.
func TestKilledRecorderLeavesAllItStoredPlayable(t *testing.T) {
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		camera, name := startCamera(t, simulator.Config{}), st.Name("gate").String()
		appliance := reeltest.Serve(t, st, "--public-read")
		random := rand.New(rand.NewPCG(5, 6))
		var before []synth.Stamp
		for range 3 {
			recorder := reeltest.Start(t, reeltest.Reel(t, st.Env, "record", camera.URL(), name))
			awaitFrames(t, st, "gate", len(before)+1+random.IntN(50))
			recorder.Kill()
			reeltest.Eventually(t, "ownership to lapse", func() bool {
				owned, err := st.Owned(t.Context(), st.Name("gate"))
				return err == nil && !owned
			})
			after := stamps(t, st, "gate")
			require.True(t, slices.Equal(before, after[:len(before)]))
			expectConsecutive(t, after[len(before):])
			before = after

			require.Contains(t, reeltest.Output(t, reeltest.Reel(t, st.Env, "check", name)), ": ok")
			path := filepath.Join(t.TempDir(), "clip.mp4")
			reeltest.Output(t, reeltest.Reel(t, st.Env, "export", name, "-o", path))
			exported := reeltest.Pictures(t, path)
			require.Len(t, exported, len(after))

			played := reeltest.Pictures(t, finishedPlaylist(t, appliance, st))
			require.Equal(t, exported, slices.DeleteFunc(played, func(hash string) bool { return !slices.Contains(exported, hash) }))
		}
	})
}

func TestNoFrameIsLostWhilePravegaIsAway(t *testing.T) {
	t.Parallel()
	const cameras = 20
	cluster := pravegatest.StartCluster(t)
	st, camera := reeltest.Pravega(t, cluster.Server), startCamera(t, simulator.Config{})
	appliance := reeltest.Serve(t, st)
	var manifests string
	for i := range cameras {
		manifests += reeltest.CameraManifest(st.Scope, fmt.Sprint("camera", i), fmt.Sprint(camera.URL(), "?fps=10&key_frame_interval_max=10&camera=", i))
	}
	appliance.Apply(t, manifests)
	awaitAll := func(state string) {
		for i := range cameras {
			appliance.AwaitState(t, st.Scope, "cameras", fmt.Sprint("camera", i), state)
		}
	}
	awaitAll("recording")
	cluster.KillSegmentStore(t)
	killed := time.Now()
	awaitAll("store-error")
	cluster.RestartSegmentStore(t)
	awaitAll("recording")
	stopped := time.Now()
	appliance.Stop(t)

	for i := range cameras {
		stored := stamps(t, st, fmt.Sprint("camera", i))
		expectConsecutive(t, stored)
		require.True(t, stored[0].Captured.Before(killed))
		require.WithinDuration(t, stopped, stored[len(stored)-1].Captured, 5*time.Second)
	}
	reeltest.Output(t, reeltest.Reel(t, st.Env, "check", st.Scope))
}
