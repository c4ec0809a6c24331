package video_test

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/reeltest"
	"reel/store"
	"reel/video"
)

const start = index.Time(1704067237_000000000)

func at(milliseconds int) index.Time {
	return start.Add(time.Duration(milliseconds) * time.Millisecond)
}

// recording is one test's recording, with short ways to write and look at it.
type recording struct {
	t     *testing.T
	store store.Store
	name  store.Name
}

func newRecording(t *testing.T, st reeltest.Store) recording {
	return recording{t, st, st.Name("gate")}
}

func (r recording) writer(indexing video.Indexing) *video.Writer {
	w, err := video.OpenWriter(r.t.Context(), r.store, r.name, video.WriterOptions{Indexing: &indexing})
	require.NoError(r.t, err)
	return w
}

// write takes words such as K0 d40 D80: a key or delta frame at so many
// milliseconds. A ! marks a discontinuity, and a lone letter has no time.
func (r recording) write(w *video.Writer, script string) {
	for word := range strings.FieldsSeq(script) {
		require.NoError(r.t, w.Write(r.t.Context(), buffer(word)), word)
	}
}

func buffer(word string) video.Buffer {
	b := video.Buffer{Key: word[0] == 'K', Discontinuity: strings.HasSuffix(word, "!"), Duration: 40 * time.Millisecond, Payload: []byte(word)}
	var milliseconds int
	if _, err := fmt.Sscanf(word[1:], "%d", &milliseconds); err == nil {
		b.Time = at(milliseconds)
	}
	return b
}

func (r recording) run(indexing video.Indexing, script string) {
	w := r.writer(indexing)
	r.write(w, script)
	require.NoError(r.t, w.Close(r.t.Context()))
}

func (r recording) reader() *video.Reader {
	reader, err := video.OpenReader(r.t.Context(), r.store, r.name)
	require.NoError(r.t, err)
	r.t.Cleanup(func() { require.NoError(r.t, reader.Close()) })
	return reader
}

func (r recording) view() *video.View {
	view, err := r.reader().View(r.t.Context())
	require.NoError(r.t, err)
	return view
}

func describeRecords(t *testing.T, view *video.View) string {
	var words []string
	for entry, err := range view.From(t.Context(), 0) {
		require.NoError(t, err)
		words = append(words, fmt.Sprintf("%d:%s", entry.Time.Sub(start).Milliseconds(), entry.Flags))
	}
	return strings.Join(words, " ")
}

func (r recording) frames() (frames []video.Frame) {
	view := r.view()
	cursor := view.Reader().Frames(view.Data.Head, view.Data.Tail)
	defer cursor.Close()
	for {
		frame, err := cursor.Next(r.t.Context())
		if errors.Is(err, io.EOF) {
			return frames
		}
		require.NoError(r.t, err)
		frame.Payload = append([]byte(nil), frame.Payload...)
		frames = append(frames, frame)
	}
}

func (r recording) raw(name store.Name) []byte {
	reader, err := r.store.OpenReader(r.t.Context(), name)
	require.NoError(r.t, err)
	defer reader.Close()
	info, err := reader.Info(r.t.Context())
	require.NoError(r.t, err)
	all := make([]byte, info.Tail-info.Head)
	require.NoError(r.t, store.ReadFull(r.t.Context(), reader, all, info.Head))
	return all
}

// plant stores bytes as another tool would, or as a crash leaves them.
func (r recording) plant(name store.Name, content []byte) {
	ctx := r.t.Context()
	require.NoError(r.t, r.store.CreateScope(ctx, name.Scope))
	require.NoError(r.t, r.store.CreateStream(ctx, name, store.StreamConfig{}))
	w, err := r.store.OpenWriter(ctx, name)
	require.NoError(r.t, err)
	require.NoError(r.t, errors.Join(w.Append(ctx, content), w.Close(ctx)))
}

