package pravega_test

import (
	"bufio"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/store"
	"reel/store/pravega/pravegatest"
	"reel/video"
)

// peer is Pravega's Java client, working in the fixture's scope.
type peer struct {
	*fixture
	orders  io.Writer
	answers *bufio.Reader
}

func TestWithTheJavaClient(t *testing.T) {
	f := plainFixture(t)
	java, err := pravegatest.Java("testdata/Peer.java", f.server.URI, f.scope)
	require.NoError(t, err)
	java.Stderr = os.Stderr
	orders, err := java.StdinPipe()
	require.NoError(t, err)
	answers, err := java.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, java.Start())
	defer context.AfterFunc(f.ctx, func() { _ = java.Process.Kill() })() // It may be stuck.
	defer func() { require.NoError(t, errors.Join(orders.Close(), java.Wait())) }()
	for name, test := range map[string]func(peer){
		"Recording": testRecording, "RoutingKeys": testRoutingKeys, "Scaling": testScaling, "Table": testTable,
	} {
		t.Run(name, func(t *testing.T) {
			own := *f
			own.T = t
			test(peer{&own, orders, bufio.NewReader(answers)})
		})
	}
}

func (p peer) ask(verb string, name store.Name, args ...string) (answer []string) {
	_, err := fmt.Fprintln(p.orders, verb, name.Stream, strings.Join(args, " "))
	require.NoError(p, err)
	line, err := p.answers.ReadString('\n')
	require.NoError(p, err)
	for word := range strings.FieldsSeq(line) {
		decoded, err := hex.DecodeString(word)
		require.NoError(p, err)
		answer = append(answer, string(decoded))
	}
	return answer
}

func inHex(text string) string { return hex.EncodeToString([]byte(text)) }

// Java reads a recording as bytes and as events, and writes a copy that plays here.
func testRecording(p peer) {
	name, copied := store.Name{Scope: p.scope, Stream: "camera"}, store.Name{Scope: p.scope, Stream: "copy"}
	w, err := video.OpenWriter(p.ctx, p.direct, name, video.WriterOptions{})
	require.NoError(p, err)
	var buffers []video.Buffer
	for i, start := 0, index.Now(); i < 60; i++ {
		const interval = 40 * time.Millisecond
		buffers = append(buffers, video.Buffer{Time: start.Add(time.Duration(i) * interval), Duration: interval, Key: i%25 == 0, Payload: randomBytes(i, 1+i*i*20)})
		require.NoError(p, w.Write(p.ctx, buffers[i]))
	}
	require.NoError(p, w.Close(p.ctx))

	events := p.ask("read-events", name, fmt.Sprint(len(buffers)))
	for i, buffer := range buffers {
		require.Equal(p, fmt.Sprintf("%016x", uint64(buffer.Time)), inHex(events[i][4:12]))
		require.True(p, string(buffer.Payload) == events[i][12:], "the payload of frame %d", i)
	}

	require.NoError(p, video.Create(p.ctx, p.direct, copied))
	for from, to := range map[store.Name]store.Name{name: copied, video.IndexName(name): video.IndexName(copied)} {
		stored := p.ask("read-bytes", from)[0]
		require.True(p, string(p.contents(from)) == stored)
		p.ask("write-bytes", to, inHex(stored))
	}
	r, err := video.OpenReader(p.ctx, p.direct, copied)
	require.NoError(p, err)
	defer r.Close()
	frames := r.Frames(0, video.Follow)
	defer frames.Close()
	for _, buffer := range buffers {
		frame, err := frames.Next(p.ctx)
		require.NoError(p, err)
		require.Equal(p, buffer.Time, frame.Time)
		require.Equal(p, buffer.Payload, frame.Payload)
	}
}

// Both clients put each key in the same segment, and read each other's events.
func testRoutingKeys(p peer) {
	keys := []string{"camera1", "größe", "門", "📷 north"}
	for i := range 60 {
		keys = append(keys, strings.Repeat("k", i%20)+fmt.Sprint(i))
	}
	ours, theirs := p.create("ours", 7), p.create("theirs", 7)
	w, err := p.direct.OpenEventWriter(p.ctx, ours)
	require.NoError(p, err)
	var encoded []string
	for _, key := range keys {
		require.NoError(p, w.Write(p.ctx, key, []byte(key)))
		encoded = append(encoded, inHex(key))
	}
	require.NoError(p, w.Close(p.ctx))
	p.ask("write-events", theirs, encoded...)

	require.ElementsMatch(p, keys, p.ask("read-events", ours, fmt.Sprint(len(keys))))
	for id := range int64(7) {
		only := store.Position{id: 0}
		share, _ := p.readEvents(theirs, only, len(keys))
		require.NotEmpty(p, share)
		same, _ := p.readEvents(ours, only, len(keys))
		require.Equal(p, share, same)
	}
}

func (f *fixture) readEvents(name store.Name, from store.Position, most int) (events []string, next store.Position) {
	r, err := f.direct.OpenEventReader(f.ctx, name, store.EventReadOptions{From: from})
	require.NoError(f, err)
	defer r.Close()
	for len(events) < most {
		event, err := r.Next(f.ctx)
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(f, err)
		events = append(events, string(event))
	}
	return events, r.Position()
}

// Segments are split and merged under a writer and a reader, and each key keeps its order.
func testScaling(p peer) {
	load := p.startLoad(p.direct, 0, time.Millisecond)
	for _, bounds := range []string{"0 0.25 0.5 1", "0.5 0.75 1", "0.25 0.75", "0 0.5 0.75", "0.5 0.6 1"} {
		load.awaitProgress()
		p.ask("scale", load.events, bounds)
	}
	load.awaitProgress()
	load.finish()

	var position store.Position
	var seen [routingKeys]int
	for total := 0; total < load.sent; {
		var events []string
		events, position = p.readEvents(load.events, position, 1+load.sent/20)
		require.NotEmpty(p, events)
		for _, event := range events {
			var n int
			_, err := fmt.Sscan(event, &n)
			require.NoError(p, err)
			require.Equal(p, seen[n%routingKeys], n/routingKeys, "after resuming from a position")
			seen[n%routingKeys]++
		}
		total += len(events)
	}
}

// A checkpoint of pravegatc lands, byte for byte, where the Rust client would look for it.
func testTable(p peer) {
	const key, value = "\x78\x19pravegatc.PersistentState", "\xa2\x6dresume_at_pts\x18\x2a\x6cresume_count\x00"
	name := store.Name{Scope: p.scope, Stream: "checkpoints"}
	table, err := p.direct.OpenTable(p.ctx, name)
	require.NoError(p, err)
	_, err = table.Put(p.ctx, store.Entry{Key: []byte(key), Value: []byte(value), Version: store.Absent})
	require.NoError(p, err)
	require.Equal(p, []string{key, value}, p.ask("read-table", name))
}
