package hls_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/bluenviron/gohlslib/v2/pkg/playlist"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/hls"
	"reel/index"
	"reel/internal/reeltest"
	"reel/store"
	"reel/store/local"
	"reel/video"
)

// witness remembers all that one kind of playlist has ever said, as a player would.
type witness struct {
	target   int
	segments map[int]string
	uris     map[string]int
	parts    map[string]string
}

func newWitness() *witness {
	return &witness{segments: map[int]string{}, uris: map[string]int{}, parts: map[string]string{}}
}

func same[K comparable, V any](t require.TestingT, seen map[K]V, key K, value V, text []byte) {
	if earlier, found := seen[key]; found {
		require.Equal(t, earlier, value, "%v in\n%s", key, text)
	}
	seen[key] = value
}

func (w *witness) read(t require.TestingT, text []byte) *playlist.Media {
	var list playlist.Media
	require.NoError(t, list.Unmarshal(text), "%s", text)
	if w.target == 0 {
		w.target = list.TargetDuration
	}
	require.Equal(t, w.target, list.TargetDuration)
	discontinuities := 0
	if list.DiscontinuitySequence != nil {
		discontinuities = *list.DiscontinuitySequence
	}
	for i, s := range list.Segments {
		if s.Discontinuity {
			discontinuities++
		}
		sequence := list.MediaSequence + i
		require.LessOrEqual(t, int(s.Duration.Round(time.Second).Seconds()), list.TargetDuration)
		same(t, w.segments, sequence, fmt.Sprint(s.URI, s.Duration, s.DateTime, discontinuities), text)
		same(t, w.uris, s.URI, sequence, text)
		w.readParts(t, sequence, s.Parts, true, text)
	}
	w.readParts(t, list.MediaSequence+len(list.Segments), list.Parts, false, text)
	return &list
}

func (w *witness) readParts(t require.TestingT, sequence int, parts []*playlist.MediaPart, whole bool, text []byte) {
	for n, part := range parts {
		require.Equal(t, fmt.Sprintf("part/%d-%d.mp4", sequence, n), part.URI)
		if require.LessOrEqual(t, part.Duration, hls.PartTarget); !whole || n < len(parts)-1 {
			require.InDelta(t, hls.PartTarget, part.Duration, float64(time.Millisecond))
		}
		same(t, w.parts, part.URI, fmt.Sprint(part.Duration, part.Independent), text)
	}
}

// life is a recording that a random sequence of events befalls.
type life struct {
	ctx           context.Context
	st            *reeltest.Crashing
	name          store.Name
	writer        *video.Writer
	reader        *video.Reader
	now           index.Time
	history, live *witness
	partBytes     map[string][2]int64
}

func (l *life) record(t *rapid.T) {
	if l.writer == nil {
		l.st.Dead = false
		var err error
		l.writer, err = video.OpenWriter(l.ctx, l.st, l.name, video.WriterOptions{Indexing: &video.CameraIndexing})
		require.NoError(t, err)
	}
	footage := reeltest.Footage{
		Epoch: l.now, Width: 16, Height: 16, FPS: rapid.SampledFrom([]int{1, 2, 5, 25}).Draw(t, "fps"),
		GOP: rapid.SampledFrom([]int{1, 7, 50, 500}).Draw(t, "gop"),
	}
	footage.BFrames = footage.FPS > 2 && rapid.Bool().Draw(t, "B-frames")
	frames := rapid.IntRange(1, 9*footage.FPS).Draw(t, "frames")
	require.NoError(t, footage.Write(l.ctx, l.writer, 0, frames))
	l.now = footage.Time(frames)
}

func (l *life) pause(t *rapid.T) {
	l.now = l.now.Add(rapid.SampledFrom([]time.Duration{0, time.Second, 6 * time.Second, time.Hour}).Draw(t, "gap"))
}

func (l *life) disconnect(t *rapid.T) {
	if l.writer != nil {
		require.NoError(t, l.writer.EndRun(l.ctx))
	}
	l.pause(t)
}

func (l *life) stop(t *rapid.T) {
	if l.writer != nil {
		l.st.Dead = rapid.Bool().Draw(t, "crash")
		require.NoError(t, l.writer.Close(l.ctx))
		l.writer = nil
	}
	l.pause(t)
}

