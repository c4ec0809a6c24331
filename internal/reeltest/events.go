package reeltest

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"reel/deepstream/event"
	"reel/index"
	"reel/store"
)

// Seen is a detection in the middle of a frame of Footage.
func Seen(at index.Time, object, class string, kind event.Kind) event.Detection {
	return event.Detection{
		Time: at, Object: object, Class: class, Kind: kind, Confidence: 0.8,
		Box: event.Box{Left: 120, Top: 60, Right: 200, Bottom: 120}, Frame: event.Size{Width: 320, Height: 180},
	}
}

// WriteEvents appends a message of the full schema for each detection.
func WriteEvents(t testing.TB, st store.Store, name store.Name, detections ...event.Detection) {
	messages := make([]string, len(detections))
	for i, d := range detections {
		message, err := event.Encode(d)
		require.NoError(t, err)
		messages[i] = string(message)
	}
	WriteMessages(t, st, name, messages...)
}

// WriteMessages appends to an event stream, which it creates if need be.
func WriteMessages(t testing.TB, st store.Store, name store.Name, messages ...string) {
	require.NoError(t, errors.Join(st.CreateScope(t.Context(), name.Scope), st.CreateStream(t.Context(), name, store.StreamConfig{})))
	writer, err := st.OpenEventWriter(t.Context(), name)
	require.NoError(t, err)
	for _, message := range messages {
		require.NoError(t, writer.Write(t.Context(), message, []byte(message)))
	}
	require.NoError(t, writer.Close(t.Context()))
}
