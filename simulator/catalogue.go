package simulator

import (
	"maps"
	"slices"
	"time"
)

const (
	disconnect   = "disconnect"
	stall        = "stall"
	packetLoss   = "packet-loss"
	audioG711    = "audio-g711"
	tsJump       = "ts-jump"
	sdpParams    = "sdp-params"
	sdpMalformed = "sdp-malformed"
	authVariants = "auth-variants"
	longGOP      = "long-gop"
	markerQuirks = "marker-quirks"
	bFrames      = "b-frames"
	clockDrift   = "clock-drift"
	cameraClock  = "camera-clock"
	keepalive    = "keepalive"
	spsChange    = "sps-change"
	audioAbsent  = "audio-absent"
	connLimit    = "conn-limit"
	burst        = "burst"
	variableFPS  = "variable-fps"
	rtspQuirks   = "rtsp-quirks"
	oddPacking   = "odd-packing"
	tsWrap       = "ts-wrap"
	ssrcChange   = "ssrc-change"
	endless      = "endless"
	huge         = "huge"
)

const (
	year    = 365 * 24 * time.Hour
	forever = 50 * year
)

// knob is a number that tunes a fault. Durations count nanoseconds.
type knob struct {
	name               string
	usual, least, most float64
	isDuration         bool
}

func numberKnob(name string, usual, least, most float64) knob {
	return knob{name, usual, least, most, false}
}

func durationKnob(name string, usual, least, most time.Duration) knob {
	return knob{name, float64(usual), float64(least), float64(most), true}
}

func afterKnob(usual time.Duration) knob { return durationKnob("after", usual, 0, year) }

// instant is the timing of a fault that strikes and is over.
func instant(more ...knob) []knob {
	return append(more, afterKnob(5*time.Second), durationKnob("every", 0, 0, year))
}

// lasting is the timing of a fault that holds for a while.
func lasting(after, length time.Duration, more ...knob) []knob {
	return append(more, afterKnob(after), durationKnob("for", length, 0, forever), durationKnob("every", 0, 0, year))
}

type faultSpec struct {
	variants []string // the first is the default
	knobs    []knob
}

var catalogue = map[string]faultSpec{
	disconnect:   {[]string{"close", "reset"}, lasting(5*time.Second, 5*time.Second)},
	stall:        {[]string{"video", "silent", "no-pictures", "stuck"}, lasting(5*time.Second, 15*time.Second)},
	packetLoss:   {[]string{"random", "key", "frame", "reorder"}, lasting(0, forever, numberKnob("percent", 2, 0, 100))},
	audioG711:    {[]string{"pcma", "pcmu", "g726"}, nil},
	tsJump:       {[]string{"all", "video", "audio"}, instant(durationKnob("by", time.Hour, -6*time.Hour, 6*time.Hour))},
	sdpParams:    {[]string{"absent", "empty", "garbage", "outdated", "sdp-only"}, nil},
	sdpMalformed: {[]string{"origin", "connection", "aac-config", "metadata", "talk-back", "send-only"}, nil},
	authVariants: {[]string{"md5", "md5-qop", "sha256", "sha256-qop", "basic"}, nil},
	longGOP:      {[]string{"irregular"}, lasting(2*time.Second, forever, durationKnob("gap", 20*time.Second, 0, time.Hour))},
	markerQuirks: {[]string{"sei", "params", "early", "never"}, nil},
	bFrames:      {[]string{"even", "uneven"}, nil},
	clockDrift:   {[]string{"all", "video", "audio"}, []knob{numberKnob("ppm", 200, -200_000, 200_000)}},
	cameraClock:  {[]string{"wrong-date", "step", "missing", "late", "malformed"}, instant(durationKnob("by", -24*time.Hour, -2*forever, 2*forever))},
	keepalive: {
		[]string{"strict", "reject", "silent", "cseq", "ignore", "ignore-options"},
		[]knob{durationKnob("timeout", 15*time.Second, time.Second, time.Hour)},
	},
	spsChange:   {[]string{"resolution", "profile", "pps"}, instant()},
	audioAbsent: {[]string{"never", "stops", "late", "early"}, []knob{afterKnob(5 * time.Second)}},
	connLimit:   {[]string{"refuse", "reset"}, []knob{numberKnob("max", 1, 0, 1000), durationKnob("linger", 10*time.Second, 0, time.Hour)}},
	burst:       {[]string{"pause", "start"}, lasting(5*time.Second, 3*time.Second)},
	variableFPS: {[]string{"slow"}, lasting(5*time.Second, 10*time.Second, numberKnob("fps", 2, 1, 240))},
	rtspQuirks:  {[]string{"absolute", "no-control", "query", "private", "no-reason", "field-order"}, nil},
	oddPacking:  {[]string{"joined", "joined-short", "aggregated", "jumbo", "large"}, []knob{numberKnob("bytes", 3e6, 16, 256e6)}},
	tsWrap:      {[]string{"both"}, []knob{afterKnob(2 * time.Second)}},
	ssrcChange:  {[]string{"timed", "key", "rebase"}, instant()},
	endless:     {[]string{"frame", "slices", "reply"}, lasting(5*time.Second, forever)},
	huge:        {[]string{"frame", "reply"}, instant(numberKnob("bytes", 20e6, 16, 256e6))},
}

// Faults lists every fault in each of its variants, as "ID:variant", sorted by ID.
func Faults() []string {
	var all []string
	for _, id := range slices.Sorted(maps.Keys(catalogue)) {
		for _, variant := range catalogue[id].variants {
			all = append(all, id+":"+variant)
		}
	}
	return all
}
