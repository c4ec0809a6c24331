package reeltest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/video"
	"reel/video/fmp4"
	"reel/video/synth"
)

func TestFabricatedHistoryIsWhatItSays(t *testing.T) {
	st, ctx := Folder(t), t.Context()
	history, err := FabricateHistory(ctx, st, st.Name("month"), HistoryOptions{PlaceLength: 4 * time.Second})
	require.NoError(t, err)
	reader, err := video.OpenReader(ctx, st, st.Name("month"))
	require.NoError(t, err)
	defer reader.Close()
	view, err := reader.View(ctx)
	require.NoError(t, err)
	require.Equal(t, history.Interval, video.Interval{Begin: view.First.Time, End: view.Last.Time})
	require.Greater(t, view.End(), int64(1_200_000))
	gaps, err := view.Gaps(ctx, history.Interval)
	require.NoError(t, err)
	require.Len(t, gaps, 5000)
	require.Equal(t, history.Gaps, gaps)
	for _, place := range history.Places {
		key, err := view.Seek(ctx, place.Begin)
		require.NoError(t, err)
		frame, err := reader.FrameAt(ctx, key.Offset)
		require.NoError(t, err)
		samples, err := fmp4.AppendSamples(nil, frame.Payload, nil)
		require.NoError(t, err)
		stamp, _ := synth.ReadSampleStamp(frame.Payload[samples[0].Position:])
		require.EqualValues(t, history.Footage.Number(place.Begin), stamp.Number)
	}
}
