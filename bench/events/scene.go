package main

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/deepstream/event"
	"reel/index"
	"reel/internal/reeltest"
	"reel/store"
	"reel/video/journal"
)

// layout is what event.Encode writes, which is too slow to make millions.
const layout = `{"@timestamp":%q,"analyticsModule":{"id":"reel-detect","source":"onnx-community/rtdetr_r18vd"},` +
	`"event":{"id":"5d0e2a44-7b1c-4f3e-8a90-6c5b4d3e2f1a","type":%q},"frame":{"width":1920,"height":1080},"mdsversion":"1.0",` +
	`"messageid":"5d0e2a44-7b1c-4f3e-8a90-6c5b4d3e2f1a","object":{"bbox":{"bottomrightx":%d,"bottomrighty":%d,"topleftx":%d,"toplefty":%d},` +
	`"id":"%d",%q:{"confidence":%.3f}},"sensor":{"id":"gate","type":"Camera"},"videoPath":%q}`

// write stores five events a second of objects that cross the picture. The very first is the only zebra.
func write(t *testing.T, st reeltest.Store, events, perObject int) (size int64) {
	start := index.FromUTC(time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC))
	require.NoError(t, reeltest.Footage{Epoch: start}.Record(t.Context(), st, st.Name("gate"), [2]int{0, 2}))
	name := journal.StreamOf(st.Name("gate"))
	require.NoError(t, st.CreateStream(t.Context(), name, store.StreamConfig{}))
	writer, err := st.OpenEventWriter(t.Context(), name)
	require.NoError(t, err)
	random := rand.New(rand.NewPCG(1, 2))
	var message []byte
	var x, y, class int
	for i := range events {
		kind := event.Moving
		if i%perObject == 0 {
			kind, x, y, class = event.Entry, random.IntN(1800), 100+random.IntN(800), random.IntN(4)
		}
		label := [...]string{"person", "person", "car", "bicycle"}[class]
		if x = (x + 20) % 1800; i < perObject {
			label = "zebra"
		}
		at := start.Add(time.Duration(i) * time.Second / 5)
		message = fmt.Appendf(message[:0], layout, at, kind, x+100, y+160, x, y, i/perObject, label, 0.4+0.6*random.Float64(), strconv.FormatUint(uint64(at), 10))
		size += int64(len(message))
		if err := writer.Write(t.Context(), "", message); err != nil {
			t.Fatal(err)
		}
	}
	require.NoError(t, writer.Close(t.Context()))
	return size
}
