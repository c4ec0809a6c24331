//go:build gstreamer

package gstplugin

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"reel/deepstream/adapter/adaptertest"
	"reel/internal/manifest"
	"reel/internal/reeltest"
	"reel/store"
	"reel/video/journal"
)

// The DeepStream adapter is in the plugin's library, so its tests share that build and a Pravega.

var loadAdapter = "load|" + adaptertest.Library()

const loaded = "load PRAVEGA 2.0 signature=0''"

// broker runs a script of adaptertest's program, and returns its answers and its log.
func (r rig) broker(steps ...string) (answers []string, log string) {
	script := strings.ReplaceAll(strings.Join(steps, "\n"), "yard/", r.store.Scope+"/")
	command, err := adaptertest.Broker(r.store.Env, script)
	require.NoError(r, err)
	p := reeltest.Run(r, command)
	require.Zero(r, p.ProcessState.ExitCode())
	return strings.Split(strings.ReplaceAll(strings.TrimSpace(p.Stdout()), r.store.Scope+"/", "yard/"), "\n"), p.Stderr()
}

func (r rig) messages(topic string) []string {
	return adaptertest.Messages(r, r.store, r.store.Name(topic).String())
}

func (r rig) adapterConfig(text string) string {
	path := filepath.Join(r.folder, "broker.ini")
	require.NoError(r, os.WriteFile(path, []byte("[message-broker]\n"+text), 0o600))
	return path
}

func TestAdapterStoresABurstInOrderBeforeItDisconnects(t *testing.T) {
	onBothStores(t, func(r rig) {
		// The buffer is a tenth of the burst, so the sender waits for room while it holds the callback's lock.
		config := r.adapterConfig("fixed-routing-key=gate\nmax-buffer=256KiB")
		answers, _ := r.broker(loadAdapter, "connect|-|"+config, "burst|yard/seen|10000|128", "send|yard/seen|between", "burst|yard/seen|1000|128", "disconnect")
		assert.Equal(r, []string{loaded, "connect ok", "burst 0", "send 0", "burst 0", "disconnect 0 stored=11000 failed=0 refused=0 out-of-order=0"}, answers)

		var want []string
		for i := range 11000 {
			if i == 10000 {
				want = append(want, "between")
			}
			number := strconv.Itoa(i)
			want = append(want, number+strings.Repeat("\x00", 128-len(number)))
		}
		assert.True(r, assert.ObjectsAreEqual(want, r.messages("seen")), "the stream differs from what was sent")
		tags, err := r.store.Tags(r.Context(), r.store.Name("seen"))
		require.NoError(r, err)
		assert.Empty(r, tags)
	})
}

func TestAdapterSharesAProcessWithThePlugin(t *testing.T) {
	onBothStores(t, func(r rig) {
		reeltest.Output(r, r.launch(h264(60, 0)+" ! "+toMP4+" ! pravegasink stream=yard/gate sync=false"))
		// Applications copy adapters into DeepStream's folder.
		library, err := os.ReadFile(adaptertest.Library())
		require.NoError(r, err)
		copied := filepath.Join(r.folder, "libnvds_pravega_proto.so")
		require.NoError(r, os.WriteFile(copied, library, 0o600))

		for topic, load := range map[string][]string{"first": {loadAdapter, "parse"}, "second": {"parse", loadAdapter}, "copied": {"parse", "load|" + copied}} {
			parse := "parse|pravegasrc stream=yard/gate end-mode=latest ! decodebin ! pravegatc table=yard/" + topic + " ! fakesink name=broker"
			steps := strings.Replace(strings.Join(load, "\n"), "parse", parse, 1)
			answers, _ := r.broker(steps, "connect|-|-", "play|yard/"+topic, "disconnect", "unload", loadAdapter, "connect|-|-", "send|yard/"+topic+"|again", "runtimes")
			assert.Equal(r, []string{
				"connect ok", "play eos", "disconnect 0 stored=60 failed=0 refused=0 out-of-order=0", "unload 0", loaded, "connect ok", "send 0", "runtimes 1",
			}, answers[2:], topic)

			messages := r.messages(topic)
			require.Len(r, messages, 61)
			for i, message := range messages[:60] {
				pts, err := strconv.ParseInt(message, 10, 64)
				require.NoError(r, err)
				assert.InDelta(r, float64(i)/30, float64(pts-int64(t0))/1e9, 0.002)
			}
		}
	})
}

func TestAdapterSubscribes(t *testing.T) {
	onBothStores(t, func(r rig) {
		require.NoError(r, r.store.CreateScope(r.Context(), r.store.Scope))
		require.NoError(r, r.store.CreateStream(r.Context(), r.store.Name("wide"), store.StreamConfig{Segments: 3}))
		answers, _ := r.broker(loadAdapter, "connect|-|-", "send|yard/old|before", "send|yard/wide|before",
			"subscribe|a|yard/old|yard/wide", "send|yard/old|one", "await|1", "send|yard/wide|two", "await|2",
			// nvmsgbroker's library repeats the whole list to add a topic.
			"subscribe|b|yard/old|yard/wide|yard/future", "send|yard/future|three", "await|3", "send|yard/old|disconnect", "await|4", "disconnect")
		assert.Equal(r, []string{
			"received 0 yard/old 3 'one' a", "received 0 yard/wide 3 'two' a", "received 0 yard/future 5 'three' b", "received 0 yard/old 10 'disconnect' b",
		}, startingWith("received", answers))
		assert.Equal(r, []string{"disconnect from a callback 1", "disconnect 0 stored=0 failed=0 refused=0 out-of-order=0"}, startingWith("disconnect", answers))

		answers, _ = r.broker(loadAdapter, "connect|-|"+r.adapterConfig("start-mode=earliest"), "subscribe|c|yard/wide", "await|2", "disconnect")
		assert.Equal(r, []string{"received 0 yard/wide 6 'before' c", "received 0 yard/wide 3 'two' c"}, startingWith("received", answers))
	})
}

