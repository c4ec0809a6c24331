//go:build gstreamer

package detect_test

import (
	"errors"
	"image"
	"io"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/deepstream/detect"
	"reel/deepstream/detecttest"
	"reel/deepstream/event"
	"reel/index"
	"reel/internal/reeltest"
	"reel/store"
	"reel/video"
)

// copyFrames copies a recording, and shows each frame to a function first.
func copyFrames(t *testing.T, st store.Store, from, to store.Name, before func(*video.Frame)) {
	reader, err := video.OpenReader(t.Context(), st, from)
	require.NoError(t, err)
	defer reader.Close()
	info, err := reader.Info(t.Context())
	require.NoError(t, err)
	frames := reader.Frames(0, info.Tail)
	defer frames.Close()
	writer, err := video.OpenWriter(t.Context(), st, to, video.WriterOptions{})
	require.NoError(t, err)
	for {
		frame, err := frames.Next(t.Context())
		if errors.Is(err, io.EOF) {
			require.NoError(t, writer.Close(t.Context()))
			return
		}
		require.NoError(t, err)
		before(&frame)
		require.NoError(t, writer.Write(t.Context(), video.Buffer{Time: frame.Time, Duration: 100 * time.Millisecond, Key: frame.Key(), Payload: frame.Payload}))
	}
}

func TestAfterKillsTheEventsAreThoseOfAnUndisturbedRun(t *testing.T) {
	t.Parallel()
	clip := yard{seconds: 60, walks: "lt(mod(t,20),13)", encoder: h264}.clip(t)
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		calm, gate := record(t, st, "calm", clip, epoch), st.Name("gate")
		run(t, st, calm.String(), "--end=now")
		expected := detecttest.Events(t, st, calm)
		require.Greater(t, len(expected), 190)
		for i := range expected {
			expected[i].Sensor = gate.String()
		}

		// The video grows while the detectors run, so each is killed with work done but not committed.
		require.NoError(t, video.Create(t.Context(), st, gate))
		start := func() *reeltest.Process {
			return reeltest.Start(t, command(t, st, gate.String(), "--end", "2100-01-01T00:00:00Z"))
		}
		detector, kills := start(), 0
		copyFrames(t, st, calm, gate, func(frame *video.Frame) {
			if frame.Time == second(9.3) || frame.Time == second(31.7) {
				reeltest.Eventually(t, "new events", func() bool {
					events := detecttest.Events(t, st, gate)
					return len(events) > 0 && events[len(events)-1].Time >= frame.Time.Add(-2*time.Second)
				})
			} else if frame.Time == second(12.1) || frame.Time == second(43.3) {
				detector.Kill()
				detector, kills = start(), kills+1
			}
		})
		require.Equal(t, 2, kills)
		require.NoError(t, video.Seal(t.Context(), st, gate))
		require.Zero(t, detector.AwaitExit(t), detector.Stderr())
		assert.Equal(t, expected, detecttest.Events(t, st, gate))

		reeltest.Output(t, reeltest.Reel(t, st.Env, "truncate", gate.String(), "--before", second(40).String()))
		assert.Equal(t, second(40), detecttest.Events(t, st, gate)[0].Time)
		reeltest.Output(t, reeltest.Reel(t, st.Env, "rm", gate.String()))
		assert.Empty(t, detecttest.Events(t, st, gate))
	})
}

func TestALiveCameraStartsAtThePresentAndLaterGoesOnWhereItStopped(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	source, gate := record(t, st, "source", yard{seconds: 20, walks: "1", encoder: h264 + " -bf 0"}.clip(t), epoch), st.Name("gate")
	var detector *reeltest.Process
	start := func() {
		// At this rate the model keeps up on however busy a machine, so no picture is left out.
		detector = reeltest.Start(t, command(t, st, gate.String(), "--fps=0.5"))
		detector.Await(t, "detecting")
	}
	seen := func() []float64 {
		return times(only(detecttest.Events(t, st, gate), "person", event.Entry, event.Moving))
	}
	copyFrames(t, st, source, gate, func(frame *video.Frame) {
		switch frame.Time {
		case second(5):
			start()
			detector.Kill()
		case second(19):
			start()
			reeltest.Eventually(t, "the detector to catch up", func() bool { return len(seen()) >= 8 })
			detector.Stop(t)
		}
	})
	assert.ElementsMatch(t, []float64{4, 6, 8, 10, 12, 14, 16, 18}, seen())
}

// slowModel sees a person step to the right in each picture, and takes its time.
type slowModel struct{ left float64 }

func (m *slowModel) Detect(*image.RGBA, float64) ([]event.Detection, error) {
	time.Sleep(400 * time.Millisecond)
	m.left += 5
	box := event.Box{Left: m.left, Right: m.left + 20, Bottom: 50}
	return []event.Detection{{Class: "person", Confidence: 1, Box: box, Frame: event.Size{Width: 320, Height: 180}}}, nil
}

func TestASlowModelSeesFewerLivePicturesButAllOfHistory(t *testing.T) {
	t.Parallel()
	st := reeltest.Folder(t)
	clip := yard{seconds: 2, walks: "1", encoder: h264}.clip(t)
	analysed := func(stream string, start index.Time) int64 {
		name := record(t, st, stream, clip, start)
		require.NoError(t, video.Seal(t.Context(), st, name))
		detector := detect.New(detect.Config{
			Store: st, Cameras: []detect.Camera{{Recording: name}}, Model: &slowModel{}, Interval: time.Second / 3,
			Threshold: 0.5, Logger: slog.New(slog.DiscardHandler),
		})
		require.NoError(t, detector.Run(t.Context()))
		return detector.Work().Analysed
	}
	assert.GreaterOrEqual(t, analysed("history", epoch), int64(6))
	assert.LessOrEqual(t, analysed("live", index.Now().Add(time.Hour)), int64(4))
}
