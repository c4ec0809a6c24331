package recorder

import (
	"bytes"
	"context"
	"time"

	"reel/index"
	"reel/recorder/picture"
	"reel/recorder/timeline"
	"reel/video"
	"reel/video/fmp4"
)

const (
	// A longer wait for a key frame is a gap, not a frame that lasts.
	longestHold = 2 * timeline.Second
	// Video that had to be dated ahead of the clock runs this many parts in one fast, until it is back.
	catchUpRate = 100
)

// muxer turns items into the frames of one open recording. It keeps the stored
// time rising, whatever the clocks do.
type muxer struct {
	writer *video.Writer
	health *health

	running bool
	format  *streamFormat
	init    []byte
	// shift is added to every time while the clock is behind the index.
	shift         int64
	first, latest int64
	decodeClock   timeline.DecodeClock
	sequence      uint32
	audio         audioTrack
	sample        [1]fmp4.Sample
	runs          [2]fmp4.TrackRun
}

func newMuxer(writer *video.Writer, health *health) *muxer {
	m := &muxer{writer: writer, health: health}
	m.decodeClock.Last = m.floor() - 1
	return m
}

// floor is the first tick that is not before the writer's limit.
func (m *muxer) floor() int64 { return m.writer.NotBefore().NextTick(timeline.Second) }

func (m *muxer) write(ctx context.Context, it *item) error {
	switch {
	case it.kind == endItem:
		m.running = false
		return m.writer.EndRun(ctx)
	case it.kind == audioItem:
		if m.running {
			m.audio.add(it.time+m.shift, uint32(it.step), it.data.bytes, m.latest)
		}
		return nil
	case it.key:
		if err := m.startRunIfDue(ctx, it); err != nil {
			return err
		}
	case !m.running:
		m.health.lose(StoreFailure, 1)
		return nil
	case it.time+m.shift < m.first:
		// A leading picture of an open GOP needs the GOP before, which this run lacks.
		m.health.lose(picture.BeforeKeyFrame, 1)
		return nil
	}
	return m.writePicture(ctx, it)
}

func (m *muxer) startRunIfDue(ctx context.Context, key *item) error {
	changed := m.format == nil || m.format.audio != key.format.audio || !bytes.Equal(m.format.video.Sets, key.format.video.Sets)
	pause := key.time + m.shift - m.latest
	held := pause > max(longestHold, 3*m.decodeClock.Step())
	if m.running && !changed && !key.restart && !held && pause > 0 {
		return nil
	}
	if m.running && held && !key.restart {
		m.decodeClock.NoteStep(pause) // if this recurs, it is the camera's pace
	}
	if changed {
		init, err := fmp4.NewInit(key.format.video.Video, key.format.audio)
		if err != nil {
			return err
		}
		m.format, m.init = key.format, init
	}
	if err := m.writer.EndRunBefore(ctx, index.FromTicks(key.time+m.shift, timeline.Second)); err != nil {
		return err
	}
	m.shift = max(0, m.floor()-key.time)
	m.first, m.latest = key.time+m.shift, key.time+m.shift
	m.decodeClock.Restart(m.first, key.format.video.Reorder, key.step)
	m.audio.restart(key.format.audio, m.first, m.running && !held && !key.restart)
	m.running = true
	return nil
}

func (m *muxer) writePicture(ctx context.Context, it *item) error {
	m.shift -= min(m.shift, max(0, it.time+m.shift-m.latest)/catchUpRate)
	presentation := it.time + m.shift
	m.latest = max(m.latest, presentation)
	decode := m.decodeClock.Next(presentation)
	step := m.decodeClock.Step()

	m.sample[0] = fmp4.Sample{Duration: uint32(step), Size: uint32(len(it.data.bytes)), CompositionOffset: int32(presentation - decode), Key: it.key}
	runs := append(m.runs[:0], fmp4.TrackRun{TrackID: fmp4.VideoTrackID, DecodeTime: decode, Samples: m.sample[:], Data: it.data.bytes})
	if sound := m.audio.take(presentation); len(sound.Samples) > 0 {
		runs = append(runs, sound)
	}
	var init []byte
	if it.key {
		init = m.init
	}
	frame := emptyBuffer(len(init) + fmp4.FragmentSize(runs))
	defer frame.release()
	m.sequence++
	frame.bytes = fmp4.AppendFragment(append(frame.bytes, init...), m.sequence, runs)
	clear(runs)

	at := index.FromTicks(presentation, timeline.Second)
	err := m.writer.Write(ctx, video.Buffer{
		Time: at, Duration: index.FromTicks(presentation+step, timeline.Second).Sub(at), Key: it.key, Payload: frame.bytes,
	})
	if err == nil {
		m.health.pictureStored(at, len(frame.bytes), m.ahead())
	}
	return err
}

// ahead is how far the stored times are ahead of the clock.
func (m *muxer) ahead() time.Duration { return timeline.Duration(m.shift) }
