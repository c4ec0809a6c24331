package reeltest

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// FFmpeg prepares a quiet ffmpeg that does not read its input.
func FFmpeg(t testing.TB, args ...string) *exec.Cmd {
	return exec.Command(Tool(t, "ffmpeg"), append([]string{"-nostdin", "-v", "error"}, args...)...)
}

// Clip encodes an MP4 file from ffmpeg's arguments, given as words.
func Clip(t testing.TB, args string) string {
	path := filepath.Join(t.TempDir(), "clip.mp4")
	Output(t, FFmpeg(t, append(strings.Fields(args), path)...))
	return path
}

// Pictures decodes an input, which must give no error, and returns a hash of each
// picture in display order. The arguments end with the input's name.
func Pictures(t testing.TB, input ...string) []string {
	t.Helper()
	last := len(input) - 1
	p := Run(t, FFmpeg(t, slices.Concat(input[:last], []string{"-i", input[last]},
		strings.Fields("-map 0:v -fps_mode passthrough -enc_time_base -1 -autoscale 0 -f framemd5 -"))...))
	require.Zero(t, p.ProcessState.ExitCode(), p.Stderr())
	require.Empty(t, p.Stderr(), "ffmpeg found fault with %s", input[last])
	var hashes []string
	for line := range strings.Lines(p.Stdout()) {
		if fields := strings.Fields(line); !strings.HasPrefix(line, "#") {
			hashes = append(hashes, fields[len(fields)-1])
		}
	}
	return hashes
}
