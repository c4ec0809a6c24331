package timeline

import (
	"math"
	"time"

	"reel/index"
	"reel/recorder/rtpread"
)

// Second is the rate of every time in this package, which counts in video ticks.
const Second = 90000

const (
	millisecond = Second / 1000
	defaultStep = Second / 30
	// A track that arrives this much earlier than ever before has not: its clock jumped.
	jumpAllowance = 250 * millisecond
	// Until the pace is known, a buffered burst at a low frame rate looks like such a jump.
	startAllowance = 10 * Second
	leadWindow     = 4 * Second
	reorderSteps   = 17
)

// Arrival is when a packet was read, by both of the host's clocks.
type Arrival struct {
	Monotonic time.Duration
	Wall      index.Time
}

func (a Arrival) monotonic() int64 { return index.Time(a.Monotonic).Ticks(Second) }

// Track turns one track's RTP timestamps into media time, which neither wraps nor
// jumps. It believes the camera about the spacing of frames unless their arrival
// proves it wrong.
type Track struct {
	rate      int64
	observed  int64
	timestamp uint32
	count     int64 // timestamp, unwrapped
	// Media time is base, plus the counts since baseCount at pace.
	base, baseCount int64
	pace            pace

	newest, newestAt int64
	// step is the time per frame; sinceNewest counts the frames that share the last advance.
	step, sinceNewest int64
	// Reordered frames advance in uneven strides, so their step is a fading mean.
	fadingAdvance, fadingFrames int64
	settled                     bool

	// The greatest media time less arrival time, in this window and the last.
	lead, earlierLead, windowEnd int64

	// The camera's wall clock less media time, as of its last sender report.
	cameraClock int64
	reported    bool
	early       *rtpread.SenderReport
}

// NewTrack takes the track's RTP clock rate.
func NewTrack(rate uint32) *Track {
	return &Track{rate: int64(rate), pace: pace{factor: 1}, step: defaultStep, lead: math.MinInt64, earlierLead: math.MinInt64}
}

func (t *Track) mediaTime(timestamp uint32) (count, media int64) {
	count = t.count + int64(int32(timestamp-t.timestamp))
	return count, t.base + int64(math.Round(float64(count-t.baseCount)*Second/float64(t.rate)*t.pace.factor))
}

// Observe returns the media time of a frame.
func (t *Track) Observe(timestamp uint32, at Arrival, mayReorder bool) (media int64) {
	now := at.monotonic()
	if t.observed++; t.observed == 1 {
		t.timestamp, t.newestAt, t.windowEnd = timestamp, now, now+leadWindow
	}
	t.count, media = t.mediaTime(timestamp)
	t.timestamp = timestamp
	t.sinceNewest++
	if t.observed > 1 && t.jumped(media, now, mayReorder) {
		media = t.spliceAt(media, now)
	} else if media > t.newest {
		t.measureStep(media-t.newest, mayReorder)
	}
	if media >= t.newest {
		t.newest, t.newestAt, t.sinceNewest = media, now, 0
	}
	if now >= t.windowEnd {
		if t.settled && t.pace.judge(t.lead-t.earlierLead, now-t.windowEnd+leadWindow) {
			t.base, t.baseCount = media, t.count
		}
		t.lead, t.earlierLead, t.windowEnd, t.settled = math.MinInt64, t.lead, now+leadWindow, true
	}
	t.lead = max(t.lead, media-now)
	if report := t.early; report != nil {
		t.early = nil
		t.Report(*report)
	}
	return media
}

func (t *Track) measureStep(advance int64, mayReorder bool) {
	const precision, fading = 64, 8
	if !mayReorder {
		t.fadingAdvance, t.fadingFrames = 0, 0
	}
	t.fadingAdvance += precision*advance - t.fadingAdvance/fading
	t.fadingFrames += precision*t.sinceNewest - t.fadingFrames/fading
	t.step = t.fadingAdvance / t.fadingFrames
}

func (t *Track) jumped(media, now int64, mayReorder bool) bool {
	reordering := int64(0)
	if mayReorder {
		reordering = reorderSteps * t.step
	}
	allowance := jumpAllowance + 2*t.step + reordering
	if !t.settled && t.observed <= 2 {
		allowance = startAllowance
	}
	advance := media - t.newest
	return advance == 0 || advance < -reordering || advance > allowance && media-now-t.Lead() > allowance
}

// spliceAt continues from the newest frame: by the usual step, unless arrival clearly says otherwise.
func (t *Track) spliceAt(media, now int64) int64 {
	elapsed := now - t.newestAt
	advance := max(t.step, 1)
	if elapsed > 2*(t.step+index.Time(rtpread.TickInterval).Ticks(Second)) {
		advance = elapsed
	}
	// A camera whose timestamps never move gets its pace from arrival alone.
	t.step += (min(elapsed, Second) - t.step) / 8
	correction := t.newest + advance - media
	t.base += correction
	return media + correction
}

// Lead is media time less arrival time for the least delayed of the recent frames.
func (t *Track) Lead() int64 { return max(t.lead, t.earlierLead) }

// Pace is what the camera's time spans are multiplied by, which is 1 unless its clock runs at quite the wrong rate.
func (t *Track) Pace() float64 { return t.pace.factor }

// Step is the present time per frame.
func (t *Track) Step() int64 { return t.step }

// Report takes an RTCP sender report.
func (t *Track) Report(report rtpread.SenderReport) {
	if t.observed == 0 {
		early := report
		t.early = &early
		return
	}
	// Unsigned arithmetic carries NTP time over its wrap in 2036.
	seconds, fraction := uint32(report.NTP>>32)-index.NTPEpochOffset, report.NTP&math.MaxUint32
	wall := index.FromUTC(time.Unix(int64(seconds), int64(fraction*uint64(time.Second)>>32)))
	// A report that is not about the present media time straddles a jump, or is nonsense.
	if _, media := t.mediaTime(report.Timestamp); abs(media-t.newest) < startAllowance {
		t.cameraClock, t.reported = wall.Ticks(Second)-media, true
	}
}

// OffsetTo is what to add to this track's media time to get the other's. Sender
// reports say exactly; arrival says roughly, and overrules reports that it contradicts.
func (t *Track) OffsetTo(other *Track) int64 {
	const plausible = 500 * millisecond
	byArrival := other.Lead() - t.Lead()
	if byReports := t.cameraClock - other.cameraClock; t.reported && other.reported && abs(byReports-byArrival) < plausible {
		return byReports
	}
	return byArrival
}

func abs(n int64) int64 { return max(n, -n) }
