//go:build gstreamer

package gstplugin

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/internal/reeltest"
	"reel/video/fmp4"
)

// statusField is a field of /proc/PID/status, or empty once the process is gone.
func statusField(process *reeltest.Process, name string) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", process.Process.Pid)) // an error means that it is gone
	_, rest, _ := strings.Cut(string(status), name+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

// peakKiB runs a pipeline, and returns the most resident memory that it used.
func (r rig) peakKiB(pipeline string, input io.Reader) (peak int) {
	command := r.launch(pipeline)
	command.Stdin = input
	process := reeltest.Start(r, command)
	for ; ; time.Sleep(5 * time.Millisecond) {
		if _, err := fmt.Sscan(statusField(process, "VmHWM"), &peak); err != nil {
			break
		}
	}
	require.Zero(r, process.AwaitExit(r))
	return peak
}

func TestAMillionBuffersLeaveMemoryFlat(t *testing.T) {
	r := onFolder(t).with("GOGC=10") // so that the Go heap has its final size early
	var init []byte
	for frame := range (reeltest.Footage{Epoch: t0}).Buffers(0, 1) {
		init, _ = fmp4.SplitInit(bytes.Clone(frame.Payload))
	}
	fragment := fmp4.AppendFragment(nil, 1, []fmp4.TrackRun{{TrackID: fmp4.VideoTrackID, Samples: []fmp4.Sample{{Duration: 1, Size: 1}}, Data: []byte{0}}})
	thousand := bytes.Repeat(fragment, 1000)
	peaks := func(count int) map[string]int {
		fragments := []io.Reader{bytes.NewReader(init)}
		for range count / 1000 {
			fragments = append(fragments, bytes.NewReader(thousand))
		}
		name := fmt.Sprint("yard/", count)
		return map[string]int{
			"timestampcvt and pravegasink": r.peakKiB(fmt.Sprintf("fakesrc num-buffers=%d sizetype=fixed sizemax=20 datarate=600 format=time ! %s ! pravegasink stream=%s sync=false seal=true", count, fromT0, name), nil),
			"pravegasrc and pravegatc":     r.peakKiB("pravegasrc stream="+name+" ! pravegatc table="+name+" ! fakesink", nil),
			"fragmp4pay":                   r.peakKiB(fmt.Sprintf("fdsrc blocksize=%d ! fragmp4pay ! fakesink", len(fragment)), io.MultiReader(fragments...)),
		}
	}
	few, many := peaks(100_000), peaks(1_000_000)
	assert.EqualValues(r, 1_000_000*40, r.tail("1000000"))
	for elements, peak := range many {
		t.Logf("%s: %d KiB at a hundred thousand buffers, %d KiB at a million", elements, few[elements], peak)
		assert.Less(r, peak-few[elements], 6<<10, "%s: a leak of 8 bytes a buffer would be this much", elements)
	}
}
