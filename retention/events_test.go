package retention_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/deepstream/detecttest"
	"reel/deepstream/event"
	"reel/internal/reeltest"
	"reel/retention"
	"reel/store"
	"reel/video/journal"
)

// footage has a key frame every two seconds.
var footage = reeltest.Footage{Epoch: detecttest.Epoch, FPS: 1, GOP: 2}

// recordWithEvents stores ten seconds, and an event for each. A malformed one comes first.
func recordWithEvents(t *testing.T, st reeltest.Store, stream string, tags ...string) store.Name {
	name := st.Name(stream)
	require.NoError(t, footage.Record(t.Context(), st, name, [2]int{0, 10}))
	messages := [][]byte{[]byte("{")}
	for number := range 10 {
		message, err := event.Encode(event.Detection{Time: footage.Time(number), Class: "car", Kind: event.Moving})
		require.NoError(t, err)
		messages = append(messages, message)
	}
	events, err := journal.Open(t.Context(), st, journal.StreamOf(name), tags)
	require.NoError(t, err)
	require.NoError(t, events.Commit(t.Context(), []byte("state"), messages))
	require.NoError(t, events.Close(t.Context()))
	return name
}

func TestEventsGoWithTheirVideo(t *testing.T) {
	st := reeltest.Folder(t)
	ctx, gate := t.Context(), recordWithEvents(t, st, "gate", journal.Tag)
	oldest := func() int { return footage.Number(detecttest.Events(t, st, gate)[0].Time) }

	_, err := retention.CutBefore(ctx, st, gate, footage.Time(3))
	require.NoError(t, err)
	assert.Equal(t, 2, oldest())
	_, err = retention.Free(ctx, st, []store.Name{gate}, 1)
	require.NoError(t, err)
	assert.Equal(t, 4, oldest())
	require.NoError(t, retention.StartKeeper(st, gate, retention.Policy{MaxAge: time.Hour}, retention.KeeperOptions{}).Close(ctx))
	assert.Equal(t, 8, oldest())

	events, err := journal.Open(ctx, st, journal.StreamOf(gate), nil)
	require.NoError(t, err)
	require.NoError(t, events.Close(ctx))
	assert.Len(t, detecttest.Events(t, st, gate), 2, "a restart brings none back")

	require.NoError(t, retention.Delete(ctx, st, gate))
	streams, err := st.Streams(ctx, st.Scope, "")
	require.NoError(t, err)
	assert.Empty(t, streams)
}

func TestAnotherProgramsEventsAreLeftAlone(t *testing.T) {
	st := reeltest.Folder(t)
	gate := recordWithEvents(t, st, "gate")
	_, err := retention.CutBefore(t.Context(), st, gate, footage.Time(8))
	require.NoError(t, err)
	require.NoError(t, retention.Delete(t.Context(), st, gate))

	reader, err := st.OpenReader(t.Context(), journal.StreamOf(gate))
	require.NoError(t, err)
	defer reader.Close()
	info, err := reader.Info(t.Context())
	require.NoError(t, err)
	assert.Zero(t, info.Head)
}
