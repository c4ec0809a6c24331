package recorder_test

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/gin-gonic/gin"
	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/catalog"
	"reel/internal/playback"
	"reel/internal/reeltest"
	"reel/recorder/picture"
	"reel/simulator"
	"reel/store"
	"reel/video"
	"reel/video/audit"
	"reel/video/export"
	"reel/video/fmp4"
	"reel/video/synth"
)

func init() { gin.SetMode(gin.TestMode) }

// storedFrame is what a recording holds of one picture.
type storedFrame struct {
	synth.Stamp
	time index.Time
	hash [sha256.Size]byte
}

func withView(t *testing.T, st store.Store, name store.Name) *video.View {
	reader, err := video.OpenReader(t.Context(), st, name)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, reader.Close()) })
	view, err := reader.View(t.Context())
	require.NoError(t, err)
	return view
}

// readBack also holds each frame to the stored form: one picture, rising decode
// times, and at key frames an init segment.
func readBack(t *testing.T, st store.Store, name store.Name) (frames []storedFrame) {
	report, err := audit.Check(t.Context(), st, name, nil)
	require.NoError(t, err)
	require.Empty(t, report.Problems)
	view := withView(t, st, name)
	cursor := view.Reader().Frames(view.Data.Head, view.Data.Tail)
	defer cursor.Close()
	codec, lastDecode := simulator.H264, int64(0)
	for {
		frame, err := cursor.Next(t.Context())
		if errors.Is(err, io.EOF) {
			return frames
		}
		require.NoError(t, err)
		stored, media := fmp4.SplitInit(frame.Payload)
		require.Equal(t, frame.Key(), stored != nil)
		if init, err := fmp4.ParseInit(stored); err == nil && init.Main().Codec == fmp4.H265 {
			codec = simulator.H265
			require.Regexp(t, `^hvc1\.`, init.Main().CodecString)
		}
		samples, err := fmp4.AppendSamples(nil, media, nil)
		require.NoError(t, err)
		sample := samples[0]
		require.Greater(t, sample.DecodeTime, lastDecode)
		require.Equal(t, frame.Time.Ticks(fmp4.VideoTimescale), sample.DecodeTime+int64(sample.CompositionOffset))
		lastDecode = sample.DecodeTime
		var units [][]byte
		for rest := media[sample.Position:][:sample.Size]; len(rest) > 0; rest = rest[4+len(units[len(units)-1]):] {
			units = append(units, rest[4:][:binary.BigEndian.Uint32(rest)])
		}
		stamp, _ := synth.ReadStamp(units) // judgeFrames deals with one that is missing
		frames = append(frames, storedFrame{stamp, frame.Time, codec.HashPicture(units)})
	}
}

// allowance loosens the verdict where a fault rightly costs something.
type allowance struct {
	// missing is how many decodable frames may be absent.
	missing int
	// anyTime is for tests that set the clock.
	anyTime bool
}

// judge stops the recorder, and checks the run against the camera's ledger.
func (r *rig) judge(allow allowance) []storedFrame {
	r.stop()
	stored := readBack(r.t, r.config.Store, r.config.Stream)
	r.judgeFrames(stored, allow)
	r.judgeHealth(stored)
	r.judgePlayback(r.config.Stream, len(stored))
	return stored
}

func (r *rig) judgeFrames(stored []storedFrame, allow allowance) {
	t := r.t
	require.NotEmpty(t, stored)
	var missing []uint32
	rest := stored
	for _, sent := range r.ledger().Frames {
		if len(rest) > 0 && rest[0].Number == 0 && rest[0].hash == sent.Hash && !sent.Whole {
			rest[0].Number = sent.Number // the lost packet held only the stamp
		}
		switch {
		case len(rest) > 0 && rest[0].Number == sent.Number && rest[0].hash == sent.Hash:
			if !allow.anyTime {
				// Generous, as the machine may be busy. The timeline's own tests are exact.
				require.WithinDuration(t, sent.Captured, rest[0].time.UTC(), 1500*time.Millisecond, "frame %d", sent.Number)
			}
			rest = rest[1:]
		case sent.Decodable && (len(rest) > 0 || sent.Sent.Before(r.stopped.Add(-time.Second))):
			missing = append(missing, sent.Number)
		}
	}
	require.Zero(t, len(rest), "stored frames are repeated, altered or out of order")
	require.LessOrEqual(t, len(missing), allow.missing, "missing frames: %v", missing)
}

