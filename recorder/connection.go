package recorder

import (
	"context"
	"errors"
	"fmt"
	"time"

	"reel/recorder/picture"
	"reel/recorder/rtpread"
	"reel/recorder/rtsp"
	"reel/recorder/timeline"
	"reel/video/fmp4"
)

const (
	// maxHeldBytes bounds the frames that wait for the timeline to be anchored.
	maxHeldBytes = 32 << 20
	// Key frames may be minutes apart, but a longer wait for one is a fault, and at last worth a new connection.
	keyOverdue, keyGivenUp = 2 * time.Minute, 10 * time.Minute
)

// connection is one RTSP session, from packets to dated items in the queue.
type connection struct {
	*Recorder
	// For the supervisor, once run has returned.
	lasted     time.Duration
	keepAlives int
	// audioFatal is set, before run, to do without audio; and after it, if asking for audio ended the connection.
	audioFatal bool

	assembler *picture.Assembler
	timeline  *timeline.Timeline
	audio     *audioReceiver
	format    *streamFormat

	start   time.Time
	arrival timeline.Arrival
	// held are this tick's items, or all so far while the timeline is not anchored. Their times are media times.
	held      []item
	heldBytes int

	lastPicture, lastUsable time.Duration
	// These let a loss be counted in pictures, even those of which no packet came.
	lastGood, goodStep, lostSince int64
	running                       bool
}

func (c *connection) run(ctx context.Context, keepAliveMethod int) error {
	session, err := rtsp.Dial(ctx, c.config.Camera)
	if err != nil {
		return err
	}
	defer session.Close()
	session.SkipKeepAliveMethods(keepAliveMethod)
	c.start = time.Now()
	if err := c.setUp(session); err != nil {
		return err
	}
	c.readClocks()
	if err := session.Play(); err != nil {
		return err
	}
	c.health.cameraConnected()
	c.lastPicture = time.Since(c.start)
	defer func() {
		c.keepAlives, c.lasted = session.KeepAlivesSent(), c.lastPicture
		c.finish()
	}()
	for {
		// One more read follows the end of ctx, for the frames that are in the socket.
		<-rtpread.NextTick()
		err := session.Poll(c.readClocks())
		if c.timeline.Advance(c.arrival) {
			c.release()
		}
		if err == nil {
			err = c.checkPace()
		}
		if err != nil || ctx.Err() != nil {
			return err
		}
	}
}

func (c *connection) setUp(session *rtsp.Session) error {
	video, codec, err := chooseVideo(session.Tracks)
	if err != nil {
		return err
	}
	c.timeline = timeline.New(c.config.TimestampSource, video.ClockRate)
	c.assembler = picture.NewAssembler(codec, video.Parameters, c.takePicture)
	if err := session.Setup(video, videoReceiver{c}); err != nil {
		return err
	}
	if !c.config.Audio {
		return nil
	}
	if c.audioFatal {
		c.audioFatal = false
		c.health.setAudio("not recorded: the camera hangs up when asked for it")
		return nil
	}
	track, decoder, err := chooseAudio(session.Tracks, video)
	if err == nil {
		receiver := &audioReceiver{connection: c, Decoder: decoder, payloadType: track.PayloadType, track: timeline.NewTrack(track.ClockRate)}
		if err = session.Setup(track, receiver); err == nil {
			c.audio = receiver
			c.health.setAudio(decoder.Description)
			return nil
		}
		if c.audioFatal = !errors.Is(err, rtsp.ErrRefused) && !errors.Is(err, rtsp.ErrUnauthorized); c.audioFatal {
			return err
		}
	}
	c.health.setAudio("not recorded: " + err.Error())
	return nil
}

func (c *connection) readClocks() time.Time {
	now := time.Now()
	// One second ahead, so that no monotonic reading is zero.
	c.arrival = timeline.Arrival{Monotonic: now.Sub(c.start) + time.Second, Wall: c.config.Clock()}
	return now
}

