package hls_test

import (
	"bytes"
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/hls"
	"reel/internal/reeltest"
	"reel/store"
	"reel/video"
)

type liveRig struct {
	*hls.Live
	st      reeltest.Store
	writer  *video.Writer
	reader  *video.Reader
	frames  []video.Buffer
	written int
}

// startLive writes some of a minute's frames, and follows them.
func startLive(t *testing.T, st reeltest.Store, footage reeltest.Footage, frames int) *liveRig {
	footage.Epoch = 1e18
	r := &liveRig{st: st}
	for buffer := range footage.Buffers(0, 60*footage.FPS) {
		buffer.Payload = bytes.Clone(buffer.Payload)
		r.frames = append(r.frames, buffer)
	}
	var err error
	r.writer, err = video.OpenWriter(t.Context(), st, st.Name("gate"), video.WriterOptions{Indexing: &video.CameraIndexing})
	require.NoError(t, err)
	r.writeUpTo(t, frames)
	r.reader, err = video.OpenReader(t.Context(), st, st.Name("gate"))
	require.NoError(t, err)
	var stop func()
	r.Live, stop = follow(t.Context(), r.reader)
	t.Cleanup(func() {
		stop()
		r.reader.Close()
		r.writer.Close(context.Background())
	})
	return r
}

func (r *liveRig) writeUpTo(t *testing.T, end int) {
	for ; r.written < end; r.written++ {
		require.NoError(t, r.writer.Write(t.Context(), r.frames[r.written]))
	}
	require.NoError(t, r.writer.Flush(t.Context()))
}

// await outlasts a loaded machine, on which the recording can seem to have stalled.
func (r *liveRig) await(t *testing.T, text string) (edge *hls.Edge, playlist []byte) {
	reeltest.Eventually(t, text, func() bool {
		var err error
		edge, err = r.Edge(t.Context())
		require.NoError(t, err)
		playlist, err = edge.Text("", false)
		require.NoError(t, err)
		return bytes.Contains(playlist, []byte(text))
	})
	return edge, playlist
}

func TestPartsAddUpToTheirSegment(t *testing.T) {
	t.Parallel()
	for name, footage := range map[string]reeltest.Footage{"30 fps": {FPS: 30}, "B-frames": {FPS: 25, BFrames: true}, "1 fps": {FPS: 1}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
				r, seen := startLive(t, st, footage, 20*footage.FPS+1), newWitness()
				for sequence := int64(10); sequence < 13; sequence++ {
					r.writeUpTo(t, int(sequence+1)*2*footage.FPS+1)
					edge, text := r.await(t, fmt.Sprintf(`TYPE=PART,URI="part/%d-0.mp4"`, sequence+1))
					list := seen.read(t, text)
					last := list.Segments[len(list.Segments)-1]
					require.Len(t, last.Parts, 5)
					require.True(t, last.Parts[0].Independent)
					require.Empty(t, list.Segments[0].Parts, "old parts are not listed")

					var joined []byte
					var begin, end int64
					for n := range last.Parts {
						from, to, err := edge.Part(hls.Position{Sequence: sequence, Part: n})
						require.NoError(t, err)
						if media, err := edge.Media(t.Context(), from, to); from < to {
							require.NoError(t, err)
							joined = append(joined, media...)
						}
					}
					_, err := fmt.Sscanf(last.URI, "media/%d-%d", &begin, &end)
					require.NoError(t, err)
					view, err := r.reader.View(t.Context())
					require.NoError(t, err)
					var whole bytes.Buffer
					require.NoError(t, hls.WriteSegment(t.Context(), &whole, view, begin, end))
					require.True(t, bytes.Equal(whole.Bytes(), joined))
				}
			})
		})
	}
}

func TestBlockingReload(t *testing.T) {
	t.Parallel()
	r, ctx := startLive(t, reeltest.Folder(t), reeltest.Footage{FPS: 30}, 20*30+15), t.Context()
	_, text := r.await(t, "PRELOAD-HINT")
	require.Contains(t, string(text), "#EXT-X-PART:DURATION=0.400,URI=\"part/10-0.mp4\",INDEPENDENT=YES\n#EXT-X-PRELOAD-HINT:TYPE=PART,URI=\"part/10-1.mp4\"\n",
		"the GOP in progress is listed")

	_, err := r.Await(ctx, hls.Position{Sequence: 12})
	require.ErrorIs(t, err, store.ErrInvalid)

	asked := time.Now()
	edge, err := r.Await(ctx, hls.Position{Sequence: 10, Part: 1})
	require.NoError(t, err, "a stalled recording still answers")
	require.Greater(t, time.Since(asked), 100*time.Millisecond)
	_, _, err = edge.Part(hls.Position{Sequence: 10, Part: 1})
	require.ErrorIs(t, err, video.ErrNoVideo)

	r.writeUpTo(t, 22*30+15)
	r.await(t, "part/11-1")
	edge, err = r.Await(ctx, hls.Position{Sequence: 10, Part: 7})
	require.NoError(t, err, "a part past the last means the next segment's first")
	begin, end, err := edge.Part(hls.Position{Sequence: 11})
	require.NoError(t, err)
	one, err := edge.Media(ctx, begin, end)
	require.NoError(t, err)
	other, err := edge.Media(ctx, begin, end)
	require.NoError(t, err)
	require.Same(t, &one[0], &other[0], "viewers share one copy")
}

func TestLiveGoesOnAfterAnOutageAndEndsWhenSealed(t *testing.T) {
	t.Parallel()
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		r, seen := startLive(t, st, reeltest.Footage{FPS: 30}, 20*30+15), newWitness()
		_, text := r.await(t, "part/10-1")
		seen.read(t, text)
		require.NoError(t, r.writer.EndRun(t.Context()))
		_, text = r.await(t, "#EXTINF:0.500")
		seen.read(t, text)

		r.written = 40 * 30
		r.writeUpTo(t, 40*30+15)
		_, text = r.await(t, "part/11-1")
		seen.read(t, text)
		require.Contains(t, string(text), "#EXT-X-DISCONTINUITY\n#EXT-X-MAP:URI=\"init/1.mp4\"\n#EXT-X-PROGRAM-DATE-TIME:")

		require.NoError(t, r.writer.Close(t.Context()))
		require.NoError(t, video.Seal(t.Context(), st, st.Name("gate")))
		_, text = r.await(t, "#EXT-X-ENDLIST")
		list := seen.read(t, text)
		require.Nil(t, list.PreloadHint)
		require.True(t, list.Segments[len(list.Segments)-1].Discontinuity)
	})
}

func TestFollowingEndsWithoutViewers(t *testing.T) {
	t.Parallel()
	r := startLive(t, reeltest.Folder(t), reeltest.Footage{FPS: 5}, 50)
	require.ErrorIs(t, hls.NewLive().Follow(t.Context(), r.reader, time.Millisecond), hls.ErrEnded)
}
