package reeltest

import (
	"bufio"
	"fmt"
	"image"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"reel/video/synth"
)

// What a Screen shows that is not a numbered frame.
const (
	Blue       = -1
	Unreadable = -2
)

// Players are the desktop programs that Play can run.
var Players = []string{"ffmpeg", "VLC", "GStreamer"}

// Screen is a player that writes each picture that it shows to a file.
type Screen struct {
	*Process
	path  string
	shown []int
	// offset is where the next picture starts in the file.
	offset        int64
	width, height int
}

// Play opens a URL or a file in one of the Players, with no option that concerns the source.
func Play(t testing.TB, player, url string) *Screen {
	folder, err := os.MkdirTemp("", "reel-screen-")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, os.RemoveAll(folder)) })
	path := filepath.Join(folder, "shown.y4m")
	var command *exec.Cmd
	switch player {
	case "ffmpeg":
		command = FFmpeg(t, slices.Concat([]string{"-i", url}, strings.Fields("-fps_mode passthrough -enc_time_base -1 -flush_packets 1 -f yuv4mpegpipe"), []string{path})...)
	case "GStreamer":
		command = exec.Command(Tool(t, "gst-launch-1.0"), "playbin3", "uri="+url, "audio-sink=fakesink",
			"video-sink=videoconvert ! video/x-raw,format=I420 ! y4menc ! filesink buffer-mode=unbuffered location="+path)
	case "VLC":
		args := append(strings.Fields("--intf dummy --ignore-config --play-and-exit --no-video-title-show --no-metadata-network-access --aout dummy "+
			"--avcodec-hw none --no-drop-late-frames --no-skip-frames --vout yuv --yuv-chroma I420 --yuv-yuv4mpeg2 --yuv-file"), path, url)
		if command = exec.Command(Tool(t, "vlc"), args...); os.Geteuid() == 0 { // it refuses to run as root
			require.NoError(t, os.Chmod(folder, 0o777))
			command = exec.Command(Tool(t, "setpriv"), append(strings.Fields("--reuid=65534 --regid=65534 --clear-groups --pdeathsig=KILL"), command.Args...)...)
		}
		command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + folder}
	}
	return &Screen{Process: Start(t, command), path: path}
}

// Shown lists the frame numbers so far, with repeats in a row left out.
func (s *Screen) Shown() []int {
	file, err := os.Open(s.path)
	if err != nil {
		return nil
	}
	defer file.Close()
	for in := bufio.NewReader(io.NewSectionReader(file, s.offset, 1<<62)); ; {
		line, err := in.ReadString('\n')
		if err != nil {
			return slices.Compact(slices.Clone(s.shown))
		}
		var planes []byte
		if _, err := fmt.Sscanf(strings.Replace(line, " C420 ", " ", 1), "YUV4MPEG2 W%d H%d", &s.width, &s.height); err != nil {
			planes = make([]byte, s.width*s.height*3/2)
			if _, err := io.ReadFull(in, planes); err != nil {
				continue
			}
			s.shown = append(s.shown, s.identify(planes))
		}
		s.offset += int64(len(line) + len(planes))
	}
}

func (s *Screen) identify(planes []byte) int {
	area := s.width * s.height
	if number, ok := synth.ReadFrameNumber(&image.Gray{Pix: planes, Stride: s.width, Rect: image.Rect(0, 0, s.width, s.height)}); ok {
		return int(number)
	}
	if luma, cb := planes[0], planes[area]; luma < 80 && cb > 200 && planes[area-1] == luma {
		return Blue
	}
	return Unreadable
}

// AwaitFrame waits until a frame at or after that number has been shown, and returns all so far.
func (s *Screen) AwaitFrame(t testing.TB, number int) (shown []int) {
	t.Helper()
	defer func() {
		if t.Failed() {
			t.Logf("%s showed %v", s.Args[0], shown)
		}
	}()
	Eventually(t, fmt.Sprint("frame ", number), func() bool {
		exited := false
		select {
		case <-s.exited:
			exited = true
		default:
		}
		shown = s.Shown()
		reached := len(shown) > 0 && slices.Max(shown) >= number
		require.True(t, reached || !exited, "the player stopped before frame %d", number)
		return reached
	})
	return shown
}

// Numbers decodes a whole file or URL with ffmpeg, which must find no fault.
func Numbers(t testing.TB, url string) []int {
	t.Helper()
	screen := Play(t, "ffmpeg", url)
	require.Zero(t, screen.AwaitExit(t), screen.Stderr())
	require.Empty(t, screen.Stderr())
	return screen.Shown()
}

// Counting lists first to end-1 for each pair.
func Counting(runs ...[2]int) (numbers []int) {
	for _, run := range runs {
		for n := run[0]; n < run[1]; n++ {
			numbers = append(numbers, n)
		}
	}
	return numbers
}
