package watch

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/Eyevinn/mp4ff/mp4"

	"reel/index"
	"reel/store"
	"reel/video"
	"reel/video/fmp4"
)

const (
	// Media time starts here, so that decode times and early sound are not negative.
	firstSecond = 10
	// A longer step in decode time is a jump of the writer's clock, not a picture that lasts.
	longestStep = 10 * time.Minute
	// A picture sent at once lasts no longer than this, so that it cannot hold up the next.
	longestEagerStep = 100 * time.Millisecond
)

// remuxer turns stored frames into what Media Source plays without stalling: each
// track by itself, on a timeline that has no holes, whatever the gaps, frame
// rate and decode times of the recording. Samples pass through unchanged, and a
// notice says at what wall-clock time each picture was taken.
type remuxer struct {
	emit func(notice, []byte) error
	// sound adds the audio track, and keysOnly leaves out all but a frame's first picture.
	sound, keysOnly bool
	// eager sends a picture at once with a guess at its duration, rather than when the next shows the true one.
	eager bool

	init *fmp4.Init
	// joined says that the next picture follows on from the last.
	joined bool
	// These are in the video track's timescale. Shift is media time less stored decode time.
	shift, lastDecode, decodeEnd int64
	// end is the media time, in seconds, up to which pictures have been sent.
	end float64
	// decoded is a wall-clock time before which every picture has been sent.
	decoded index.Time

	held, audio fmp4.TrackRun
	// heldTime is when the earliest held picture was taken.
	heldTime index.Time
	samples  []fmp4.Located
	out      []byte
}

// restart makes the remuxer wait for a key frame, and join that to what it has sent.
func (r *remuxer) restart() { r.joined = false }

func (r *remuxer) add(frame video.Frame) error {
	if frame.Flags.Has(index.Discontinuity) {
		r.restart()
	}
	if stored, _ := fmp4.SplitInit(frame.Payload); stored != nil && (r.init == nil || !bytes.Equal(stored, r.init.Bytes())) {
		if err := r.changeInit(stored); err != nil {
			return err
		}
	}
	var damage error
	if r.samples, damage = fmp4.AppendSamples(r.samples[:0], frame.Payload, r.init); damage != nil || r.init == nil {
		r.restart() // one bad frame costs a GOP, not the feed
		r.samples = r.samples[:0]
	}
	if len(r.samples) == 0 {
		return nil
	}
	if err := r.addPictures(frame); err != nil {
		return err
	}
	return r.addSound(frame.Payload)
}

func (r *remuxer) changeInit(stored []byte) error {
	if err := r.flush(); err != nil {
		return err
	}
	init, err := fmp4.ParseInit(stored)
	if err != nil {
		return fmt.Errorf("%w: %w", store.ErrCorrupt, err)
	}
	r.init, r.joined = init, false
	if err := r.emitInit("video", init.Main()); err != nil {
		return err
	}
	if track := soundTrack(init); r.sound && track != nil {
		return r.emitInit("audio", track)
	}
	return nil
}

// emitInit states no duration, which makes browsers decode with the least delay.
func (r *remuxer) emitInit(kind string, track *fmp4.Track) error {
	init, trak := mp4.CreateEmptyInit(), mp4.NewTrakBox()
	trak.AddChild(track.Box.Tkhd)
	trak.AddChild(track.Box.Mdia) // and no edit list, which would move the times
	init.Moov.AddChild(trak)
	init.Moov.Mvex.AddChild(mp4.CreateTrex(track.ID))
	var encoded bytes.Buffer
	if err := init.Encode(&encoded); err != nil {
		return err
	}
	return r.emit(notice{Type: "init", Kind: kind, Track: describeTrack(track)}, encoded.Bytes())
}

func soundTrack(init *fmp4.Init) *fmp4.Track {
	for i := range init.Tracks {
		if init.Tracks[i].Audio != nil {
			return &init.Tracks[i]
		}
	}
	return nil
}

func (r *remuxer) ticks(d time.Duration) int64 { return index.Time(d).Ticks(r.init.Main().Timescale) }

