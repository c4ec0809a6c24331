package audit_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/store"
	"reel/store/local"
	"reel/video"
	"reel/video/audit"
)

// files are the only chunks of a small recording.
type files struct {
	data, index, runs string
	// offsets has each frame's.
	offsets []int64
}

func overwrite(t *testing.T, path string, offset int64, content []byte) {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	require.NoError(t, err)
	_, err = file.WriteAt(content, offset)
	require.NoError(t, err)
	require.NoError(t, file.Close())
}

func TestDamageIsFoundAndMended(t *testing.T) {
	const frames = 30
	garbage := bytes.Repeat([]byte{0xee}, 20)
	for name, c := range map[string]struct {
		damage func(*testing.T, files)
		// found is the problem; remains says that it cannot be mended.
		found   string
		remains bool
		frames  int64
	}{
		"TornTail": {func(t *testing.T, f files) {
			require.NoError(t, os.Truncate(f.data, f.offsets[25]+30))
		}, "ends inside the frame", false, 25},
		"ZeroFilledTail": {func(t *testing.T, f files) {
			overwrite(t, f.data, f.offsets[28], make([]byte, f.offsets[30]-f.offsets[28]))
			overwrite(t, f.index, 10*index.RecordSize, make([]byte, index.RecordSize))
		}, "damaged", false, 28},
		"BadRecord": {func(t *testing.T, f files) {
			overwrite(t, f.index, 4*index.RecordSize, garbage)
		}, "records 4 to 4 are damaged", false, frames},
		"MisplacedRecord": {func(t *testing.T, f files) {
			overwrite(t, f.index, 4*index.RecordSize, index.Record{Flags: index.RandomAccess, Time: numberedBuffer(12).Time, Offset: f.offsets[12] + 3}.Append(nil))
		}, "where no frame starts", false, frames},
		"IndexLost": {func(t *testing.T, f files) {
			require.NoError(t, os.RemoveAll(filepath.Dir(f.index)))
		}, "the index cannot be opened", false, frames},
		"SideFilesDamaged": {func(t *testing.T, f files) {
			overwrite(t, filepath.Join(filepath.Dir(f.runs), "state"), 0, garbage)
			overwrite(t, filepath.Join(filepath.Dir(f.data), "tags.json"), 0, garbage)
			require.NoError(t, os.Truncate(f.data, f.offsets[25]+30))
		}, "ends inside the frame", false, 25},
		"BadFrame": {func(t *testing.T, f files) {
			overwrite(t, f.data, f.offsets[10], garbage)
		}, "are damaged", true, frames - 2},
		"BadFrameAndIndexLost": {func(t *testing.T, f files) {
			overwrite(t, f.data, f.offsets[10], garbage)
			overwrite(t, f.runs, 0, garbage)
			require.NoError(t, os.RemoveAll(filepath.Dir(f.index)))
		}, "the index cannot be opened", true, frames - 2},
	} {
		t.Run(name, func(t *testing.T) {
			ctx, root := t.Context(), t.TempDir()
			st, err := local.Open(root, local.Options{Intercept: noSync})
			require.NoError(t, err)
			defer st.Close()
			chunk := func(name store.Name) string { return filepath.Join(root, name.String(), strings.Repeat("0", 20)) }
			f := files{data: chunk(gate), index: chunk(video.IndexName(gate)), runs: chunk(video.RunsName(gate)), offsets: []int64{0}}
			writer, err := video.OpenWriter(ctx, st, gate, video.WriterOptions{})
			require.NoError(t, err)
			for number := range frames {
				require.NoError(t, writer.Write(ctx, numberedBuffer(number)))
				f.offsets = append(f.offsets, writer.Offset())
			}
			require.NoError(t, writer.Close(ctx))
			c.damage(t, f)

			report, err := audit.Check(ctx, st, gate, nil)
			require.NoError(t, err)
			require.Contains(t, strings.Join(report.Problems, "\n"), c.found)

			report, err = audit.Repair(ctx, st, gate, nil)
			require.NoError(t, err)
			require.Equal(t, c.remains, len(report.Problems) > 0, report.Problems)
			require.True(t, c.remains || len(report.Repairs) > 0)
			require.Equal(t, c.frames, report.Frames)

			reader, err := video.OpenReader(ctx, st, gate)
			require.NoError(t, err)
			defer reader.Close()
			view, err := reader.View(ctx)
			require.NoError(t, err)
			for _, number := range []int{3, 12, 24} {
				key, err := view.Seek(ctx, numberedBuffer(number).Time)
				require.NoError(t, err)
				require.Equal(t, f.offsets[number], key.Offset)
			}
		})
	}
}
