package recorder_test

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"reel/recorder"
	"reel/recorder/picture"
	"reel/simulator"
)

// trial is how to stage a fault, and what to expect of it beyond the common verdict.
type trial struct {
	query string
	// lasts is how long after the start the fault is over.
	lasts   time.Duration
	prepare func(*rig)
	allow   allowance
	// state is one that the recorder must have shown; loss a cause that it must have counted.
	state recorder.State
	loss  picture.Loss
	// reconnects says that more than one connection is expected.
	reconnects bool
}

const strike = "&after=1200ms"

func withAudio(r *rig) { r.config.Audio = true }

func impatient(r *rig) { r.config.StallTimeout = 3 * time.Second }

// trials is keyed by ID:variant, or else by ID. A fault without an entry just has to be survived.
var trials = map[string]trial{
	"disconnect":       {query: strike + "&for=1s", lasts: 2500 * time.Millisecond, state: recorder.CameraError, reconnects: true},
	"disconnect:reset": {query: strike + "&for=1s", lasts: 2500 * time.Millisecond, state: recorder.CameraError, reconnects: true, allow: allowance{missing: 30}},
	"stall":            {query: strike + "&for=4s&audio=pcma", lasts: 5500 * time.Millisecond, state: recorder.Stalled, prepare: withAudio},
	"stall:stuck":      {query: strike + "&for=1s", lasts: 4500 * time.Millisecond, state: recorder.Stalled, prepare: impatient, reconnects: true},
	"packet-loss":      {query: strike + "&for=1500ms&percent=15&target_rate_kilobytes_per_sec=0&width=1280&height=720", lasts: 3 * time.Second, loss: picture.PacketLoss},
	"packet-loss:reorder": {
		query: "&percent=30&target_rate_kilobytes_per_sec=200", lasts: 2 * time.Second, prepare: func(r *rig) { r.config.Camera.UDP = true },
	},
	"burst:pause":      {query: strike + "&for=2s", lasts: 3500 * time.Millisecond},
	"burst:start":      {query: "&for=4s"},
	"conn-limit":       {query: ",disconnect" + strike + "&for=300ms&linger=2s", lasts: 3500 * time.Millisecond, state: recorder.CameraError, reconnects: true},
	"keepalive":        {query: "&timeout=4s", lasts: 5 * time.Second},
	"keepalive:ignore": {query: "&timeout=3s", lasts: 8 * time.Second, reconnects: true},
	"auth-variants":    {prepare: func(r *rig) { r.config.Camera.User, r.config.Camera.Password = "user", simulator.FaultPassword }},
	"sdp-malformed":    {prepare: withAudio},
	"ts-jump":          {query: strike + "&audio=pcmu", lasts: 1500 * time.Millisecond, prepare: withAudio},
	"ts-wrap":          {query: strike, lasts: 2 * time.Second},
	"ssrc-change":      {query: strike, lasts: 1500 * time.Millisecond},
	"clock-drift":      {query: "&ppm=500&audio=pcma", prepare: withAudio},
	"camera-clock":     {query: strike, lasts: 2500 * time.Millisecond},
	"variable-fps":     {query: strike + "&for=5s&variable-fps.fps=1", lasts: 6500 * time.Millisecond},
	"long-gop":         {query: strike + "&gap=8s&for=6s", lasts: 7500 * time.Millisecond, prepare: impatient},
	"sps-change":       {query: strike + "&every=1s", lasts: 3500 * time.Millisecond},
	"audio-g711":       {prepare: withAudio},
	"audio-absent":     {query: strike, lasts: 3 * time.Second, prepare: withAudio},
	"odd-packing":      {query: "&bytes=2e6"},
	"endless":          {query: strike + "&for=4s", lasts: 5500 * time.Millisecond, prepare: impatient, reconnects: true},
	"huge":             {query: strike + "&bytes=8e6&every=4s", loss: picture.TooLarge, allow: allowance{missing: 60}},
}

func TestEveryCameraFault(t *testing.T) {
	for _, fault := range simulator.Faults() {
		id, _, _ := strings.Cut(fault, ":")
		c, found := trials[fault]
		if !found {
			c = trials[id]
		}
		t.Run(fault, func(t *testing.T) {
			if strings.HasSuffix(fault, ":reply") {
				expectCutOff(t, fault)
			} else {
				c.run(t, fault)
			}
		})
	}
}

// expectCutOff is for a camera that can never be recorded, beside one that can.
func expectCutOff(t *testing.T, fault string) {
	t.Parallel()
	bad, good := newRig(t, simulator.Config{}, "after=0s&fault="+fault), newRig(t, simulator.Config{}, "")
	bad.start()
	good.start()
	bad.awaitState(recorder.CameraError, "over 128 KiB")
	good.awaitFrames(30)
	good.judge(allowance{})
}

func TestFaultsInCompany(t *testing.T) {
	for faults, c := range map[string]trial{
		"disconnect,sps-change":        trials["disconnect"],
		"packet-loss,b-frames":         trials["packet-loss"],
		"long-gop,variable-fps":        {query: strike + "&for=6s&gap=8s&variable-fps.fps=1", lasts: 7500 * time.Millisecond},
		"stall,burst":                  {query: "&stall.after=1s&stall.for=1s&burst.after=2500ms&burst.for=2s", lasts: 5 * time.Second},
		"ts-jump,b-frames":             {query: strike + "&by=-1h", lasts: 1500 * time.Millisecond},
		"ts-jump,ts-wrap,ssrc-change":  {query: strike + "&by=-3s&every=700ms", lasts: 3 * time.Second},
		"marker-quirks:never,b-frames": {},
	} {
		t.Run(faults, func(t *testing.T) { c.run(t, faults) })
	}
}

func (c trial) run(t *testing.T, faults string) {
	t.Parallel()
	r := newRig(t, simulator.Config{}, "key_frame_interval_max=15&fault="+faults+c.query)
	if c.prepare != nil {
		c.prepare(r)
	}
	r.start()
	time.Sleep(cmp.Or(c.lasts, 500*time.Millisecond))
	r.await("the loss", func(s recorder.Status) bool { return c.loss == "" || s.Lost[c.loss] > 0 })
	r.awaitFrames(20)
	r.judge(c.allow)

	status := r.Status()
	if c.state != "" {
		require.Contains(t, r.states, c.state)
	}
	if !c.reconnects {
		require.EqualValues(t, 1, status.Connections)
	}
	require.Positive(t, r.ledger().Teardowns)
	require.Less(t, strings.Count(r.log.String(), "\n"), 20)
	require.NotContains(t, r.log.String(), simulator.FaultPassword)
}
