package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/Eyevinn/mp4ff/mp4"

	"reel/index"
	"reel/video"
	"reel/video/fmp4"
	"reel/video/mp4file"
)

const (
	second = fmp4.VideoTimescale
	// A longer wait for a key frame is a gap, unless that is the file's pace.
	longestHold = 2 * second
	// maxSoundBytes bounds the sound in one frame.
	maxSoundBytes = 1 << 20
)

// converter turns a file into the frames that the recorder would have stored. The
// same file, start and extents always give the same bytes, which resuming relies on.
type converter struct {
	*source
	start index.Time
	// read counts the bytes of the samples that have been used.
	read int64

	pictures, sounds lookahead
	// extents are those that have not been begun.
	extents []extent
	// origin is the file's time of the first picture, and shift takes the file's ticks to TAI's.
	started bool
	origin  time.Duration
	shift   int64
	// first is the run's first presentation time; decode and step are those of the latest picture.
	first, decode, step int64
	soundEnd            int64

	entry    mp4.Box
	sets     fmp4.Video
	init     []byte
	sequence uint32

	units                   [][]byte
	sample, joined, payload []byte
	soundRun                fmp4.TrackRun
}

// lookahead shows a track's next sample, and ends quietly.
type lookahead struct {
	cursor *mp4file.Cursor
	sample mp4file.Sample
	err    error
	// It also ends when it has shown limit samples.
	shown, limit int64
}

func (l *lookahead) extend(file *mp4file.File, limit int64) {
	if l.limit = limit; errors.Is(l.err, io.EOF) {
		l.advance(file)
	}
}

func (l *lookahead) advance(file *mp4file.File) {
	if l.shown >= l.limit {
		l.err = io.EOF
		return
	}
	l.shown++
	if l.sample, l.err = l.cursor.Next(); file.Ended(l.err) {
		l.err = io.EOF
	}
}

// newConverter takes the file to end at each extent in turn, as a last frame differs from one in the middle.
func newConverter(s *source, start index.Time, extents ...extent) *converter {
	c := &converter{source: s, start: start, extents: extents, pictures: lookahead{cursor: s.picture.Samples(), err: io.EOF}, sounds: lookahead{err: io.EOF}}
	if s.sound != nil {
		c.sounds.cursor = s.sound.Samples()
	}
	return c
}

func (c *converter) hasPicture() bool {
	for ; errors.Is(c.pictures.err, io.EOF) && len(c.extents) > 0; c.extents = c.extents[1:] {
		c.pictures.extend(c.File, c.extents[0].Pictures)
		c.sounds.extend(c.File, c.extents[0].Sounds)
	}
	return c.pictures.err == nil
}

func (c *converter) ticks(fileTicks int64) int64 {
	return fmp4.Rescale(fileTicks, c.picture.Timescale, second)
}

// next returns a buffer that is valid until the next call, or io.EOF.
func (c *converter) next() (video.Buffer, error) {
	for c.hasPicture() {
		sample := c.pictures.sample
		c.pictures.advance(c.File)
		c.read += int64(sample.Size)
		if sample.Size == 0 || !c.started && !sample.Key {
			continue
		}
		// A leading picture of an open GOP needs the GOP before, which the run lacks.
		if buffer, leading, err := c.convert(&sample); err != nil || !leading {
			return buffer, err
		}
	}
	return video.Buffer{}, c.pictures.err
}

