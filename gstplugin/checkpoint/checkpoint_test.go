package checkpoint

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/index"
	"reel/retention"
	"reel/store"
	"reel/store/local"
	"reel/video"
	"reel/video/playhead"
)

func TestTheStoredFormIsTheOriginalsCBOR(t *testing.T) {
	const plain = "\xa2\x6dresume_at_pts\x19\x03\xe8\x6cresume_count"
	encoded, err := State{ResumeAt: 1000, ResumeCount: 2}.Encode()
	require.NoError(t, err)
	assert.Equal(t, plain+"\x02", string(encoded))
	for _, value := range []string{plain + "\xf6", "\xa1\x6dresume_at_pts\x19\x03\xe8"} {
		state, err := Decode([]byte(value))
		require.NoError(t, err)
		assert.Equal(t, State{ResumeAt: 1000}, state)
	}
	for _, value := range []string{"", "\xa0", "\xf6", plain} {
		_, err := Decode([]byte(value))
		assert.ErrorIs(t, err, store.ErrCorrupt, "%q", value)
	}
}

func FuzzDecode(f *testing.F) {
	seed, err := State{1, 2, &Source{"a/b", 3}, map[string]Mark{"a/c": {4, 5, true}}}.Encode()
	require.NoError(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, value []byte) {
		state, err := Decode(value)
		if err != nil {
			return
		}
		encoded, err := state.Encode()
		require.NoError(t, err)
		again, err := Decode(encoded)
		require.NoError(t, err)
		if len(state.Marks) == 0 {
			state.Marks = nil
		}
		require.Equal(t, state, again)
	})
}

var (
	ctx                      = context.Background()
	original, copied, states = store.Name{Scope: "a", Stream: "original"}, store.Name{Scope: "a", Stream: "copy"}, store.Name{Scope: "a", Stream: "state"}
)

// mortalStore's writers can be killed after any number of appends.
type mortalStore struct {
	store.Store
	appendsLeft int
}

type mortalWriter struct {
	store.Writer
	store *mortalStore
}

func (s *mortalStore) OpenWriter(ctx context.Context, name store.Name) (store.Writer, error) {
	writer, err := s.Store.OpenWriter(ctx, name)
	return mortalWriter{writer, s}, err
}

func (w mortalWriter) Append(ctx context.Context, parts ...[]byte) error {
	if w.store.appendsLeft--; w.store.appendsLeft < 0 {
		return fs.ErrClosed
	}
	return w.Writer.Append(ctx, parts...)
}

func openStore(t *rapid.T) store.Store {
	root, err := os.MkdirTemp("/dev/shm", "checkpoint") // where flushing is free
	require.NoError(t, err)
	st, err := local.Open(root, local.Options{})
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, errors.Join(st.Close(), os.RemoveAll(root))) })
	return st
}

// writeOriginal makes runs with B-frames, open groups, untimed frames and frames that look alike.
func writeOriginal(t *rapid.T, st store.Store) {
	writer, err := video.OpenWriter(ctx, st, original, video.WriterOptions{})
	require.NoError(t, err)
	now := index.Time(1e18)
	for range rapid.IntRange(1, 3).Draw(t, "runs") {
		for i, kind := range rapid.SliceOfN(rapid.SampledFrom([]rune("KPPBBU")), 1, 25).Draw(t, "frames") {
			buffer := video.Buffer{Key: kind == 'K' || i == 0, Payload: []byte{byte(i % 2)}}
			if buffer.Key || kind == 'P' {
				now = now.Add(300 * time.Millisecond)
				buffer.Time = now
			} else if kind == 'B' {
				buffer.Time = now.Add(-100 * time.Millisecond)
			}
			require.NoError(t, writer.Write(ctx, buffer))
		}
		require.NoError(t, writer.EndRun(ctx))
	}
	require.NoError(t, writer.Close(ctx))
}

