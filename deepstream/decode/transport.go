package decode

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"reel/index"
	"reel/video"
	"reel/video/fmp4"
	"reel/video/mpegts"
)

// MPEG-TS, as ISO/IEC 13818-1 has it.
const (
	clockRate, clockBits = 90_000, 33
	// A PES header gives its further length in its ninth byte, and goes on with the PTS.
	fixedHeaderSize, ptsSize = 9, 5
)

var startCode = []byte{0, 0, 1}

// transport gathers the pictures of MPEG-TS, one to a PES packet. Muxers send their program tables by
// the clock, often after a key frame, so the video is told by its stream id and the codec by its parameter sets.
type transport struct {
	// pes is the picture so far, or nil. It comes on pid, and began in a frame of the time began.
	pes   []byte
	pid   uint16
	began index.Time
	// indexed says that its writer took it for a key frame.
	indexed bool
	// The last key sample that had a time ties the stream's clock to TAI.
	keyTime index.Time
	keyPTS  int64
}

func (s *Splitter) splitTransport(frame video.Frame) (samples []Sample, err error) {
	const videoStreams = 0xe0
	t := &s.transport
	for stored := range slices.Chunk(frame.Payload, mpegts.PacketSize) {
		packet, ok := mpegts.Parse(stored)
		if !ok || len(t.pes) > longestPayload {
			return samples, fmt.Errorf("%w: these are not the packets of a picture in MPEG-TS", fmp4.ErrMalformed)
		}
		switch data := packet.Data; {
		case t.pes != nil && packet.PID != t.pid:
		case packet.Starts && len(data) > 3 && bytes.HasPrefix(data, startCode) && data[3]&0xf0 == videoStreams:
			if samples = append(samples, s.Flush()...); t.indexed && s.sets.SPS == nil {
				return samples, fmt.Errorf("%w: a key frame has no H.264 or H.265 parameter sets; record with config-interval=-1", fmp4.ErrMalformed)
			}
			t.pes, t.pid, t.began, t.indexed = bytes.Clone(data), packet.PID, frame.Time, frame.Key()
		case t.pes != nil:
			t.pes = append(t.pes, data...)
		}
	}
	return samples, nil
}

// Flush returns the picture that is being gathered, as MPEG-TS shows its end only by the start of the next.
func (s *Splitter) Flush() []Sample {
	const hasPTS = 0x80
	t, pes := &s.transport, s.transport.pes
	if t.pes = nil; len(pes) < fixedHeaderSize+ptsSize || pes[7]&hasPTS == 0 || len(pes) < fixedHeaderSize+int(pes[8]) {
		return nil
	}
	stamp := pes[fixedHeaderSize:]
	pts := int64(stamp[0]>>1&7)<<30 | int64(stamp[1])<<22 | int64(stamp[2]>>1)<<15 | int64(stamp[3])<<7 | int64(stamp[4]>>1)
	s.units = s.units[:0]
	for unit := range bytes.SplitSeq(stamp[pes[8]:], startCode) {
		if unit = bytes.TrimRight(unit, "\x00"); len(unit) > 1 {
			s.units = append(s.units, unit)
		}
	}
	if codec, stated := codecOf(s.units); stated && codec != s.sets.Codec {
		s.sets, s.joined = fmp4.Video{Codec: codec}, false
	}
	s.sets = s.sets.With(s.units)
	key := s.sets.SPS != nil && slices.ContainsFunc(s.units, func(unit []byte) bool { return isKey(s.sets.Codec, unit) })
	if key && t.began != 0 {
		t.keyTime, t.keyPTS = t.began, pts
	}
	if t.keyTime == 0 || !s.joined && !key {
		return nil
	}
	const unusedBits = 64 - clockBits // the clock wraps
	sample := s.sample(t.keyTime.Add(time.Duration((pts-t.keyPTS)<<unusedBits>>unusedBits)*time.Second/clockRate), key)
	s.joined = true
	return []Sample{sample}
}

// codecOf goes by H.265's VPS or H.264's SPS. Neither header occurs in the other's streams.
func codecOf(units [][]byte) (codec fmp4.Codec, stated bool) {
	for _, unit := range units {
		switch {
		case unit[0] == 0x40 && unit[1] == 1:
			return fmp4.H265, true
		case unit[0]&0x9f == 7:
			return fmp4.H264, true
		}
	}
	return codec, false
}

// isKey knows H.265's IRAP pictures, and H.264's IDR pictures and recovery points.
func isKey(codec fmp4.Codec, unit []byte) bool {
	if codec == fmp4.H265 {
		return unit[0]>>1&0x3f >= 16 && unit[0]>>1&0x3f <= 21
	}
	const idr, sei, recoveryPoint = 5, 6, 6
	return unit[0]&0x1f == idr || unit[0]&0x1f == sei && unit[1] == recoveryPoint
}
