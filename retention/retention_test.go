package retention

import (
	"context"
	"math"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/index"
	"reel/store"
	"reel/store/local"
	"reel/video"
)

// Test recordings have one frame a second and a key frame every ten.
const (
	frameBytes = 1000
	gopBytes   = 10 * frameBytes
	epoch      = index.Time(1_700_000_000 * time.Second)
)

var gate = store.Name{Scope: "yard", Stream: "gate"}

func second(n int) index.Time { return epoch.Add(time.Duration(n) * time.Second) }

func openStore(t *testing.T) store.Store {
	// Durability is the store's own concern, and flushing would make these tests slow.
	root, err := os.MkdirTemp("/dev/shm", "retention")
	require.NoError(t, err)
	st, err := local.Open(root, local.Options{ChunkSize: 64 << 10})
	require.NoError(t, err)
	t.Cleanup(func() {
		assert.NoError(t, st.Close())
		assert.NoError(t, os.RemoveAll(root))
	})
	return st
}

func testFrame(start index.Time, number int) video.Buffer {
	return video.Buffer{
		Time: start.Add(time.Duration(number) * time.Second), Duration: time.Second, Key: number%10 == 0,
		Payload: make([]byte, frameBytes-video.HeaderSize),
	}
}

func record(t require.TestingT, st store.Store, name store.Name, start index.Time, frames int) {
	ctx := context.Background()
	writer, err := video.OpenWriter(ctx, st, name, video.WriterOptions{Indexing: &video.CameraIndexing})
	require.NoError(t, err)
	for number := range frames {
		require.NoError(t, writer.Write(ctx, testFrame(start, number)))
	}
	require.NoError(t, writer.Close(ctx))
}

func look(t require.TestingT, st store.Store, name store.Name) *video.View {
	reader, err := video.OpenReader(context.Background(), st, name)
	require.NoError(t, err)
	defer reader.Close()
	view, err := reader.View(context.Background())
	require.NoError(t, err)
	return view
}

func TestNewPolicy(t *testing.T) {
	for _, c := range []struct {
		policyType string
		days       float64
		bytes      int64
		want       string
	}{
		{"", 3, 4, "none"},
		{"none", -1, -1, "none"},
		{"days", 7.5, 9, "7.5 days"},
		{"days", math.Inf(1), 0, "100000 days"},
		{"bytes", 1, 4096, "4096 bytes"},
		{"daysAndBytes", 1, 2, "1 days and 2 bytes"},
	} {
		policy, err := NewPolicy(c.policyType, c.days, c.bytes)
		require.NoError(t, err)
		assert.Equal(t, c.want, policy.String())
	}
	for _, c := range []struct {
		policyType string
		days       float64
		want       string
	}{
		{"weeks", 1, "use none, days, bytes or daysAndBytes"},
		{"days", 0, "days above 0"},
		{"days", math.NaN(), "days above 0"},
		{"daysAndBytes", 1, "bytes above 0"},
	} {
		_, err := NewPolicy(c.policyType, c.days, -1)
		require.ErrorIs(t, err, store.ErrInvalid)
		assert.ErrorContains(t, err, c.want)
	}
}

func TestAgeCutsAtTheKeyFrameThatIsStillNeeded(t *testing.T) {
	st := openStore(t)
	record(t, st, gate, second(0), 30)
	record(t, st, gate, second(100), 30)
	for _, c := range []struct{ before, oldest int }{{-5, 0}, {9, 0}, {10, 10}, {29, 20}, {50, 100}, {118, 110}, {9999, 120}} {
		result, err := CutBefore(t.Context(), st, gate, second(c.before))
		require.NoError(t, err)
		assert.Equal(t, second(c.oldest), result.Oldest, "cut before %d s", c.before)
		assert.Equal(t, result.Head, look(t, st, gate).First.Offset)
	}
	assert.Equal(t, second(130), look(t, st, gate).Last.Time)
}