func TestStoredBytes(t *testing.T) {
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		r := newRecording(t, st)
		w := r.writer(video.DefaultIndexing)
		require.NoError(t, w.Write(t.Context(), video.Buffer{Time: start, Key: true, Payload: []byte{0xde, 0xad, 0xbe, 0xef}}))
		require.NoError(t, w.Write(t.Context(), video.Buffer{Time: at(40), Duration: 40 * time.Millisecond, Payload: []byte{0xca, 0xfe}}))
		require.NoError(t, w.Close(t.Context()))
		expect := func(name store.Name, want string) {
			require.Equal(t, strings.ReplaceAll(want, " ", ""), hex.EncodeToString(r.raw(name)))
		}
		expect(r.name, "00000000 00000010 00000007 17a6101f9ec43200 deadbeef 00000000 0000000e 00000000 17a6101fa1268c00 cafe")
		expect(video.IndexName(r.name), "00000006 17a6101f9ec43200 0000000000000000 00000000 17a6101fa388e600 000000000000002e")
		names, err := video.List(t.Context(), st, st.Scope)
		require.NoError(t, err)
		require.Equal(t, []string{"gate"}, names)
	})
}

func TestIndexingRules(t *testing.T) {
	for name, c := range map[string]struct {
		indexing     video.Indexing
		script, want string
	}{
		"KeysFromMinOn":      {video.DefaultIndexing, "K0 K499 K500 d600 K999 K1000", "0:RAN+DIS 500:RAN 1000:RAN 1040:-"},
		"DeltasAfterMax":     {video.DefaultIndexing, "K0 d10000 d10001 K10400 K10501", "0:RAN+DIS 10001:- 10501:RAN 10541:-"},
		"LeadingDeltas":      {video.DefaultIndexing, "d K d100 d10100 d10101", "10101:DIS 10141:-"},
		"OwnDiscontinuity":   {video.DefaultIndexing, "K0 d300! K600 K1200!", "0:RAN+DIS 600:RAN 1200:RAN+DIS 1240:-"},
		"ClosesAfterBFrames": {video.DefaultIndexing, "K0 d120 d40 d80", "0:RAN+DIS 160:-"},
		"NoTimes":            {video.DefaultIndexing, "K d K", ""},
		"StrictAtOneFPS":     {video.CameraIndexing, "K0 d1000 d2000 d3000 d4000 K5000 d6000", "0:RAN+DIS 3000:- 5000:RAN 6040:-"},
		"StrictSkipsBFrames": {video.CameraIndexing, "K0 d1200 d2400 d2000 d3600 d3200 K3700", "0:RAN+DIS 2400:- 3700:RAN 3740:-"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRecording(t, reeltest.Folder(t))
			r.run(c.indexing, c.script)
			require.Equal(t, c.want, describeRecords(t, r.view()))
			require.Len(t, r.frames(), len(strings.Fields(c.script)))
			require.True(t, r.frames()[0].Flags.Has(index.Discontinuity))
		})
	}
}

func TestOversizedAndEmptyBuffers(t *testing.T) {
	r := newRecording(t, reeltest.Folder(t))
	w := r.writer(video.DefaultIndexing)
	require.NoError(t, w.Write(t.Context(), video.Buffer{Time: start, Key: true}))
	require.NoError(t, w.Write(t.Context(), video.Buffer{Time: start, Key: true, Payload: make([]byte, video.MaxPayloadSize+1)}))
	require.NoError(t, w.Close(t.Context()))
	frames := r.frames()
	require.Len(t, frames, 2)
	require.Equal(t, "IND+RAN+DIS -", fmt.Sprint(frames[0].Flags, frames[1].Flags))
	require.EqualValues(t, store.MaxAppend, frames[1].Offset)
	require.Equal(t, start, frames[1].Time)
	require.Equal(t, start+1, r.view().Last.Time)
}

func TestIndexOnlyRises(t *testing.T) {
	r := newRecording(t, reeltest.Folder(t))
	r.run(video.DefaultIndexing, "K20000 d20040")
	w := r.writer(video.DefaultIndexing)
	require.Equal(t, at(20080), w.NotBefore())
	require.ErrorIs(t, w.Write(t.Context(), buffer("K20079")), video.ErrTimeOrder)
	r.write(w, "K20080 K20000")
	require.ErrorIs(t, w.Write(t.Context(), buffer("K20000!")), video.ErrTimeOrder)
	require.ErrorIs(t, w.Write(t.Context(), buffer("K100")), video.ErrTimeOrder)
	require.NoError(t, w.Close(t.Context()))
	require.Equal(t, "20000:RAN+DIS 20080:- 20080:RAN+DIS 20120:-", describeRecords(t, r.view()))
}