func (c *connection) elapsed() time.Duration { return c.arrival.Monotonic - time.Second }

// checkPace goes by pictures, as RTCP and audio may go on without them.
func (c *connection) checkPace() error {
	const longestStep = 20 * time.Second
	step := min(timeline.Duration(c.timeline.Video.Step()), longestStep)
	silent := c.elapsed() - c.lastPicture
	if limit := max(c.config.StallTimeout, 3*step); silent > limit {
		return fmt.Errorf("the camera sent no whole picture for %s", limit.Round(100*time.Millisecond))
	}
	unusable := c.elapsed() - c.lastUsable
	if unusable > keyGivenUp {
		return fmt.Errorf("the camera sent no usable key frame for %s", keyGivenUp)
	}
	offset, known := c.timeline.CameraOffset()
	c.health.cameraTick(cameraReading{
		stalled:     silent > 1500*time.Millisecond+2*step,
		keyOverdue:  unusable > keyOverdue,
		pace:        c.timeline.Video.Pace(),
		audioSilent: c.audio != nil && c.elapsed()-c.audio.last > 2*time.Second,
		clockOffset: offset, clockKnown: known,
		clockIgnored: c.config.TimestampSource == timeline.RTCPSenderReport && c.running && !c.timeline.FollowsCamera(),
	})
	return nil
}

func (c *connection) takePicture(p *picture.Picture) {
	media := c.timeline.Video.Observe(p.Timestamp, c.arrival, p.MayReorder)
	if p.Loss != picture.TooLarge {
		c.lastPicture = c.elapsed()
	}
	if p.Loss != "" {
		c.endRun()
		c.lostSince++
		c.health.pictureLost(p.Loss)
		return
	}
	if p.AfterLoss != "" && p.AfterLoss != picture.BeforeKeyFrame && c.format != nil {
		c.endRun()
		c.health.lose(p.AfterLoss, (media-c.lastGood+c.goodStep/2)/c.goodStep-1-c.lostSince)
	}
	if c.format == nil || c.format.video != p.Format {
		c.format = &streamFormat{video: p.Format, audio: c.audioFormat()}
		c.health.setFormat(p.Format)
	}
	var sets []byte
	if p.WithSets {
		sets = p.Format.Sets
	}
	if c.running || c.goodStep == 0 {
		c.goodStep = max(c.timeline.Video.Step(), 1)
	}
	if !c.running {
		c.health.picturesFlow()
	}
	c.running, c.lastGood, c.lostSince, c.lastUsable = true, max(media, c.lastGood), 0, c.elapsed()
	c.hold(item{kind: pictureItem, time: media, step: c.goodStep, key: p.Key, format: c.format, data: newBuffer(sets, p.Data)})
}

func (c *connection) audioFormat() *fmp4.Audio {
	if c.audio == nil {
		return nil
	}
	return c.audio.Format
}

func (c *connection) endRun() {
	if c.running {
		c.running = false
		c.hold(item{kind: endItem})
	}
}

func (c *connection) hold(it item) {
	if c.held, c.heldBytes = append(c.held, it), c.heldBytes+it.size(); c.heldBytes > maxHeldBytes {
		c.timeline.Advance(c.arrival)
		c.release()
	}
}

// release dates the held items and queues them.
func (c *connection) release() {
	if len(c.held) == 0 {
		return
	}
	c.timeline.Anchor()
	for i := range c.held {
		switch it := &c.held[i]; it.kind {
		case pictureItem:
			it.time, it.restart = c.timeline.Place(it.time, it.key)
		case audioItem:
			it.time = c.timeline.PlaceBeside(c.audio.track, it.time)
		}
	}
	c.queue.push(c.held)
	clear(c.held)
	c.held, c.heldBytes = c.held[:0], 0
}

func (c *connection) finish() {
	c.assembler.Close()
	c.endRun()
	c.release()
}
