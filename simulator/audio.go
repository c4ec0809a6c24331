package simulator

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"time"

	"github.com/bluenviron/mediacommon/v2/pkg/codecs/g711"
)

const (
	telephoneRate   = 8000
	telephonePacket = 160 // samples: 20 ms
	beepSamples     = 800 // 100 ms
	beepCycle       = 8   // samples: 1 kHz
)

// sound is an endless audio track, in packets of one length.
type sound struct {
	payloadType          byte
	encoding, parameters string // for rtpmap and fmtp
	clockRate            int
	packetSamples        int
	marker               bool // set on every packet

	// appendPayload adds the packet that starts at a time, if there is one.
	appendPayload func(buf []byte, start time.Time, t *timeline) []byte
}

func chooseSound(name string, faults faults, c *clip) (*sound, error) {
	if f := faults[audioG711]; f != nil {
		name = f.variants[0]
	}
	if name == "" && c != nil && c.sound != nil {
		return c.sound, nil
	}
	if name == "" && faults[audioAbsent] != nil {
		name = "pcma"
	}
	switch name {
	case "", "none":
		return nil, nil
	case "pcma":
		return newBeeps(8, "PCMA", g711.Alaw(beepWave()).Marshal)
	case "pcmu":
		return newBeeps(0, "PCMU", g711.Mulaw(beepWave()).Marshal)
	case "g726":
		silence := bytes.Repeat([]byte{0xff}, telephonePacket/2)
		return telephoneSound(97, "G726-32", func(buf []byte, _ time.Time, _ *timeline) []byte { return append(buf, silence...) }), nil
	}
	return nil, fmt.Errorf("audio must be pcma, pcmu, g726 or none, not %q", name)
}

func telephoneSound(payloadType byte, name string, appendPayload func([]byte, time.Time, *timeline) []byte) *sound {
	return &sound{
		payloadType: payloadType, encoding: fmt.Sprintf("%s/%d", name, telephoneRate),
		clockRate: telephoneRate, packetSamples: telephonePacket, appendPayload: appendPayload,
	}
}

// beepWave is one cycle of the beep and then a sample of silence, as 16-bit big-endian PCM.
func beepWave() []byte {
	var pcm []byte
	for i := range beepCycle {
		pcm = binary.BigEndian.AppendUint16(pcm, uint16(int16(12000*math.Cos(2*math.Pi*float64(i)/beepCycle))))
	}
	return append(pcm, 0, 0)
}

// newBeeps is silence with a beep from the capture of each frame whose number is a multiple of the frame rate.
func newBeeps(payloadType byte, name string, encodeWave func() ([]byte, error)) (*sound, error) {
	wave, err := encodeWave()
	if err != nil {
		return nil, err
	}
	const sample = time.Second / telephoneRate
	return telephoneSound(payloadType, name, func(buf []byte, start time.Time, t *timeline) []byte {
		number := t.frameAt(start.Add(telephonePacket * sample))
		beep := t.captured(number - number%max(1, int64(math.Round(t.source.traits().fps))))
		first := int(start.Sub(beep).Round(sample) / sample)
		for i := first; i < first+telephonePacket; i++ {
			if i >= 0 && i < beepSamples {
				buf = append(buf, wave[i%beepCycle])
			} else {
				buf = append(buf, wave[beepCycle])
			}
		}
		return buf
	}), nil
}

type audioSender struct {
	stream  *stream
	track   *track
	next    int64 // packets since the epoch
	payload []byte
}

func newAudioSender(s *stream, t *track) *audioSender {
	a := &audioSender{stream: s, track: t}
	a.next = a.packetAfter(s.origin)
	return a
}

func (a *audioSender) packetSeconds() float64 {
	return float64(a.stream.camera.sound.packetSamples) / a.track.clockRate
}

func (a *audioSender) start(packet int64) time.Time {
	return a.track.epoch.Add(time.Duration(float64(packet) * a.packetSeconds() * 1e9))
}

func (a *audioSender) packetAfter(at time.Time) int64 {
	return int64(math.Ceil(at.Sub(a.track.epoch).Seconds() / a.packetSeconds()))
}

func (a *audioSender) due() time.Time { return a.start(a.next + 1) }

func (a *audioSender) skipTo(at time.Time) {
	a.next = a.packetAfter(at)
	a.track.sequence++
}

func (a *audioSender) produce(due time.Time) {
	s, start := a.stream, a.start(a.next)
	a.next++
	absent := s.camera.faults[audioAbsent]
	struck := absent.strikes(due) > 0
	if s.silenced(due) || absent.is("never") || absent.is("stops") && struck || absent.is("late") && !struck {
		return
	}
	if a.payload = s.camera.sound.appendPayload(a.payload[:0], start, &s.timeline); len(a.payload) > 0 {
		a.track.add(&s.batch, packet{timestamp: a.track.timestamp(start, due), marker: s.camera.sound.marker}, nil, a.payload)
	}
}

func (*audioSender) sent(time.Time) {}