// copyOnce is one life of a copy pipeline. It reports whether that reached the end.
func copyOnce(t *rapid.T, st store.Store, appends int) bool {
	writer, err := video.OpenWriter(ctx, &mortalStore{st, appends}, copied, video.WriterOptions{})
	if errors.Is(err, fs.ErrClosed) {
		return false
	}
	require.NoError(t, err)
	defer writer.Close(ctx)
	output := NewOutput(st, copied, writer)
	defer output.Close()
	table, err := st.OpenTable(ctx, states)
	require.NoError(t, err)
	checkpointer := New(table, Pipeline{Source: original.String(), Outputs: []*Output{output}})
	start, err := checkpointer.Resume(ctx, false)
	require.NoError(t, err)
	if start == nil {
		start = &playhead.Start{Mode: playhead.StartEarliest}
	}
	reader, err := video.OpenReader(ctx, st, original)
	require.NoError(t, err)
	defer reader.Close()
	head, err := playhead.New(ctx, reader, playhead.EndLatest, 0, func(err error) { t.Error(err) })
	require.NoError(t, err)
	defer head.Close()
	head.MoveTo(*start)
	for first := true; ; first = false {
		frame, err := head.Next(ctx)
		if errors.Is(err, io.EOF) {
			return true
		}
		require.NoError(t, err)
		buffer := Buffer{video.Buffer{
			Time: frame.Time, Key: frame.Key(), Discontinuity: first || frame.Flags.Has(index.Discontinuity), Payload: frame.Payload,
		}, frame.Offset, frame.End}
		require.NoError(t, checkpointer.Begin(ctx, &buffer))
		if err = output.Write(ctx, &buffer); errors.Is(err, fs.ErrClosed) {
			return false
		}
		require.NoError(t, err)
		if checkpointer.Accepted(&buffer); rapid.IntRange(0, 9).Draw(t, "checkpoint") == 9 {
			require.NoError(t, checkpointer.Finish(ctx))
		}
	}
}

func readFrames(t *rapid.T, st store.Store, name store.Name) (frames []video.Frame) {
	reader, err := video.OpenReader(ctx, st, name)
	require.NoError(t, err)
	defer reader.Close()
	info, err := reader.Info(ctx)
	require.NoError(t, err)
	for offset := info.Head; offset < info.Tail; offset = frames[len(frames)-1].End {
		frame, err := reader.FrameAt(ctx, offset)
		require.NoError(t, err)
		frame.Flags &^= index.Indexed
		frames = append(frames, frame)
	}
	return frames
}

func TestACopyThatDiesAtAnyAppendHasEachFrameOnce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		st := openStore(t)
		writeOriginal(t, st)
		for _, appends := range rapid.SliceOfN(rapid.IntRange(0, 25), 0, 8).Draw(t, "lives") {
			if copyOnce(t, st, appends); rapid.IntRange(0, 4).Draw(t, "retention") == 4 {
				_, err := retention.CutBefore(ctx, st, copied, index.MaxTime)
				require.NoError(t, err)
			}
		}
		require.True(t, copyOnce(t, st, 1000))
		want, got := readFrames(t, st, original), readFrames(t, st, copied)
		first := slices.IndexFunc(want, func(f video.Frame) bool { return f.Offset == got[0].Offset })
		require.Equal(t, want[first:], got)
	})
}

func TestNothingIsSavedBeforeItIsDurable(t *testing.T) {
	folder, err := local.Open(t.TempDir(), local.Options{})
	require.NoError(t, err)
	defer folder.Close()
	writer, err := video.OpenWriter(ctx, folder, copied, video.WriterOptions{})
	require.NoError(t, err)
	defer writer.Close(ctx)
	table, err := folder.OpenTable(ctx, states)
	require.NoError(t, err)
	output, saved := NewOutput(folder, copied, writer), make(chan [2]int64, 1)
	checkpointer := New(watchedTable{table, func(state State) {
		if mark := state.Marks[copied.String()]; mark.Offset > 0 {
			saved <- [2]int64{mark.Offset, writer.Durable()}
		}
	}}, Pipeline{Source: original.String(), Outputs: []*Output{output}})

	buffer := Buffer{video.Buffer{Time: 1e18, Key: true, Payload: []byte{1}}, 0, 21}
	require.NoError(t, checkpointer.Begin(ctx, &buffer))
	require.NoError(t, output.Write(ctx, &buffer))
	checkpointer.Accepted(&buffer)
	running, stop := context.WithTimeout(ctx, time.Minute)
	go func() {
		checkpointer.Run(running, func(err error) { t.Error(err) })
		close(saved)
	}()
	assert.Equal(t, [2]int64{21, 21}, <-saved)
	stop()
	<-saved
}

type watchedTable struct {
	store.Table
	onPut func(State)
}

func (w watchedTable) Put(ctx context.Context, entries ...store.Entry) ([]store.Version, error) {
	state, err := Decode(entries[0].Value)
	if err != nil {
		return nil, err
	}
	w.onPut(state)
	return w.Table.Put(ctx, entries...)
}
