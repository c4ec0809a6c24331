package timeline

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/index"
	"reel/recorder/rtpread"
)

const epoch = index.Time(1704067237_000000000)

// scene is a camera and a network in simulated time.
type scene struct {
	length, step time.Duration
	// clock is the camera's RTP clock, delay the network's, and hostError the host's, at a true time.
	clock, delay, hostError func(time.Duration) time.Duration
}

type placed struct {
	captured time.Duration
	ticks    int64
	restart  bool
}

func (p placed) error() time.Duration {
	return index.FromTicks(p.ticks, Second).Sub(epoch) - p.captured
}

func orZero(f func(time.Duration) time.Duration, at time.Duration) time.Duration {
	if f == nil {
		return 0
	}
	return f(at)
}

func from(moment, by time.Duration) func(time.Duration) time.Duration {
	return func(at time.Duration) time.Duration {
		if at < moment {
			return 0
		}
		return by
	}
}

// play reads on the tick, as the recorder does. The RTP clock starts just short of its wrap.
func (s scene) play() (frames []placed) {
	random, line := rand.New(rand.NewPCG(1, 2)), New(LocalClock, Second)
	dated := 0
	var next, due time.Duration
	schedule := func() { due = max(due, next+orZero(s.delay, next)+time.Duration(random.Int64N(20e6))) }
	schedule()
	for now := due; next < s.length; now += rtpread.TickInterval {
		arrival := Arrival{Monotonic: now + time.Second, Wall: epoch.Add(now + orZero(s.hostError, now))}
		for ; due <= now; schedule() {
			timestamp := uint32(int64((next+orZero(s.clock, next))/time.Microsecond)*9/100) - 500_000
			frames = append(frames, placed{captured: next, ticks: line.Video.Observe(timestamp, arrival, false)})
			next += s.step
		}
		for anchored := line.Advance(arrival); anchored && dated < len(frames); dated++ {
			frames[dated].ticks, frames[dated].restart = line.Place(frames[dated].ticks, dated%10 == 0)
		}
	}
	return frames[:dated]
}

func TestFramesKeepTheirTrueTimeAndSpacing(t *testing.T) {
	const frame = 40 * time.Millisecond
	drift := func(ppm int) func(time.Duration) time.Duration {
		return func(at time.Duration) time.Duration { return at / 1e6 * time.Duration(ppm) }
	}
	for name, s := range map[string]scene{
		"FastClockForADay": {length: 24 * time.Hour, step: 5 * frame, clock: drift(500)},
		"SlowClock":        {length: time.Hour, step: frame, clock: drift(-500)},
		"JumpAhead":        {length: time.Minute, step: frame, clock: from(20*time.Second, 5*time.Hour)},
		"SmallJumpAhead":   {length: time.Minute, step: frame, clock: from(20*time.Second, time.Second)},
		"JumpBack":         {length: time.Minute, step: frame, clock: from(20*time.Second, -2*time.Second)},
		"JumpAtOneFPS":     {length: time.Minute, step: time.Second, clock: from(20*time.Second, -time.Hour)},
		"BacklogAtStart":   {length: time.Minute, step: frame, delay: func(at time.Duration) time.Duration { return max(0, 4*time.Second-at) }},
		"WiFiPause": {length: time.Minute, step: frame, delay: func(at time.Duration) time.Duration {
			return min(from(20*time.Second, time.Hour)(at), max(0, 27*time.Second-at))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			frames := s.play()
			for i, f := range frames {
				if f.restart || f.error().Abs() > 100*time.Millisecond || i > 0 && (f.error()-frames[i-1].error()).Abs() > s.step/100 {
					require.Failf(t, "misplaced", "frame %d: %+v is %s off, the one before %s", i, f, f.error(), frames[max(0, i-1)].error())
				}
			}
		})
	}
}

func TestClockAtQuiteTheWrongRate(t *testing.T) {
	for _, percent := range []int{20, 1, -2, -50} {
		frames := scene{length: time.Hour, step: 40 * time.Millisecond, clock: func(at time.Duration) time.Duration { return at / 100 * time.Duration(percent) }}.play()
		for _, f := range frames[len(frames)/12:] {
			if f.restart || f.error().Abs() > time.Second {
				require.Failf(t, "never caught up", "at %d%%, %+v is %s off", percent, f, f.error())
			}
		}
	}
}

func TestTimestampsThatNeverMove(t *testing.T) {
	frames := scene{length: 5 * time.Minute, step: 100 * time.Millisecond, clock: func(at time.Duration) time.Duration { return -at }}.play()
	for i, f := range frames[1:] {
		require.Greater(t, f.ticks, frames[i].ticks)
		require.Less(t, f.error().Abs(), 1500*time.Millisecond)
	}
}

func TestHostClockStepRestartsAtAKeyFrame(t *testing.T) {
	for _, by := range []time.Duration{time.Hour, -time.Hour} {
		frames := scene{length: time.Minute, step: 40 * time.Millisecond, hostError: from(20100*time.Millisecond, by)}.play()
		at := slices.IndexFunc(frames, func(p placed) bool { return p.restart })
		require.Equal(t, 510, at)
		require.Less(t, frames[at-1].error().Abs(), 100*time.Millisecond)
		for _, f := range frames[at+1:] {
			require.False(t, f.restart)
			require.Less(t, (f.error() - by).Abs(), 100*time.Millisecond)
		}
	}
}

func TestDecodeTimesRise(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		const step = 3000
		order := []int64{0}
		for _, bFrames := range rapid.SliceOfN(rapid.IntRange(0, 3), 1, 50).Draw(t, "groups") {
			base := int64(len(order))
			order = append(order, base+int64(bFrames))
			for _, b := range rapid.Permutation([]int64{0, 1, 2}[:bFrames]).Draw(t, "bFrames") {
				order = append(order, base+b)
			}
		}
		declared := rapid.SampledFrom([]int{0, 3}).Draw(t, "declared")
		var clock DecodeClock
		clock.Restart(1e9, declared, step)
		for i, shown := range order {
			last, presentation := clock.Last, 1e9+shown*step
			decode := clock.Next(presentation)
			require.Greater(t, decode, last)
			require.InDelta(t, presentation, decode, 20*step)
			if declared > 0 {
				require.EqualValues(t, 1e9+(i-declared)*step, decode)
			}
		}
	})
}
