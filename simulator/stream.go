package simulator

import (
	"time"
)

// maxLag is how far a client may fall behind before it loses video, as with a real camera's buffer.
const maxLag = 5 * time.Second

// sender produces the packets of one track.
type sender interface {
	// due is when the next frame or audio packet should leave.
	due() time.Time
	// produce adds it to the stream's batch and moves on.
	produce(due time.Time)
	// sent follows the write of what produce added.
	sent(at time.Time)
	// skipTo drops everything due before a time.
	skipTo(at time.Time)
}

// stream is a playing session. Its goroutine sends each frame, when it is due, in one write.
type stream struct {
	connection *connection
	camera     *camera
	session    *session
	timeline   timeline
	started    time.Time
	origin     time.Time // no frame is captured earlier

	tracks     []*track
	senders    []sender
	batch      batch
	nextReport time.Time

	stopping, stopped chan struct{}
}

func newStream(c *connection, now time.Time) *stream {
	s := &stream{
		connection: c, camera: c.camera, session: c.session, timeline: c.camera.timeline, started: now,
		stopping: make(chan struct{}), stopped: make(chan struct{}),
	}
	first := s.timeline.nextIndex(now)
	if !*c.server.config.SharePipeline {
		s.timeline, first = s.timeline.restarted(now), 0
	} else if f := s.camera.faults[burst]; f.is("start") {
		first = s.timeline.nextIndex(now.Add(-f.length))
		for first > 0 && !s.camera.source.plan(first, &s.timeline).key() {
			first--
		}
	}
	s.origin = s.timeline.captured(max(0, first-s.camera.source.traits().delay))
	if t := s.session.tracks[videoTrack]; t != nil {
		s.startTrack(t, "video", videoPayloadType, videoClockRate)
		s.senders = append(s.senders, newVideoSender(s, t, first, c.announced))
	}
	if t := s.session.tracks[audioTrack]; t != nil {
		s.startTrack(t, "audio", s.camera.sound.payloadType, s.camera.sound.clockRate)
		s.senders = append(s.senders, newAudioSender(s, t))
	}
	return s
}

func (s *stream) startTrack(t *track, medium string, payloadType byte, clockRate int) {
	faults := s.camera.faults
	t.payloadType, t.epoch = payloadType, s.timeline.epoch
	t.clockRate = float64(clockRate) * faults.clockSpeed(medium)
	if f := faults[tsJump]; f.is("all") || f.is(medium) {
		t.jump = f
	}
	if f := faults[tsWrap]; f != nil {
		t.base = -t.ticks(s.started.Add(f.duration("after")).Sub(t.epoch))
		t.sequence = -uint16(min(1+f.duration("after").Seconds()*s.camera.source.traits().fps, 60000))
	}
	s.tracks = append(s.tracks, t)
}

// stop returns once the stream has ended.
func (s *stream) stop() {
	close(s.stopping)
	<-s.stopped
}

func (s *stream) run() {
	defer close(s.stopped)
	timer := time.NewTimer(0)
	defer timer.Stop()
	for len(s.senders) > 0 {
		next, due := s.earliest()
		release := s.release(due)
		timer.Reset(time.Until(release))
		select {
		case <-s.stopping:
			return
		case <-timer.C:
		}
		if now := time.Now(); now.Sub(release) > maxLag {
			next.skipTo(now)
		} else if s.send(next, due, now) != nil {
			s.connection.hangUp(false)
			return
		}
	}
}

func (s *stream) earliest() (first sender, due time.Time) {
	for _, candidate := range s.senders {
		if at := candidate.due(); first == nil || at.Before(due) {
			first, due = candidate, at
		}
	}
	return first, due
}

// release is when something due at a time can really leave.
func (s *stream) release(due time.Time) time.Time {
	if f := s.camera.faults[burst]; f.is("pause") && f.active(due) {
		due = f.end(due)
	}
	if due.Before(s.started) {
		return s.started
	}
	return due
}

// silenced reports whether nothing at all leaves the camera.
func (s *stream) silenced(at time.Time) bool {
	f := s.camera.faults[stall]
	return f.is("silent") && f.active(at)
}

func (s *stream) send(from sender, due, now time.Time) error {
	s.batch.reset()
	if !s.silenced(due) {
		if err := s.addReports(now); err != nil {
			return err
		}
	}
	from.produce(due)
	var err error
	if s.session.udp != nil {
		err = s.session.udp.send(&s.batch)
	} else if len(s.batch.packets) > 0 {
		err = s.connection.write(s.batch.bytes())
	}
	if err == nil {
		from.sent(now)
	}
	return err
}
