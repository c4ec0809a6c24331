package playback_test

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/gstplugin/gsttest"
	"reel/index"
	"reel/internal/reeltest"
	"reel/store"
	"reel/video"
)

// writeAsAnotherTool stores only the data and the index, with no closing record. Each run is a list of buffers.
func (r rig) writeAsAnotherTool(stream string, runs ...[]video.Buffer) {
	var data, records []byte
	for _, run := range runs {
		for i, buffer := range run {
			var flags index.Flags
			if buffer.Key {
				if flags = index.RandomAccess; i == 0 {
					flags |= index.Discontinuity
				}
				records = index.Record{Flags: flags, Time: buffer.Time, Offset: int64(len(data))}.Append(records)
				flags |= index.Indexed
			}
			data = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(data, uint64(12+len(buffer.Payload))), uint32(flags))
			data = append(binary.BigEndian.AppendUint64(data, uint64(buffer.Time)), buffer.Payload...)
		}
	}
	ctx := r.t.Context()
	require.NoError(r.t, r.st.CreateScope(ctx, r.st.Scope))
	for name, content := range map[string][]byte{stream: data, stream + "-index": records} {
		require.NoError(r.t, r.st.CreateStream(ctx, r.st.Name(name), store.StreamConfig{}))
		writer, err := r.st.OpenWriter(ctx, r.st.Name(name))
		require.NoError(r.t, err)
		require.NoError(r.t, writer.Append(ctx, content))
		require.NoError(r.t, writer.Close(ctx))
	}
}

// foreignRun has media times that count from zero, as GStreamer's muxer writes them.
func foreignRun(first, end int) (run []video.Buffer) {
	for buffer := range (reeltest.Footage{}).Buffers(first, end) {
		buffer.Time, buffer.Payload = card.Epoch+buffer.Time, slices.Clone(buffer.Payload)
		run = append(run, buffer)
	}
	return run
}

func TestMP4ThatAnotherToolWrote(t *testing.T) {
	t.Parallel()
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		r := serve(t, st)
		r.writeAsAnotherTool("old", foreignRun(0, 100), foreignRun(900, 1000))
		require.Equal(t, 11, r.playlist("old/m3u8").TargetDuration)
		require.Equal(t, slices.Concat(reeltest.Counting([2]int{0, 100}), []int{reeltest.Blue}, reeltest.Counting([2]int{900, 1000})),
			reeltest.Numbers(t, r.url("old/m3u8?"+between(0, 2000))))
		require.Equal(t, reeltest.Counting([2]int{0, 100}, [2]int{900, 1000}), reeltest.Numbers(t, r.url("old/export.mp4")))
		require.Len(t, r.playlist("old/live.m3u8").Segments, 4)
	})
}

func TestTransportStreamThatAnotherToolWrote(t *testing.T) {
	t.Parallel()
	r, folder := serve(t, reeltest.Folder(t)), t.TempDir()
	r.record("source", card, [2]int{0, 180})
	reeltest.Output(t, reeltest.FFmpeg(t, "-i", r.url("source/export.mp4"), "-c", "copy", "-f", "hls", "-hls_time", "2", filepath.Join(folder, "s.m3u8")))
	var run []video.Buffer
	for n := range 3 {
		gop, err := os.ReadFile(filepath.Join(folder, fmt.Sprintf("s%d.ts", n)))
		require.NoError(t, err)
		half := len(gop) / 188 / 2 * 188
		run = append(run, video.Buffer{Time: card.Time(60 * n), Key: true, Payload: gop[:half]}, video.Buffer{Time: card.Time(60 * n).Add(time.Second), Payload: gop[half:]})
	}
	r.writeAsAnotherTool("ts", run)
	for _, route := range []string{"ts/m3u8", "ts/live.m3u8"} {
		require.NotRegexp(t, "EXT-X-(MAP|PART)", r.body(route))
		require.True(t, strings.HasSuffix(uris(r.playlist(route))[0], ".ts"))
	}
	require.Equal(t, reeltest.Counting([2]int{0, 180}), reeltest.Numbers(t, r.url("ts/m3u8?"+between(0, 500))))
	require.Equal(t, http.StatusUnprocessableEntity, r.get("ts/export.mp4").Status)
}

// mpegtsmux sends its tables by the clock, so a key frame seldom follows them.
func TestPlayersPlayWhatMpegtsmuxWrote(t *testing.T) {
	t.Parallel()
	r := serve(t, reeltest.Folder(t))
	r.record("source", card, [2]int{0, 300})
	command, err := gsttest.Command(r.st.Env, "gst-launch-1.0", strings.Fields(fmt.Sprintf(
		"filesrc location=%s ! qtdemux ! h264parse ! timestampcvt input-timestamp-mode=start-at-fixed-time start-utc=%s ! mpegtsmux ! pravegasink sync=false seal=true stream=%s",
		r.save(r.body("source/export.mp4")), card.Epoch, r.st.Name("ts")))...)
	require.NoError(t, err)
	reeltest.Output(t, command)
	require.Equal(t, reeltest.Counting([2]int{60, 300}), reeltest.Numbers(t, r.url("ts/m3u8?"+between(70, 500))))
	for name, watch := range viewers() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			shown := watch(t, r.url("ts/m3u8?"+between(70, 500)))(200)
			requireInOrder(t, shown)
			require.Less(t, shown[0], 120)
		})
	}
}
