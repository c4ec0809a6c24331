package checkpoint

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/index"
	"reel/store"
	"reel/video"
)

// writeSeconds records a key frame for each second from first on, and returns their times.
func writeSeconds(t *rapid.T, st store.Store, name store.Name, first, count int) (times []index.Time) {
	writer, err := video.OpenWriter(ctx, st, name, video.WriterOptions{})
	require.NoError(t, err)
	for second := range count {
		at := index.Time(1e18).Add(time.Duration(first+second) * time.Second)
		require.NoError(t, writer.Write(ctx, video.Buffer{Time: at, Key: true, Payload: []byte{1}}))
		times = append(times, at)
	}
	require.NoError(t, writer.Close(ctx))
	return times
}

func TestASourceThatIsRecordedAnewIsCopiedWhole(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		st := openStore(t)
		var want, got []index.Time
		for _, first := range []int{0, 100} {
			want = append(want, writeSeconds(t, st, original, first, rapid.IntRange(1, 20).Draw(t, "seconds"))...)
			copyOnce(t, st, rapid.IntRange(0, 25).Draw(t, "appends"))
			require.True(t, copyOnce(t, st, 1000))
			require.NoError(t, video.Delete(ctx, st, original))
		}
		for _, frame := range readFrames(t, st, copied) {
			got = append(got, frame.Time)
		}
		require.Equal(t, want, got)
	})
}

func TestLaterVideoInTheOutputIsAnErrorAtEveryStart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		st := openStore(t)
		writeSeconds(t, st, copied, rapid.IntRange(1, 100).Draw(t, "ahead"), 3)
		table, err := st.OpenTable(ctx, states)
		require.NoError(t, err)
		for range 2 {
			writer, err := video.OpenWriter(ctx, st, copied, video.WriterOptions{})
			require.NoError(t, err)
			output := NewOutput(st, copied, writer)
			checkpointer := New(table, Pipeline{Source: original.String(), Outputs: []*Output{output}})
			_, err = checkpointer.Resume(ctx, false)
			require.NoError(t, err)
			encoded := Buffer{Buffer: video.Buffer{Time: 1e18, Key: true, Payload: []byte{2}}}
			require.NoError(t, checkpointer.Begin(ctx, &encoded))
			require.ErrorIs(t, output.Write(ctx, &encoded), video.ErrTimeOrder)
			output.Close()
			require.NoError(t, writer.Close(ctx))
		}
	})
}
