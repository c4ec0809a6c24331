package simulator

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

var clipFolder string

func TestMain(m *testing.M) {
	var err error
	if clipFolder, err = os.MkdirTemp("", "reel-clips"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(clipFolder)
	m.Run()
}

func runTool(name string, args ...string) (stdout []byte, stderr string, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	var messages bytes.Buffer
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Stderr = &messages
	if stdout, err = cmd.Output(); err != nil {
		err = fmt.Errorf("%s (`make test` installs it): %w: %s", name, err, &messages)
	}
	return stdout, messages.String(), err
}

// ffmpeg returns its output, and fails the test on any error message.
func ffmpeg(t testing.TB, args string) []byte {
	t.Helper()
	stdout, stderr, err := runTool("ffmpeg", strings.Fields("-nostdin -v error "+args)...)
	require.NoError(t, err)
	require.Empty(t, stderr)
	return stdout
}

// Each clip is one second of 25 frames, with a tone in its second half if it has audio.
const (
	clipLength = 25
	clipVideo  = "-f lavfi -i testsrc2=size=320x240:rate=25:duration=1 "
	clipAudio  = "-f lavfi -i aevalsrc=gte(t\\,0.5)*sin(3000*t):sample_rate=48000:duration=1 "
	x265       = "-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=10:min-keyint=10:"
)

var clips = map[string]func() (string, error){
	"h264":       encodeOnce("h264", clipVideo+"-c:v libx264 -g 10 -bf 3 -b_strategy 0"),
	"fragmented": encodeOnce("fragmented", clipVideo+clipAudio+"-c:v libx264 -g 10 -c:a aac -movflags frag_keyframe+empty_moov+delay_moov"),
	"aac":        encodeOnce("aac", clipVideo+clipAudio+"-c:v libx264 -g 10 -c:a aac"),
	"h265-opus":  encodeOnce("h265-opus", clipVideo+clipAudio+x265+"open-gop=0 -tag:v hvc1 -c:a libopus"),
	"open-gop":   encodeOnce("open-gop", clipVideo+x265+"open-gop=1:repeat-headers=1:info=0"),
	"sound-only": encodeOnce("sound-only", clipAudio),
}

func encodeOnce(name, args string) func() (string, error) {
	return sync.OnceValues(func() (string, error) {
		path := filepath.Join(clipFolder, name+".mp4")
		_, _, err := runTool("ffmpeg", append(strings.Fields("-nostdin -v error "+args), path)...)
		return path, err
	})
}

// clipPath is empty for an empty name, which selects the test card.
func clipPath(t testing.TB, name string) string {
	t.Helper()
	if name == "" {
		return ""
	}
	path, err := clips[name]()
	require.NoError(t, err)
	return path
}

func listen(t testing.TB, config Config) *Server {
	t.Helper()
	config.Listen = "127.0.0.1:0"
	server, err := Start(config)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, server.Close()) })
	return server
}