func (c *converter) convert(sample *mp4file.Sample) (buffer video.Buffer, leading bool, err error) {
	decode, shown := c.ticks(sample.DecodeTime), c.ticks(sample.DecodeTime+int64(sample.CompositionOffset))
	if !c.started {
		c.shift, c.origin = c.start.Ticks(second)-shown, time.Duration(fmp4.Rescale(shown, second, 1e9))+c.picture.Delay
	}
	decode, shown = decode+c.shift, shown+c.shift
	if c.started && decode < c.decode-second {
		return buffer, false, fmt.Errorf("%w: its time runs backwards after picture %d", mp4file.ErrDamaged, c.sequence)
	}
	changed, err := c.load(sample)
	if err != nil {
		return buffer, false, fmt.Errorf("picture %d: %w", c.sequence+1, err)
	}
	if buffer.Discontinuity = !c.started || changed || sample.Key && isGap(decode-c.decode, c.step); buffer.Discontinuity {
		c.first = shown
	}
	if shown < c.first {
		return buffer, true, nil
	}
	if c.started {
		decode = max(decode, c.decode+1)
	}
	// The step to the next picture is the authority, unless it spans a gap.
	step := c.ticks(int64(sample.Duration))
	if c.pictures.err == nil {
		step = c.ticks(c.pictures.sample.DecodeTime) + c.shift - decode
	}
	if c.started && (step <= 0 || isGap(step, c.step) && (c.pictures.err != nil || c.pictures.sample.Key)) {
		step = c.step
	}
	c.started, c.decode, c.step = true, decode, min(max(step, 1), 3600*second)

	runs := []fmp4.TrackRun{{TrackID: fmp4.VideoTrackID, DecodeTime: decode, Data: c.sample, Samples: []fmp4.Sample{
		{Duration: uint32(c.step), Size: uint32(len(c.sample)), CompositionOffset: int32(shown - decode), Key: sample.Key},
	}}}
	if err := c.takeSound(max(shown, decode) + c.step); err != nil {
		return buffer, false, err
	} else if len(c.soundRun.Samples) > 0 {
		runs = append(runs, c.soundRun)
	}
	if c.payload = c.payload[:0]; sample.Key {
		c.payload = append(c.payload, c.init...)
	}
	c.sequence++
	c.payload = fmp4.AppendFragment(c.payload, c.sequence, runs)
	buffer.Time, buffer.Key, buffer.Payload = index.FromTicks(shown, second), sample.Key, c.payload
	buffer.Duration = index.FromTicks(shown+c.step, second).Sub(buffer.Time)
	return buffer, false, nil
}

func isGap(step, usual int64) bool { return step > max(longestHold, 3*usual) }

// load reads a picture, puts the parameter sets in front of a key frame, and reports whether they changed.
func (c *converter) load(sample *mp4file.Sample) (changed bool, err error) {
	if c.sample, err = c.Read(c.sample[:0], sample); err != nil || !sample.Key {
		return false, err
	}
	if c.units, err = fmp4.SplitUnits(c.units[:0], c.sample); err != nil {
		return false, err
	}
	sets := c.sets
	if sample.Entry != c.entry || c.entry == nil {
		var usable bool
		if sets, usable = fmp4.ParseVideo(sample.Entry); !usable {
			return false, fmt.Errorf("%w: the video changes to something other than H.264 or H.265", video.ErrUnsupported)
		}
	}
	sets = sets.With(c.units)
	if changed = c.init == nil || !slices.EqualFunc(sets.Units(), c.sets.Units(), bytes.Equal); changed {
		if c.init, err = fmp4.NewInit(sets, c.audio); err != nil {
			return false, err
		}
	}
	c.entry, c.sets = sample.Entry, sets
	c.sample, c.joined = fmp4.JoinUnits(c.joined[:0], sets.Lead(c.units)...), c.sample
	return changed, nil
}

// takeSound gathers the packets that start before a video time, or after the last picture all of them.
func (c *converter) takeSound(until int64) (err error) {
	run := &c.soundRun
	*run = fmp4.TrackRun{TrackID: fmp4.AudioTrackID, Samples: run.Samples[:0], Data: run.Data[:0]}
	for ; c.sounds.err == nil && len(run.Data) < maxSoundBytes && len(run.Samples) < 4096; c.sounds.advance(c.File) {
		packet, rate := &c.sounds.sample, c.audio.SampleRate
		at := fmp4.Rescale(packet.DecodeTime, c.sound.Timescale, rate) + c.start.Ticks(rate) + fmp4.Rescale(int64(c.sound.Delay-c.origin), 1e9, rate)
		duration := max(1, fmp4.Rescale(int64(packet.Duration), c.sound.Timescale, rate))
		// Packets of one run follow each other, so one that comes after a hole waits for the next picture.
		if c.pictures.err == nil && at >= fmp4.Rescale(until, second, rate) || len(run.Samples) > 0 && at > c.soundEnd+duration/2 {
			break
		}
		if c.read += int64(packet.Size); at+duration < fmp4.Rescale(c.first, second, rate)-int64(rate)/10 || packet.Size == 0 {
			continue // long before the run's first picture
		}
		if len(run.Samples) == 0 {
			run.DecodeTime, c.soundEnd = max(at, 0), max(at, 0)
		}
		if run.Data, err = c.Read(run.Data, packet); err != nil {
			return err
		}
		run.Samples, c.soundEnd = append(run.Samples, fmp4.Sample{Duration: uint32(duration), Size: packet.Size, Key: true}), c.soundEnd+duration
	}
	if c.sounds.err == io.EOF { //nolint:errorlint // lookahead sets exactly this
		return nil
	}
	return c.sounds.err
}