func (r *remuxer) addPictures(frame video.Frame) error {
	track := r.init.Main()
	at := slices.IndexFunc(r.samples, func(s fmp4.Located) bool { return s.TrackID == track.ID })
	if at < 0 || !r.joined && !r.samples[at].Key {
		return nil
	}
	first, held := r.samples[at], r.held.Samples
	if step := first.DecodeTime - r.lastDecode; r.joined && len(held) > 0 && step > 0 && step <= min(r.ticks(longestStep), math.MaxInt32) {
		held[len(held)-1].Duration = uint32(step)
	}
	if err := r.flush(); err != nil {
		return err
	}
	if r.shift = r.decodeEnd - first.DecodeTime; !r.joined {
		start := int64(math.Round(max(r.end, firstSecond) * float64(track.Timescale)))
		r.shift, r.joined = start-first.DecodeTime-int64(first.CompositionOffset), true
	}
	if r.keysOnly {
		r.samples = r.samples[at : at+1]
	}
	r.lastDecode = gather(&r.held, track.ID, r.samples, frame.Payload)
	r.held.DecodeTime += r.shift
	r.heldTime = cmp.Or(frame.Time, r.decoded)
	// Reordered pictures keep their order only if their steps are true.
	if r.eager = r.eager && first.CompositionOffset == 0; !r.eager {
		return nil
	}
	last := &r.held.Samples[len(r.held.Samples)-1]
	last.Duration = min(last.Duration, uint32(r.ticks(longestEagerStep)))
	return r.flush()
}

// gather copies a track's samples into run, and returns the last one's decode time.
func gather(run *fmp4.TrackRun, trackID uint32, samples []fmp4.Located, payload []byte) (lastDecode int64) {
	run.TrackID, run.Samples, run.Data = trackID, run.Samples[:0], run.Data[:0]
	for _, sample := range samples {
		if sample.TrackID != trackID {
			continue
		}
		if lastDecode = sample.DecodeTime; len(run.Samples) == 0 {
			run.DecodeTime = sample.DecodeTime
		}
		sample.Duration = max(sample.Duration, 1)
		run.Samples = append(run.Samples, sample.Sample)
		run.Data = append(run.Data, payload[sample.Position:][:sample.Size]...)
	}
	return lastDecode
}

// flush sends the held pictures.
func (r *remuxer) flush() error {
	if len(r.held.Samples) == 0 {
		return nil
	}
	scale := float64(r.init.Main().Timescale)
	pictures := make([]picture, len(r.held.Samples))
	earliest := math.Inf(1)
	r.decodeEnd = r.held.DecodeTime
	for i, sample := range r.held.Samples {
		shown := float64(r.decodeEnd+int64(sample.CompositionOffset)) / scale
		pictures[i] = picture{Media: shown, Duration: float64(sample.Duration) / scale, Key: sample.Key}
		earliest, r.end = min(earliest, shown), max(r.end, shown+pictures[i].Duration)
		r.decodeEnd += int64(sample.Duration)
	}
	wallTime := func(media float64) index.Time {
		return r.heldTime.Add(time.Duration((media - earliest) * float64(time.Second)))
	}
	for i := range pictures {
		pictures[i].Time = wallTime(pictures[i].Media).UTC().UnixMilli()
	}
	r.decoded = wallTime(float64(r.decodeEnd) / scale)
	r.out = fmp4.AppendFragment(r.out[:0], 1, []fmp4.TrackRun{r.held})
	r.held.Samples = r.held.Samples[:0]
	return r.emit(notice{Type: "media", Kind: "video", Pictures: pictures}, r.out)
}

func (r *remuxer) addSound(payload []byte) error {
	track := soundTrack(r.init)
	if !r.sound || !r.joined || track == nil {
		return nil
	}
	gather(&r.audio, track.ID, r.samples, payload)
	r.audio.DecodeTime += int64(math.Round(float64(r.shift) / float64(r.init.Main().Timescale) * float64(track.Timescale)))
	if len(r.audio.Samples) == 0 || r.audio.DecodeTime < 0 {
		return nil
	}
	r.out = fmp4.AppendFragment(r.out[:0], 1, []fmp4.TrackRun{r.audio})
	return r.emit(notice{Type: "media", Kind: "audio"}, r.out)
}
