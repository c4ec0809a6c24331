package recorder_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	"reel/recorder"
	"reel/simulator"
	"reel/store"
)

// handOver lets two recorders overlap by 2 s, and returns the second once it has stored some frames and stopped.
func handOver(t *testing.T, camera simulator.Config, skew time.Duration) (next *rig, numbers []uint32) {
	camera.FPS, camera.KeyFrameIntervalMax = 15, 5
	next = newRig(t, camera, "")
	former, ended := recorder.New(next.config), make(chan error, 1)
	go func() { ended <- former.Run(context.WithoutCancel(t.Context())) }()
	defer former.Yield()
	reeltest.Eventually(t, "frames", func() bool { return former.Status().Frames > 0 })

	turn := make(chan struct{})
	next.config.Turn, next.config.Clock = turn, func() index.Time { return index.Now().Add(skew) }
	next.start()
	reeltest.Eventually(t, "a key frame", next.HoldsKeyFrame)
	goal := former.Status().Frames + 30
	reeltest.Eventually(t, "an overlap", func() bool { return former.Status().Frames >= goal })
	former.Yield()
	require.NoError(t, <-ended)
	close(turn)
	next.awaitFrames(10)
	next.stop()

	numbers, err := reeltest.StoredNumbers(t.Context(), next.config.Store, next.config.Stream)
	require.NoError(t, err)
	return next, numbers
}

func TestAHandOverLosesAndRepeatsNoFrameWhateverTheClocks(t *testing.T) {
	t.Parallel()
	for _, skew := range []time.Duration{0, -5 * time.Second, 5 * time.Minute} {
		t.Run(skew.String(), func(t *testing.T) {
			t.Parallel()
			_, numbers := handOver(t, simulator.Config{}, skew)
			for i, number := range numbers {
				require.Equal(t, numbers[0]+uint32(i), number)
			}
		})
	}
}

func TestAHandOverOfACameraThatEncodesForEachClientGoesByTime(t *testing.T) {
	t.Parallel()
	next, _ := handOver(t, simulator.Config{SharePipeline: new(false)}, 0)
	require.Empty(t, next.Status().Warnings, "an overlap that was stored would put the recording ahead of the clock")
}

// fence is a store that can turn its writers away, as Pravega does those of a node that was frozen.
type fence struct {
	store.Store
	closed atomic.Bool
}

type fencedWriter struct {
	store.Writer
	by *fence
}

func (f *fence) OpenWriter(ctx context.Context, name store.Name) (store.Writer, error) {
	if f.closed.Load() {
		return nil, store.ErrOwned
	}
	writer, err := f.Store.OpenWriter(ctx, name)
	return fencedWriter{writer, f}, err
}

func (w fencedWriter) Append(ctx context.Context, parts ...[]byte) error {
	if w.by.closed.Load() {
		return store.ErrOwned
	}
	return w.Writer.Append(ctx, parts...)
}

func TestARecorderThatGetsItsCameraBackRepeatsNothing(t *testing.T) {
	t.Parallel()
	own := newRig(t, simulator.Config{FPS: 15, KeyFrameIntervalMax: 5}, "")
	standIn, ended := recorder.New(own.config), make(chan error, 1)
	fenced, turn := &fence{Store: own.config.Store}, make(chan struct{})
	close(turn)
	own.config.Store, own.config.Turn = fenced, turn
	own.start()
	own.awaitFrames(10)

	fenced.closed.Store(true)
	go func() { ended <- standIn.Run(context.WithoutCancel(t.Context())) }()
	defer standIn.Yield()
	reeltest.Eventually(t, "the stand-in", func() bool { return standIn.Status().Frames >= 30 })
	standIn.Yield()
	require.NoError(t, <-ended)
	before := own.Status().Frames
	fenced.closed.Store(false)
	reeltest.Eventually(t, "its return", func() bool { return own.Status().Frames >= before+10 })
	own.stop()

	numbers, err := reeltest.StoredNumbers(t.Context(), fenced, own.config.Stream)
	require.NoError(t, err)
	require.IsIncreasing(t, numbers)
}
