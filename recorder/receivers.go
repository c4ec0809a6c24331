package recorder

import (
	"time"

	"reel/recorder/rtpread"
	"reel/recorder/sound"
	"reel/recorder/timeline"
)

type videoReceiver struct{ *connection }

// RTP leaves the payload type to the assembler, since cameras send another than they declared.
func (v videoReceiver) RTP(packet *rtpread.Packet) { v.assembler.Push(packet) }

func (v videoReceiver) SenderReport(report rtpread.SenderReport) { v.timeline.Video.Report(report) }

type audioReceiver struct {
	*connection
	*sound.Decoder
	payloadType uint8
	track       *timeline.Track
	last        time.Duration
}

// RTP passes over other payload types, such as comfort noise.
func (a *audioReceiver) RTP(packet *rtpread.Packet) {
	if packet.PayloadType == a.payloadType {
		a.Push(packet, a.take)
	}
}

func (a *audioReceiver) SenderReport(report rtpread.SenderReport) { a.track.Report(report) }

func (a *audioReceiver) take(timestamp, duration uint32, packet []byte) {
	// Sound can only be sent once its last sample is in, so that is the moment to judge.
	end := a.track.Observe(timestamp+duration, a.arrival, false)
	if a.last = a.elapsed(); a.running && len(packet) > 0 {
		start := end - int64(duration)*timeline.Second/int64(a.Format.SampleRate)
		a.hold(item{kind: audioItem, time: start, step: int64(duration), data: newBuffer(packet)})
	}
}