// judgeHealth holds the counters and the timeline's gaps to what was really stored.
func (r *rig) judgeHealth(stored []storedFrame) {
	t, status := r.t, r.Status()
	require.EqualValues(t, len(stored), status.Frames)
	sent := r.ledger().Frames
	last := slices.IndexFunc(sent, func(f simulator.SentFrame) bool { return f.Number == stored[len(stored)-1].Number })
	var lost int64
	for _, count := range status.Lost {
		lost += count
	}
	// A picture of which nothing arrived is counted by its time, which B-frames blur.
	unstored := last + 1 - len(stored)
	require.InDelta(t, unstored, lost, float64(4+unstored/5+len(sent)-last), "lost: %v", status.Lost)
	if unstored == int(status.Lost[picture.BeforeKeyFrame]) && lost > int64(unstored+len(sent)-last) {
		require.Fail(t, "frames are said to be lost that are not", "%v", status.Lost)
	}

	gaps, err := withView(t, r.config.Store, r.config.Stream).Gaps(t.Context(), video.Interval{End: index.MaxTime})
	require.NoError(t, err)
	for i := 1; i < len(stored); i++ {
		before, after := stored[i-1], stored[i]
		inGap := slices.ContainsFunc(gaps, func(gap video.Interval) bool { return gap.Begin > before.time && gap.End == after.time })
		if skipped := int(after.Number) - int(before.Number); after.time.Sub(before.time) > 2500*time.Millisecond && skipped > 4 {
			require.True(t, inGap, "no gap is shown between frames %d and %d", before.Number, after.Number)
		}
	}
}

type openGuard struct{}

func (openGuard) MayList(*gin.Context, string) bool                     { return true }
func (openGuard) Watch(*gin.Context, store.Name) (playback.Pass, error) { return playback.Pass{}, nil }

// judgePlayback decodes the export, the history and the live window with ffmpeg.
func (r *rig) judgePlayback(name store.Name, pictures int) {
	t, st := r.t, r.config.Store
	exported := reeltest.Pictures(t, exportAll(t, st, name))
	require.Len(t, exported, pictures)

	require.NoError(t, video.Seal(t.Context(), st, name)) // so that the playlists end
	readers, router := catalog.NewReaders(st), gin.New()
	defer readers.Close()
	(&playback.Service{Readers: readers, Guard: openGuard{}}).Register(router)
	server := httptest.NewServer(router)
	defer server.Close()
	base := server.URL + "/scopes/" + name.Scope + "/streams/" + name.Stream
	isCard := func(hash string) bool { return slices.Contains(exported, hash) }
	history := reeltest.Pictures(t, base+"/m3u8")
	require.Equal(t, exported, slices.DeleteFunc(history, func(hash string) bool { return !isCard(hash) }), "all else is blue")
	live := reeltest.Pictures(t, base+"/live.m3u8")
	require.NotEmpty(t, live)
	require.Equal(t, exported[len(exported)-len(live):], live)
}

func exportAll(t *testing.T, st store.Store, name store.Name) string {
	view := withView(t, st, name)
	all, err := export.FindRange(t.Context(), view, 0, 0)
	require.NoError(t, err)
	file, err := export.Plan(t.Context(), view, all, nil)
	require.NoError(t, err)
	content, err := io.ReadAll(file.Open(t.Context()))
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "export.mp4")
	require.NoError(t, os.WriteFile(path, content, 0o600))
	return path
}