func TestRefusals(t *testing.T) {
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		ctx, r := t.Context(), newRecording(t, st)
		open := func(name store.Name, options video.WriterOptions) error {
			_, err := video.OpenWriter(ctx, st, name, options)
			return err
		}
		require.ErrorIs(t, open(r.name, video.WriterOptions{RequireScope: true}), store.ErrNotFound)
		_, err := video.OpenReader(ctx, st, r.name)
		require.ErrorIs(t, err, store.ErrNotFound)

		w := r.writer(video.DefaultIndexing)
		r.write(w, "K0")
		require.ErrorIs(t, open(r.name, video.WriterOptions{}), store.ErrOwned)
		require.ErrorIs(t, video.Delete(ctx, st, r.name), store.ErrOwned)
		require.ErrorIs(t, open(video.IndexName(r.name), video.WriterOptions{}), store.ErrInvalid)
		r.write(w, "d40")
		require.NoError(t, w.Close(ctx))
		require.Equal(t, "0:RAN+DIS 80:-", describeRecords(t, r.view()))

		r.plant(st.Name("events"), []byte("\x00\x00\x00\x00\x00\x00\x00\x10{\"object\":\"car\"}"))
		require.ErrorContains(t, open(st.Name("events"), video.WriterOptions{}), "other than video")

		require.NoError(t, video.Seal(ctx, st, r.name))
		require.ErrorIs(t, open(r.name, video.WriterOptions{}), store.ErrSealed)
		require.NoError(t, video.Delete(ctx, st, r.name))
		left, err := st.Streams(ctx, st.Scope, "")
		require.NoError(t, err)
		require.Equal(t, []string{"events"}, left)
	})
}

// A reader must see a crash's tail under the same records that the next writer gives it.
func TestRecoveryMatchesWhatReadersSaw(t *testing.T) {
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		whole := newRecording(t, st)
		whole.run(video.DefaultIndexing, "K0 d40 K1000 d1120 d1040")
		whole.run(video.DefaultIndexing, "K9000 d9040")
		for kept, want := range map[int]string{
			0: "0:RAN+DIS 1000:RAN 1120:- 9000:RAN+DIS 9040:-",
			2: "0:RAN+DIS 1000:RAN 1120:- 9000:RAN+DIS 9040:-",
			3: "0:RAN+DIS 1000:RAN 1160:- 9000:RAN+DIS 9040:-",
			4: "0:RAN+DIS 1000:RAN 1160:- 9000:RAN+DIS 9040:-",
		} {
			crashed := recording{t, st, st.Name(fmt.Sprint("crashed", kept))}
			crashed.plant(crashed.name, whole.raw(whole.name))
			crashed.plant(video.IndexName(crashed.name), whole.raw(video.IndexName(whole.name))[:kept*index.RecordSize])
			view := crashed.view()
			require.NoError(t, view.IncludeTail(t.Context()))
			require.Equal(t, want, describeRecords(t, view))
			crashed.run(video.DefaultIndexing, "")
			require.Equal(t, want, describeRecords(t, crashed.view()))
			require.Equal(t, view.Last, crashed.view().Last)
		}
	})
}

// One power cut kept a record and lost its frame; the next kept a frame in that place, and lost its record.
func TestRecordOfALostFrameDoesNotStandForAnother(t *testing.T) {
	st := reeltest.Folder(t)
	whole, crashed := newRecording(t, st), recording{t, st, st.Name("crashed")}
	whole.run(video.DefaultIndexing, "K9000 d9040")
	crashed.plant(crashed.name, whole.raw(whole.name))
	crashed.plant(video.IndexName(crashed.name), index.Record{Flags: index.RandomAccess | index.Discontinuity, Time: start}.Append(nil))
	crashed.run(video.DefaultIndexing, "")
	require.Equal(t, "0:RAN+DIS 9000:RAN+DIS 9040:-", describeRecords(t, crashed.view()))
}
