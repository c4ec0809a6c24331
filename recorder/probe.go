package recorder

import (
	"context"
	"fmt"
	"math"
	"strings"
	"time"

	"reel/index"
	"reel/recorder/picture"
	"reel/recorder/rtpread"
	"reel/recorder/rtsp"
	"reel/recorder/sound"
	"reel/recorder/timeline"
)

// ProbeReport is what a camera offers, and what it then really sent.
type ProbeReport struct {
	Camera string `json:"camera"`
	Server string `json:"server,omitempty"`
	// Tracks says of each track what it is, and whether Reel can record it.
	Tracks []string `json:"tracks,omitempty"`

	Codec           string  `json:"codec,omitempty"`
	Width           int     `json:"width,omitempty"`
	Height          int     `json:"height,omitempty"`
	FramesPerSecond float64 `json:"framesPerSecond,omitempty"`
	BitsPerSecond   int64   `json:"bitsPerSecond,omitempty"`
	// KeyFrameInterval is in seconds, and zero if no second key frame came.
	KeyFrameInterval  float64  `json:"keyFrameIntervalSeconds,omitempty"`
	BFrames           bool     `json:"bFrames,omitempty"`
	CameraClockOffset *float64 `json:"cameraClockOffsetSeconds,omitempty"`
	Warnings          []string `json:"warnings,omitempty"`
}

// Probe watches a camera until it has seen a GOP, or for as long as wait. It stores
// nothing. With an error, the report still holds what was learned before.
func Probe(ctx context.Context, target rtsp.Target, wait time.Duration) (*ProbeReport, error) {
	report := &ProbeReport{Camera: target.String()}
	session, err := rtsp.Dial(ctx, target)
	if err != nil {
		return report, err
	}
	defer session.Close()
	report.Server = fmt.Sprintf("%.80s", strings.Map(printable, session.Server))
	for _, track := range session.Tracks {
		report.Tracks = append(report.Tracks, strings.Map(printable, describeTrack(track)))
	}
	track, codec, err := chooseVideo(session.Tracks)
	if err != nil {
		return report, err
	}
	p := &prober{report: report, timeline: timeline.New(timeline.LocalClock, track.ClockRate), lost: map[picture.Loss]int{}}
	p.assembler = picture.NewAssembler(codec, track.Parameters, p.take)
	if err := session.Setup(track, p); err != nil {
		return report, err
	}
	if err := session.Play(); err != nil {
		return report, err
	}
	for start := time.Now(); err == nil && time.Since(start) < wait && !p.satisfied(); err = ctx.Err() {
		<-rtpread.NextTick()
		p.arrival = timeline.Arrival{Monotonic: time.Since(start), Wall: index.Now()}
		if err := session.Poll(time.Now()); err != nil {
			return report, err
		}
		p.timeline.Advance(p.arrival)
	}
	if err != nil {
		return report, err
	}
	return report, p.conclude(wait)
}

// printable keeps a camera's own words from driving a terminal.
func printable(r rune) rune {
	if r < ' ' || r > '~' {
		return '?'
	}
	return r
}

func describeTrack(track rtsp.Track) string {
	verdict := "not recorded"
	if _, known := videoCodecs[track.Encoding]; known {
		verdict = "can be recorded"
	} else if track.Media == "audio" {
		if decoder, err := sound.NewDecoder(track); err != nil {
			verdict += ": " + err.Error()
		} else {
			verdict = "can be recorded on request (" + decoder.Description + ")"
		}
	}
	return fmt.Sprintf("%.20s %.20s: %s", track.Media, track.Encoding, verdict)
}

type prober struct {
	report    *ProbeReport
	assembler *picture.Assembler
	timeline  *timeline.Timeline
	arrival   timeline.Arrival

	packets, pictures, keys int
	bytes                   int64
	// The media times of the first key frame, the latest one, and the latest picture.
	firstKey, lastKey, latest int64
	lost                      map[picture.Loss]int
}

