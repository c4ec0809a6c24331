package simulator

import (
	"encoding/binary"
	"slices"
	"testing"
	"time"

	"github.com/pion/rtcp"
	"github.com/pion/rtp"
	"github.com/stretchr/testify/require"

	"reel/video/synth"
)

// capture is what a client received, and its methods take it apart.
type capture []arrival

type arrival struct {
	at      time.Duration // since the rig started
	channel int
	data    []byte
}

func (c capture) between(from, to time.Duration) capture {
	return where(c, func(a arrival) bool { return a.at > from && a.at < to })
}

func where[T any](all []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(all), func(item T) bool { return !keep(item) })
}

// steps applies measure to each pair of neighbours.
func steps[T, M any](all []T, measure func(before, after T) M) (result []M) {
	for i := 1; i < len(all); i++ {
		result = append(result, measure(all[i-1], all[i]))
	}
	return result
}

// tally counts each distinct value.
func tally[T comparable](values []T) map[T]int {
	counts := map[T]int{}
	for _, v := range values {
		counts[v]++
	}
	return counts
}

type rtpPacket struct {
	rtp.Packet
	at time.Duration
}

func sequenceStep(a, b rtpPacket) int  { return int(int16(b.SequenceNumber - a.SequenceNumber)) }
func timestampStep(a, b rtpPacket) int { return int(int32(b.Timestamp - a.Timestamp)) }

func (c capture) rtp(t *testing.T, track int) (packets []rtpPacket) {
	for _, a := range c {
		if a.channel == 2*track {
			p := rtpPacket{at: a.at}
			require.NoError(t, p.Unmarshal(a.data))
			packets = append(packets, p)
		}
	}
	return packets
}

type senderReport struct {
	*rtcp.SenderReport
	at   time.Duration
	wall time.Time
}

func (c capture) reports(t *testing.T, track int) (reports []senderReport) {
	for _, a := range c {
		if a.channel == 2*track+1 {
			var compound rtcp.CompoundPacket
			require.NoError(t, compound.Unmarshal(a.data))
			sr := compound[0].(*rtcp.SenderReport)
			wall := time.Date(1900, 1, 1, 0, 0, int(sr.NTPTime>>32), int(sr.NTPTime&0xffffffff*1e9>>32), time.UTC)
			reports = append(reports, senderReport{sr, a.at, wall})
		}
	}
	return reports
}

// picture is the NAL units up to a marker bit.
type picture struct {
	rtpPacket // the last
	synth.Stamp
	units [][]byte
}

func (p picture) key() bool {
	return slices.ContainsFunc(p.units, func(unit []byte) bool { return unit[0] == 0x65 })
}

func pictureStep(a, b picture) int { return timestampStep(a.rtpPacket, b.rtpPacket) }
func numberStep(a, b picture) int  { return int(b.Number) - int(a.Number) }

func (c capture) pictures(t *testing.T, codec Codec) (pictures []picture) {
	var units [][]byte
	for _, p := range c.rtp(t, videoTrack) {
		if units = depacketize(codec, units, p.Payload); p.Marker {
			stamp, _ := synth.ReadStamp(units)
			pictures, units = append(pictures, picture{p, stamp, units}), nil
		}
	}
	return pictures
}

func depacketize(codec Codec, units [][]byte, payload []byte) [][]byte {
	header, body := payload[:codec.headerSize()], payload[codec.headerSize():]
	fragment, aggregate := header[0]&0x1f == 28, header[0]&0x1f == 24
	if codec == H265 {
		fragment, aggregate = header[0]>>1 == 49, header[0]>>1 == 48
	}
	switch {
	case aggregate:
		for len(body) > 0 {
			end := 2 + binary.BigEndian.Uint16(body)
			units, body = append(units, body[2:end]), body[end:]
		}
	case fragment && body[0]&0x80 != 0 && codec == H264:
		units = append(units, append([]byte{header[0]&0xe0 | body[0]&0x1f}, body[1:]...))
	case fragment && body[0]&0x80 != 0:
		units = append(units, append([]byte{body[0] & 0x3f << 1, header[1]}, body[1:]...))
	case fragment && len(units) > 0:
		units[len(units)-1] = append(units[len(units)-1], body[1:]...)
	case !fragment:
		units = append(units, slices.Clone(payload))
	}
	return units
}
