package simulator

import (
	"fmt"
	"math"
	"math/rand/v2"
	"net/url"
	"strconv"
	"time"

	"reel/video/synth"
)

// bFrameRun is the number of B-frames between two reference frames.
const bFrameRun = 2

// card is the test card as a source.
type card struct {
	formats     [2]synth.Format // before and after an sps-change
	showClock   bool
	keyInterval int64
	frameBudget float64 // bytes
	faults      faults
	seed        uint64
}

func newCard(query url.Values, defaults Config, faults faults, seed uint64) (*card, error) {
	var err error
	number := func(name string, fallback, least, most float64) float64 {
		value, parseErr := strconv.ParseFloat(query.Get(name), 64)
		if parseErr != nil || math.IsNaN(value) {
			value = fallback
		}
		if !(value >= least && value <= most) {
			err = fmt.Errorf("%s must be from %v to %v, not %v", name, least, most, value)
		}
		return value
	}
	format := synth.Format{
		Width:   int(number("width", float64(defaults.Width), 16, 8192)),
		Height:  int(number("height", float64(defaults.Height), 16, 4320)),
		FPS:     int(number("fps", defaults.FPS, 1, 240)),
		BFrames: faults[bFrames] != nil, UnevenOrder: faults[bFrames].is("uneven"),
	}
	c := &card{
		formats:     [2]synth.Format{format, changedFormat(format, faults[spsChange])},
		keyInterval: int64(number("key_frame_interval_max", float64(defaults.KeyFrameIntervalMax), 1, 100_000)),
		frameBudget: 1000 * number("target_rate_kilobytes_per_sec", defaults.TargetRateKilobytesPerSec, 0, 12_500) / float64(format.FPS),
		showClock:   *defaults.ShowClock, faults: faults, seed: seed,
	}
	if show, parseErr := strconv.ParseBool(query.Get("show_clock")); parseErr == nil {
		c.showClock = show
	}
	if err != nil {
		return nil, err
	}
	return c, format.Validate()
}

func changedFormat(f synth.Format, change *fault) synth.Format {
	if change.is("resolution") {
		if f.Width > 640 || f.Height > 640 {
			f.Width, f.Height = f.Width/4*2, f.Height/4*2
		} else {
			f.Width, f.Height = 2*f.Width, 2*f.Height
		}
	}
	if change.is("profile") {
		f.Profile = synth.High
	}
	f.AlternatePPS = change.is("pps")
	return f
}

func (c *card) traits() traits {
	t := traits{codec: H264, fps: float64(c.formats[0].FPS), period: c.offset(c.keyInterval)}
	if c.formats[0].BFrames {
		t.delay = bFrameRun
	}
	return t
}

func (c *card) offset(number int64) time.Duration {
	return time.Duration(number) * time.Second / time.Duration(c.formats[0].FPS)
}

func (c *card) plan(index int64, t *timeline) frame {
	f := frame{index: index, number: index, kind: synth.Predicted}
	position := index % c.keyInterval
	if position > 0 && c.formats[0].BFrames {
		// Each run is sent with its last picture first, and no run reaches past the next key frame.
		if (position-1)%(bFrameRun+1) == 0 {
			f.number += min(bFrameRun, c.keyInterval-1-position)
		} else {
			f.number, f.kind = index-1, synth.Bidirectional
		}
	}
	f.captured = t.captured(f.number)
	if position == 0 && c.keepsKey(index/c.keyInterval, f.captured) {
		f.kind = synth.Key
	}
	return f
}

// keepsKey thins out key frames under long-gop: one is left, at a random place, in each long stretch.
func (c *card) keepsKey(ordinal int64, at time.Time) bool {
	f := c.faults[longGOP]
	if !f.active(at) {
		return true
	}
	stretch := max(1, int64(f.duration("gap")/c.traits().period))
	return ordinal%stretch == rand.New(rand.NewPCG(c.seed, uint64(ordinal/stretch))).Int64N(stretch/2+1)
}

func (c *card) formatAt(at time.Time) synth.Format {
	return c.formats[c.faults[spsChange].strikes(at)%2]
}

func (c *card) parameterSets(at time.Time) [][]byte {
	return [][]byte{c.formatAt(at).SPS(), c.formatAt(at).PPS()}
}

func (c *card) newEncoder() encoder { return &cardEncoder{card: c} }

type cardEncoder struct {
	card          *card
	format        synth.Format
	pictures      *synth.Card
	parameterSets [][]byte
	unspent       float64 // bytes of the target rate not yet sent

	stamp, slice, filler []byte
	units                [3][]byte
}

func (e *cardEncoder) encode(f frame) (parameterSets, units [][]byte) {
	if format := e.card.formatAt(f.captured); e.pictures == nil || f.key() && format != e.format {
		e.pictures, _ = synth.NewCard(format, e.card.showClock) // newCard has checked the format
		e.format, e.parameterSets = format, e.card.parameterSets(f.captured)
	}
	e.stamp = f.stamp().AppendH264(e.stamp[:0])
	e.slice = e.pictures.AppendPicture(e.slice[:0], f.kind, f.stamp())
	units = append(e.units[:0], e.stamp, e.slice)
	if f.key() { // each GOP starts afresh, so that all clients get the same bytes whenever they joined
		e.unspent = -float64(totalSize(e.parameterSets))
	}
	e.unspent += e.card.frameBudget - float64(totalSize(units))
	if size := int(e.unspent); size >= synth.MinFiller {
		e.filler = synth.AppendFiller(e.filler[:0], size)
		e.unspent -= float64(size)
		units = append(units, e.filler)
	}
	return e.parameterSets, units
}
