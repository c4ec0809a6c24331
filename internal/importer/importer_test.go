package importer_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/index"
	"reel/internal/catalog"
	"reel/internal/reeltest"
	"reel/video"
)

const (
	start   = "--start=2024-01-01T00:00:00Z"
	picture = "-f lavfi -i testsrc2=s=160x90:r=25:d=4 "
	sound   = "-f lavfi -i sine=d=4:r=48000 "
	x264    = "-c:v libx264 -preset veryfast -g 25 "
)

func importCommand(t *testing.T, st reeltest.Store, args ...string) *exec.Cmd {
	return reeltest.Reel(t, st.Env, slices.Concat([]string{"import"}, args, []string{st.Name("in").String()})...)
}

// exported also audits the recording.
func exported(t *testing.T, st reeltest.Store) string {
	path := filepath.Join(t.TempDir(), "out.mp4")
	reeltest.Output(t, reeltest.Reel(t, st.Env, "check", st.Name("in").String()))
	reeltest.Output(t, reeltest.Reel(t, st.Env, "export", st.Name("in").String(), "-o", path))
	return path
}

func summary(t *testing.T, st reeltest.Store) catalog.Summary {
	var listed []catalog.Summary
	require.NoError(t, json.Unmarshal([]byte(reeltest.Output(t, reeltest.Reel(t, st.Env, "ls", "--json", st.Name("in").String()))), &listed))
	return listed[0]
}

// packets lists each audio packet's time in milliseconds, counted from the first picture, and its checksum.
func packets(t *testing.T, path string) (times []float64, sums []string) {
	first := 0.0
	for _, track := range []string{"v", "a"} {
		lines := strings.Fields(reeltest.Output(t, exec.Command(reeltest.Tool(t, "ffprobe"), "-v", "error", "-select_streams", track,
			"-show_data_hash", "crc32", "-show_entries", "packet=pts_time,data_hash", "-of", "default=nw=1:nk=1", path)))
		for pair := range slices.Chunk(lines, 2) {
			var seconds float64
			_, err := fmt.Sscan(pair[0], &seconds)
			require.NoError(t, err)
			if track == "v" {
				first = seconds
				break
			}
			times, sums = append(times, 1000*(seconds-first)), append(sums, pair[1])
		}
	}
	return times, sums
}

func TestEveryKindOfFileComesBackTheSame(t *testing.T) {
	t.Parallel()
	for name, args := range map[string]string{
		"B-frames and AAC":    picture + sound + x264 + "-c:a aac",
		"late Opus":           picture + "-itsoffset 1 " + sound + x264 + "-c:a libopus -strict -2 -movflags faststart",
		"FLAC":                picture + sound + x264 + "-c:a flac -frame_size 1024 -sample_fmt s16 -strict -2",
		"fragmented":          picture + sound + x264 + "-c:a aac -movflags frag_keyframe+empty_moov",
		"partly fragmented":   picture + x264 + "-movflags frag_keyframe+negative_cts_offsets",
		"H.265 with open GOP": picture + "-c:v libx265 -preset ultrafast -x265-params keyint=25:log-level=none:pools=1",
		"one frame a second":  "-f lavfi -i testsrc2=s=160x90:r=1:d=30 " + x264,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			st, clip := reeltest.Folder(t), reeltest.Clip(t, args)
			reeltest.Output(t, importCommand(t, st, start, clip))
			back := exported(t, st)
			require.Equal(t, reeltest.Pictures(t, clip), reeltest.Pictures(t, back))
			require.Equal(t, "2024-01-01T00:00:00.000000000Z", summary(t, st).Begin.String())
			times, sums := packets(t, clip)
			timesBack, sumsBack := packets(t, back)
			if skipped := len(sums) - len(sumsBack); len(sums) > 0 {
				require.Less(t, skipped, 5, "only sound from before the first picture may go")
				require.Equal(t, sums[skipped:], sumsBack)
				require.InDeltaSlice(t, times[skipped:], timesBack, 1)
			}
		})
	}
}