func startingWith(word string, lines []string) (found []string) {
	for _, line := range lines {
		if strings.HasPrefix(line, word) {
			found = append(found, line)
		}
	}
	return found
}

func TestAdapterNamesWhatIsWrong(t *testing.T) {
	r := onFolder(t)
	reeltest.Output(r, r.launch(h264(5, 0)+" ! "+toMP4+" ! pravegasink stream=yard/gate sync=false"))
	closed, err := reeltest.FreeAddress()
	require.NoError(t, err)
	const nothingSent = " stored=0 failed=0 refused=2 out-of-order=0"
	cases := []struct{ step, answer, logged string }{
		{loadAdapter, loaded, ""},
		{"connect|tcp://" + closed + "|-", "connect NULL", "to use a folder and no server"},
		{"connect|file://folder|-", "connect NULL", "with three slashes"},
		{"connect|-|/missing.ini", "connect NULL", "/missing.ini: no such file"},
		{"send|yard/seen|text", "send 1", "not that of an open connection"},
		{"connect|-|" + r.adapterConfig("allow-create-scope=false"), "connect ok", ""},
		{"send|seen|text", "send 2", "write it as scope/stream"},
		{"send|-|text", "send 2", ""},
		{"burst|elsewhere/seen|1|8", "burst 2", "allow-create-scope is false"},
		{"send|yard/gate|text", "send 2", "is a recording"},
		{"send|yard/gate-index|text", "send 2", "belong to indexes"},
		{"send|yard/seen|-", "send 1", "must not be NULL"},
		{fmt.Sprintf("burst|yard/seen|1|%d", store.MaxEventSize+1), "burst 1", "a message of 8388601 bytes"},
		{"subscribe|a", "subscribe 1", "at least one topic"},
		{"subscribe|a|yard/seen|seen", "subscribe 2", ""},
		{"disconnect", "disconnect 0" + nothingSent, ""},
		{"disconnect", "disconnect 1" + nothingSent, ""},
	}
	var steps []string
	for _, c := range cases {
		steps = append(steps, c.step)
	}
	answers, log := r.broker(steps...)
	require.Len(t, answers, len(cases))
	for i, c := range cases {
		assert.Equal(t, c.answer, answers[i], c.step)
		assert.Contains(t, log, c.logged, c.step)
	}
	assert.Contains(t, reeltest.Output(t, reeltest.Reel(t, r.store.Env, "check")), "yard/gate")
}

// The example runs with another decoder, and the C program in the place of NVIDIA's elements.
func TestAdapterExample(t *testing.T) {
	r := onFolder(t)
	files, err := manifest.Read([]string{"../examples/deepstream"}, nil)
	require.NoError(t, err)
	resources, err := manifest.Parse(files, "yard")
	require.NoError(t, err)
	require.Len(t, resources, 1)
	assert.Equal(t, []string{"CAMERA", "WIDTH", "HEIGHT"}, resources[0].Parameters())
	command := strings.Join(resources[0].Command(map[string]string{"CAMERA": "gate", "REEL": reeltest.Root()})[1:], " ")
	command = strings.NewReplacer("/share/reel/", "/", "/lib/reel/", "/lib/", "start-mode=latest", "end-mode=latest").Replace(command)
	parts := regexp.MustCompile(`(.*) nvv4l2decoder .* nvmsgconv config=(\S+) .* proto-lib=(\S+) config=(\S+) topic=(\S+)`).FindStringSubmatch(command)
	require.NotNil(t, parts, command)
	assert.FileExists(t, parts[2])

	reeltest.Output(r, r.launch(h264(30, 0)+" ! "+toMP4+" ! pravegasink stream=yard/gate sync=false"))
	_, log := r.broker("parse|"+parts[1]+" avdec_h264 ! fakesink name=broker", "load|"+parts[3], "connect|-|"+parts[4], "play|"+parts[5], "disconnect")
	assert.NotContains(t, log, "nvds_pravega_proto")
	assert.Len(t, r.messages("gate-events"), 30)
	tags, err := r.store.Tags(r.Context(), r.store.Name("gate-events"))
	require.NoError(t, err)
	assert.Equal(t, []string{journal.Tag}, tags)

	message := `{"@timestamp": "2001-02-03T04:00:00.500Z", "sensor": {"id": "camera"}, "event": {"type": "moving"},` +
		`"object": {"id": "7", "person": {"confidence": 0.9}, "bbox": {"topleftx": 1, "toplefty": 2, "bottomrightx": 30, "bottomrighty": 40}}}`
	r.broker(loadAdapter, "connect|-|-", "send|yard/gate-events|"+message)
	assert.Contains(t, reeltest.Output(t, reeltest.Reel(t, r.store.Env, "events", "yard/gate")), "person")
}