func (l *life) restartServer(t *rapid.T) {
	if l.reader != nil {
		require.NoError(t, l.reader.Close())
	}
	var err error
	l.reader, err = video.OpenReader(l.ctx, l.st, l.name)
	require.NoError(t, err)
}

func (l *life) expire(t *rapid.T) {
	view, err := l.reader.View(l.ctx)
	require.NoError(t, err)
	key, err := view.KeyFrom(l.ctx, rapid.Int64Range(view.First.Number, view.Last.Number).Draw(t, "keep"))
	if err == nil && key.Number < view.Last.Number {
		require.NoError(t, view.Truncate(l.ctx, key))
	}
}

func (l *life) check(t *rapid.T) {
	view, err := l.reader.View(l.ctx)
	require.NoError(t, err)
	text, err := hls.Playlist(l.ctx, l.reader, hls.Request{})
	require.NoError(t, err)
	l.history.read(t, text)

	middle := view.First.Time.Add(view.Last.Time.Sub(view.First.Time) / 2)
	soon, cancel := context.WithTimeout(l.ctx, 5*time.Millisecond) // it may wait for a segment in progress
	defer cancel()
	if text, err = hls.Playlist(soon, l.reader, hls.Request{Begin: middle}); err == nil {
		l.history.read(t, text)
	} else {
		require.True(t, errors.Is(err, video.ErrNoVideo) || errors.Is(err, context.DeadlineExceeded), err)
	}

	live, stop := follow(l.ctx, l.reader)
	defer stop()
	edge, err := live.Edge(l.ctx)
	require.NoError(t, err)
	text, err = edge.Text("", false)
	require.NoError(t, err)
	require.NotContains(t, string(text), "gap")
	list := l.live.read(t, text)
	for uri := range l.live.parts {
		var at hls.Position
		if _, err := fmt.Sscanf(uri, "part/%d-%d", &at.Sequence, &at.Part); err == nil && strings.Contains(string(text), `DURATION=0.300,URI="`+uri) {
			begin, end, err := edge.Part(at)
			require.NoError(t, err)
			same(t, l.partBytes, uri, [2]int64{begin, end}, text)
		}
	}
	require.Equal(t, fmt.Sprintf("part/%d-%d.mp4", list.MediaSequence+len(list.Segments), len(list.Parts)), list.PreloadHint.URI)
}

func follow(ctx context.Context, reader *video.Reader) (live *hls.Live, stop func()) {
	live, done := hls.NewLive(), make(chan struct{})
	ctx, cancel := context.WithCancel(ctx)
	go func() {
		defer close(done)
		live.End(live.Follow(ctx, reader, time.Hour))
	}()
	return live, func() {
		cancel()
		<-done
	}
}

func withoutSyncing(op local.Op, _ string, do func() error) error {
	if op == local.OpSync || op == local.OpSyncAll {
		return nil
	}
	return do()
}

func TestWhatAPlaylistHasSaidNeverChanges(t *testing.T) {
	t.Parallel()
	// Waiting for the disk would take most of the time, and no power is cut here.
	folder, err := local.Open(t.TempDir(), local.Options{Intercept: withoutSyncing})
	require.NoError(t, err)
	defer folder.Close()
	st, ctx, count := reeltest.Store{Store: folder, Scope: "yard"}, t.Context(), 0
	rapid.Check(t, func(t *rapid.T) {
		count++
		l := &life{
			ctx: ctx, st: &reeltest.Crashing{Store: st}, name: st.Name(fmt.Sprint("camera", count)), now: 1e18,
			history: newWitness(), live: newWitness(), partBytes: map[string][2]int64{},
		}
		l.record(t)
		l.disconnect(t)
		l.restartServer(t)
		defer func() {
			if l.reader.Close(); l.writer != nil {
				l.writer.Close(ctx)
			}
		}()
		t.Repeat(map[string]func(*rapid.T){
			"record": l.record, "record more": l.record, "disconnect": l.disconnect, "stop": l.stop,
			"restart the server": l.restartServer, "expire": l.expire, "": l.check,
		})
	})
}