func TestAnyPolicyKeepsWhatItPromises(t *testing.T) {
	st := openStore(t)
	rapid.Check(t, func(t *rapid.T) {
		ctx := context.Background()
		var times []index.Time
		start := 0
		for _, frames := range rapid.SliceOfN(rapid.IntRange(1, 45), 1, 4).Draw(t, "runs") {
			record(t, st, gate, second(start), frames)
			for number := range frames {
				times = append(times, second(start+number))
			}
			start += frames + rapid.IntRange(0, 30).Draw(t, "gap")
		}
		defer func() { require.NoError(t, video.Delete(ctx, st, gate)) }()
		policy := Policy{
			MaxAge:   time.Duration(rapid.IntRange(0, 200).Draw(t, "age")) * time.Second,
			MaxBytes: rapid.Int64Range(0, 100*frameBytes).Draw(t, "bytes"),
		}
		last := look(t, st, gate).Last
		result, err := Apply(ctx, st, gate, policy, second(start))
		require.NoError(t, err)

		view := look(t, st, gate)
		size, cutoff := view.Data.Tail-view.Data.Head, second(start).Add(-policy.MaxAge)
		assert.Equal(t, last, view.Last)
		assert.True(t, view.First.Flags.Has(index.RandomAccess))
		assert.Equal(t, []int64{view.Data.Head, view.Data.Head}, []int64{view.First.Offset, result.Freed})
		if policy.MaxBytes > 0 {
			assert.LessOrEqual(t, size, max(policy.MaxBytes, gopBytes))
		}
		if kept := times[view.Data.Head/frameBytes:]; policy.MaxAge > 0 && len(kept) > 10 {
			assert.Greater(t, kept[10], cutoff, "a whole expired group was kept")
		}
		if view.Data.Head > 0 {
			expired := policy.MaxAge > 0 && times[view.Data.Head/frameBytes-1] < cutoff
			assert.True(t, expired || policy.MaxBytes > 0 && size+gopBytes > policy.MaxBytes, "too much was cut")
		}
	})
}

func TestAnInterruptedCutIsFinished(t *testing.T) {
	st := openStore(t)
	record(t, st, gate, second(0), 10)
	next := look(t, st, gate).End()
	record(t, st, gate, second(100), 10)
	require.NoError(t, st.Truncate(t.Context(), video.IndexName(gate), next*index.RecordSize))
	result, err := CutBefore(t.Context(), st, gate, second(50))
	require.NoError(t, err)
	assert.EqualValues(t, gopBytes, result.Freed)
}

func TestARecordingWithoutKeyFramesIsStillBounded(t *testing.T) {
	st := openStore(t)
	writer, err := video.OpenWriter(t.Context(), st, gate, video.WriterOptions{})
	require.NoError(t, err)
	for number := range 200 {
		frame := testFrame(epoch, number)
		frame.Key = false
		require.NoError(t, writer.Write(t.Context(), frame))
	}
	require.NoError(t, writer.Close(t.Context()))
	result, err := Apply(t.Context(), st, gate, Policy{MaxBytes: 50 * frameBytes}, epoch)
	require.NoError(t, err)
	assert.InDelta(t, 45*frameBytes, result.Tail-result.Head, 5*frameBytes)
}

func TestFreeTakesTheOldestVideoOfAllRecordings(t *testing.T) {
	st := openStore(t)
	door, shed, gone := store.Name{Scope: "yard", Stream: "door"}, store.Name{Scope: "farm", Stream: "shed"}, store.Name{Scope: "a", Stream: "b"}
	record(t, st, gate, second(0), 100)
	record(t, st, door, second(35), 100)
	record(t, st, shed, second(500), 100)
	names := []store.Name{shed, gone, door, gate}

	freed, err := Free(t.Context(), st, names, 7*gopBytes-1)
	require.NoError(t, err)
	assert.EqualValues(t, 7*gopBytes, freed)
	for name, oldest := range map[store.Name]int{gate: 50, door: 55, shed: 500} {
		assert.Equal(t, second(oldest), look(t, st, name).First.Time, name)
	}

	freed, err = Free(t.Context(), refusingStore{st, door}, names, math.MaxInt64)
	require.ErrorIs(t, err, errRefused)
	assert.EqualValues(t, (4+9)*gopBytes, freed, "the others give all but their newest group")
}
