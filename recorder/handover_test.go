package recorder_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	"reel/recorder"
	"reel/simulator"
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