func TestAFolderGoesByCreationTimesAndOnlyOnce(t *testing.T) {
	t.Parallel()
	st, folder := reeltest.Folder(t), t.TempDir()
	var pictures []string
	add := func(name, created, colour string) {
		clip := reeltest.Clip(t, picture+"-vf hue=h="+colour+" "+x264+"-metadata creation_time=2024-05-01T"+created+"Z")
		pictures = append(pictures, reeltest.Pictures(t, clip)...)
		require.NoError(t, os.Rename(clip, filepath.Join(folder, name)))
	}
	add("z.mp4", "10:00:00", "0")
	add("y.MP4", "10:00:03", "90") // it seems to overlap by a second
	require.NoError(t, os.WriteFile(filepath.Join(folder, "notes.txt"), nil, 0o600))
	reeltest.Output(t, importCommand(t, st, folder))
	add("x.mp4", "11:00:00", "180")
	require.Equal(t, 2, strings.Count(reeltest.Output(t, importCommand(t, st, folder)), "already imported"))
	require.Equal(t, pictures, reeltest.Pictures(t, exported(t, st)))
	require.Equal(t, time.Hour+4*time.Second, summary(t, st).End.Sub(summary(t, st).Begin).Round(time.Millisecond))

	require.NoError(t, video.Delete(t.Context(), st, st.Name("in")))
	require.NotContains(t, reeltest.Output(t, importCommand(t, st, folder)), "already imported", "the recording is a new one")
}

func TestImportResumesHoweverItStopped(t *testing.T) {
	t.Parallel()
	reeltest.OnBothStores(t, func(t *testing.T, st reeltest.Store) {
		clips := []string{reeltest.Clip(t, picture+sound+x264), reeltest.Clip(t, picture+sound+"-vf noise=alls=100:allf=t -qp 1 "+x264)}
		noisy, err := os.Stat(clips[1])
		require.NoError(t, err)
		require.Greater(t, noisy.Size(), int64(40*60_000), "at the limit, it must outlast any delay in stopping the import")
		size := func() int64 {
			reader, err := video.OpenReader(t.Context(), st, st.Name("in"))
			if err != nil {
				return 0
			}
			defer reader.Close()
			info, err := reader.Info(t.Context())
			require.NoError(t, err)
			return info.Tail
		}
		for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGINT, syscall.SIGKILL} {
			before, p := size(), reeltest.Start(t, importCommand(t, st, "--start=-10m", "--limit=60kB", clips[0], clips[1]))
			reeltest.Eventually(t, "progress", func() bool { return size() > before+45_000 })
			require.NoError(t, p.Process.Signal(signal))
			require.NotZero(t, p.AwaitExit(t), "the limit should have kept it busy")
			reeltest.Eventually(t, "the writer's end", func() bool {
				owned, err := st.Owned(t.Context(), st.Name("in"))
				return err == nil && !owned
			})
		}
		require.Contains(t, reeltest.Output(t, importCommand(t, st, "--start=-10m", clips[0], clips[1])), "already imported")
		require.Equal(t, slices.Concat(reeltest.Pictures(t, clips[0]), reeltest.Pictures(t, clips[1])), reeltest.Pictures(t, exported(t, st)))
		whole := summary(t, st)
		require.Equal(t, 8*time.Second, whole.End.Sub(whole.Begin).Round(time.Millisecond))
		require.Greater(t, index.Now().Sub(whole.Begin), 10*time.Minute)
	})
}

func TestBadFilesSaySoAndChangeNothing(t *testing.T) {
	t.Parallel()
	st, good := reeltest.Folder(t), reeltest.Clip(t, picture+x264)
	half := func(path string) string {
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.NoError(t, os.Truncate(path, info.Size()/2))
		return path
	}
	refused := func(why string, args ...string) {
		p := reeltest.Run(t, importCommand(t, st, args...))
		require.Equal(t, 1, p.ProcessState.ExitCode(), p.Stdout())
		require.Contains(t, p.Stderr(), why)
	}
	refused("give --start", good)
	refused("no such file", start, good, good+".missing")
	refused("holds no file", start, t.TempDir())
	refused("not an MP4 file", start, good, "importer_test.go")
	refused("no whole moov box", start, good, half(reeltest.Clip(t, picture+x264)))
	refused("cut short", start, good, half(reeltest.Clip(t, picture+x264+"-movflags faststart")))
	refused(`no H.264 or H.265 video (its other tracks: ["mp4v"])`, start, good, reeltest.Clip(t, picture+"-c:v mpeg4"))
	scopes, err := st.Scopes(t.Context())
	require.NoError(t, err)
	require.Empty(t, scopes)

	p := reeltest.Run(t, importCommand(t, st, start, half(reeltest.Clip(t, picture+sound+x264+"-c:a ac3 -movflags frag_keyframe+delay_moov"))))
	require.Zero(t, p.ProcessState.ExitCode(), p.Stderr())
	require.Contains(t, p.Stderr(), `"ac-3" track is left out`)
	require.Contains(t, p.Stderr(), "cut short")
	require.GreaterOrEqual(t, len(reeltest.Pictures(t, exported(t, st))), 25)
	refused("the recording already reaches", "--start=2023-01-01T00:00:00Z", good)
}
