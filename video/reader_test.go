package video_test

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	"reel/store"
	"reel/video"
)

func TestSeekLandsOnDecodableFrames(t *testing.T) {
	r := newRecording(t, reeltest.Folder(t))
	r.run(video.CameraIndexing, "K1000 d2000 d3000 d4000 d5000 K6000 d6500")
	r.run(video.CameraIndexing, "d19000 K20000 d20500")
	view := r.view()
	for asked, want := range map[int]int{0: 1000, 1000: 1000, 5500: 1000, 6000: 6000, 6539: 6000, 6540: 20000, 19500: 20000, 20539: 20000} {
		key, err := view.Seek(t.Context(), at(asked))
		require.NoError(t, err)
		require.Equal(t, at(want), key.Time, "seek to %d", asked)
	}
	_, err := view.Seek(t.Context(), at(20540))
	require.ErrorIs(t, err, video.ErrNoVideo)

	gaps, err := view.Gaps(t.Context(), video.Interval{Begin: at(7000), End: at(8000)})
	require.NoError(t, err)
	require.Equal(t, []video.Interval{{Begin: at(6540), End: at(20000)}}, gaps)
}

func TestBoundaries(t *testing.T) {
	r := newRecording(t, reeltest.Folder(t))
	w := r.writer(video.DefaultIndexing)
	defer w.Close(t.Context())
	r.write(w, "K0 d K1000 d d1040 K2000 d2040 d")
	view, starts := r.view(), map[int64]bool{w.Offset(): true}
	for _, frame := range r.frames() {
		starts[frame.Offset] = true
	}
	for offset := range w.Offset() + 1 {
		if err := view.CheckBoundary(t.Context(), offset); starts[offset] {
			require.NoError(t, err)
		} else {
			require.ErrorIs(t, err, video.ErrMisaligned)
		}
	}
	require.ErrorIs(t, view.CheckBoundary(t.Context(), w.Offset()+1), store.ErrOutOfRange)
	require.NoError(t, view.Truncate(t.Context(), view.Last))
	var truncated *store.TruncatedError
	require.ErrorAs(t, r.view().CheckBoundary(t.Context(), 0), &truncated)
}

func TestFollowingTheTail(t *testing.T) {
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		ctx, r := t.Context(), newRecording(t, st)
		w := r.writer(video.DefaultIndexing)
		cursor := r.reader().Frames(0, video.Follow)
		defer cursor.Close()
		short, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		defer cancel()
		_, err := cursor.Next(short)
		require.ErrorIs(t, err, context.DeadlineExceeded)
		for _, word := range []string{"K0", "d40", "d80"} {
			r.write(w, word)
			frame, err := cursor.Next(ctx)
			require.NoError(t, err)
			require.Equal(t, word, string(frame.Payload))
		}
		require.NoError(t, w.Close(ctx))
		require.NoError(t, video.Seal(ctx, st, r.name))
		_, err = cursor.Next(ctx)
		require.ErrorIs(t, err, io.EOF)
	})
}

// countingStore counts the bytes that its readers deliver.
type countingStore struct {
	store.Store
	bytes *atomic.Int64
}

type countingReader struct {
	store.Reader
	bytes *atomic.Int64
}

func (s countingStore) OpenReader(ctx context.Context, name store.Name) (store.Reader, error) {
	reader, err := s.Store.OpenReader(ctx, name)
	return countingReader{reader, s.bytes}, err
}

func (r countingReader) ReadAt(ctx context.Context, p []byte, offset int64) (int, error) {
	n, err := r.Reader.ReadAt(ctx, p, offset)
	r.bytes.Add(int64(n))
	return n, err
}

func TestListOfRuns(t *testing.T) {
	ctx, st := t.Context(), reeltest.Folder(t)
	r, random := newRecording(t, st), rand.New(rand.NewPCG(3, 4))
	w := r.writer(video.CameraIndexing)
	var want []video.Interval
	now := 0
	for range 60 {
		for range 1 + random.IntN(1<<random.IntN(13)) {
			r.write(w, fmt.Sprint("K", now))
			now += 1000
		}
		require.NoError(t, w.EndRun(ctx))
		resume := now + random.IntN(10)*1000
		want, now = append(want, video.Interval{Begin: at(now - 960), End: at(resume)}), resume
	}
	require.NoError(t, w.Close(ctx))
	want = want[:len(want)-1]
	gapsOf := func(r recording) []video.Interval {
		gaps, err := r.view().Gaps(ctx, video.Interval{End: index.MaxTime})
		require.NoError(t, err)
		return gaps
	}

	var read atomic.Int64
	require.Equal(t, want, gapsOf(recording{t, countingStore{st, &read}, r.name}))
	require.Less(t, read.Load(), int64(len(r.raw(video.IndexName(r.name))))/3, "the list spares a scan of the index")

	// Another tool's recording has no list. Readers derive it, and the next writer stores it.
	other := recording{t, st, st.Name("other")}
	other.plant(other.name, r.raw(r.name))
	other.plant(video.IndexName(other.name), r.raw(video.IndexName(r.name)))
	require.Equal(t, want, gapsOf(other))
	other.run(video.DefaultIndexing, "")
	require.Len(t, other.raw(video.RunsName(other.name)), len(r.raw(video.RunsName(r.name))))
	require.Equal(t, want, gapsOf(other))

	view := r.view()
	middle, err := view.Seek(ctx, want[30].End)
	require.NoError(t, err)
	require.NoError(t, view.Truncate(ctx, middle))
	require.Equal(t, want[31:], gapsOf(r))
	run, _, err := index.Find(r.view().Runs(ctx, middle.Number), nil)
	require.NoError(t, err)
	require.EqualValues(t, 31, run.Breaks, "counts outlive truncation")
}

// Whatever three streams hold, reading them and writing on ends without a panic.
func FuzzStoredRecording(f *testing.F) {
	st := reeltest.Folder(f)
	f.Add([]byte("\x00\x00\x00\x00\x00\x00\x00\x0d\x00\x00\x00\x07\x17\xa6\x10\x1f\x9e\xc4\x32\x00x"),
		index.Record{Flags: index.RandomAccess, Time: start}.Append(nil), make([]byte, 48))
	f.Fuzz(func(t *testing.T, data, records, runs []byte) {
		ctx, r := t.Context(), newRecording(t, st)
		r.plant(r.name, data)
		r.plant(video.IndexName(r.name), records)
		r.plant(video.RunsName(r.name), runs)
		defer func() { require.NoError(t, video.Delete(ctx, st, r.name)) }()
		view := r.view()
		require.NoError(t, view.IncludeTail(ctx))
		if key, err := view.Seek(ctx, start); err == nil {
			require.LessOrEqual(t, key.Number, view.Last.Number)
		}
		_, _ = view.Gaps(ctx, video.Interval{End: index.MaxTime})
		if w, err := video.OpenWriter(ctx, st, r.name, video.WriterOptions{}); err == nil {
			require.NoError(t, w.Write(ctx, video.Buffer{Time: max(1, w.NotBefore()), Key: true, Payload: []byte("new")}))
			require.NoError(t, w.Close(ctx))
		}
	})
}
