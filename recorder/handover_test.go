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

func TestAHandOverLosesAndRepeatsNoFrameWhateverTheClocks(t *testing.T) {
	t.Parallel()
	for _, skew := range []time.Duration{0, -5 * time.Second, 5 * time.Minute} {
		t.Run(skew.String(), func(t *testing.T) {
			t.Parallel()
			next := newRig(t, simulator.Config{FPS: 10, KeyFrameIntervalMax: 5}, "")
			former, ended := recorder.New(next.config), make(chan error, 1)
			go func() { ended <- former.Run(context.WithoutCancel(t.Context())) }()
			defer former.Yield()
			reeltest.Eventually(t, "frames", func() bool { return former.Status().Frames > 0 })

			turn := make(chan struct{})
			next.config.Turn, next.config.Clock = turn, func() index.Time { return index.Now().Add(skew) }
			next.start()
			reeltest.Eventually(t, "a key frame", next.HoldsKeyFrame)
			goal := former.Status().Frames + 12
			reeltest.Eventually(t, "an overlap", func() bool { return former.Status().Frames >= goal })
			former.Yield()
			require.NoError(t, <-ended)
			close(turn)
			next.awaitFrames(10)
			next.stop()

			numbers, err := reeltest.StoredNumbers(t.Context(), next.config.Store, next.config.Stream)
			require.NoError(t, err)
			for i, number := range numbers {
				require.Equal(t, numbers[0]+uint32(i), number)
			}
		})
	}
}
