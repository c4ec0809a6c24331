package hls_test

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"reel/hls"
	"reel/internal/reeltest"
	"reel/video"
)

func TestATransportSegmentStartsWithItsTables(t *testing.T) {
	t.Parallel()
	starts := map[string][]byte{
		"pat": {0x47, 0x40, 0, 0x10, 0, 0, 0xb0, 0x0d, 0, 1, 0xc1, 0, 0, 0, 1, 0xe0, 0x20},
		"pmt": {0x47, 0x40, 0x20, 0x10, 0, 2}, "sdt": {0x47, 0x40, 0x11, 0x10, 0, 0x42},
		"picture": {0x47, 0x40, 0x41, 0x10, 0, 0, 1, 0xe0}, "more": {0x47, 0, 0x41, 0x11},
	}
	packets := func(names string) (joined []byte) {
		for name := range strings.FieldsSeq(names) {
			joined = slices.Concat(joined, starts[name], make([]byte, 188-len(starts[name])))
		}
		return joined
	}
	st, ctx := reeltest.Folder(t), t.Context()
	for stored, added := range map[string]string{
		"pat pmt picture": "pat pmt", "sdt pat pmt picture": "pat pmt", "picture more": "", "picture pat": "",
		"picture more pat pmt more": "pat pmt", "pat picture pmt": "pat pmt",
	} {
		name := st.Name(strings.ReplaceAll(stored, " ", "-"))
		writer, err := video.OpenWriter(ctx, st, name, video.WriterOptions{})
		require.NoError(t, err)
		require.NoError(t, writer.Write(ctx, video.Buffer{Time: 1e18, Key: true, Payload: packets(stored)}))
		require.NoError(t, writer.Close(ctx))
		reader, err := video.OpenReader(ctx, st, name)
		require.NoError(t, err)
		view, err := reader.View(ctx)
		require.NoError(t, err)
		var segment bytes.Buffer
		require.NoError(t, hls.WriteTransportSegment(ctx, &segment, view, 0, view.Data.Tail))
		require.True(t, bytes.Equal(packets(added+" "+stored), segment.Bytes()), stored)
		require.NoError(t, reader.Close())
	}
}