func (p *prober) RTP(packet *rtpread.Packet) {
	p.packets++
	p.assembler.Push(packet)
}

func (p *prober) SenderReport(report rtpread.SenderReport) { p.timeline.Video.Report(report) }

func (p *prober) satisfied() bool { return p.keys >= 2 && p.lastKey-p.firstKey >= timeline.Second*9/10 }

func (p *prober) take(taken *picture.Picture) {
	media := p.timeline.Video.Observe(taken.Timestamp, p.arrival, taken.MayReorder)
	if taken.Loss != "" {
		p.lost[taken.Loss]++
	}
	if taken.Loss != "" || p.satisfied() {
		return
	}
	if taken.Key {
		if p.keys++; p.keys == 1 {
			p.firstKey, p.latest = media, media
		}
		p.lastKey = media
	}
	p.report.BFrames = p.report.BFrames || media < p.latest
	p.report.Codec, p.report.Width, p.report.Height = string(taken.Format.Codec), taken.Format.Width, taken.Format.Height
	if p.latest = max(p.latest, media); p.pictures > 0 {
		p.bytes += int64(len(taken.Data))
	}
	p.pictures++
}

func (p *prober) conclude(waited time.Duration) error {
	r := p.report
	if offset, known := p.timeline.CameraOffset(); known {
		r.CameraClockOffset = new(offset.Round(10 * time.Millisecond).Seconds())
	}
	if span := timeline.Duration(p.latest - p.firstKey).Seconds(); span > 0 {
		r.FramesPerSecond, r.BitsPerSecond = math.Round(10*float64(p.pictures-1)/span)/10, int64(float64(8*p.bytes)/span)
	}
	if p.keys > 1 {
		r.KeyFrameInterval = (timeline.Duration(p.lastKey-p.firstKey) / time.Duration(p.keys-1)).Round(10 * time.Millisecond).Seconds()
	} else {
		r.Warnings = append(r.Warnings, fmt.Sprintf("key frames are rare (%d in %s): starting and seeking will be slow", p.keys, waited))
	}
	for cause, count := range p.lost {
		if cause != picture.BeforeKeyFrame {
			r.Warnings = append(r.Warnings, fmt.Sprintf("%d pictures were unusable: %s", count, cause))
		}
	}
	if r.Codec == string(videoCodecs["H265"]) {
		r.Warnings = append(r.Warnings, "some browsers cannot play H.265")
	}
	switch {
	case p.packets == 0:
		return fmt.Errorf("the camera agreed to play, but sent no video in %s", waited)
	case p.pictures == 0 && p.lost[picture.BeforeKeyFrame] == 0, p.lost[picture.NoParameterSets] > 0 && p.pictures == 0:
		return fmt.Errorf("the camera sent no usable picture in %s", waited)
	}
	return nil
}

// Lines words the report for a person.
func (r *ProbeReport) Lines() []string {
	lines := []string{"camera: " + r.Camera}
	addIf := func(condition bool, format string, arguments ...any) {
		if condition {
			lines = append(lines, fmt.Sprintf(format, arguments...))
		}
	}
	addIf(r.Server != "", "server: %s", r.Server)
	for _, track := range r.Tracks {
		addIf(true, "track: %s", track)
	}
	addIf(r.Codec != "", "video: %s %dx%d, %g frames/s, %.2f Mbit/s", r.Codec, r.Width, r.Height, r.FramesPerSecond, float64(r.BitsPerSecond)/1e6)
	addIf(r.KeyFrameInterval > 0, "key frames: every %g s", r.KeyFrameInterval)
	addIf(r.BFrames, "B-frames: yes")
	addIf(r.BitsPerSecond > 0, "disk: %.1f GB a day", float64(r.BitsPerSecond)/8*86400/1e9)
	if r.CameraClockOffset != nil {
		addIf(true, "camera's clock: %+g s from this host's", *r.CameraClockOffset)
	}
	for _, warning := range r.Warnings {
		addIf(true, "warning: %s", warning)
	}
	return lines
}
