package simulator

import (
	"encoding/binary"
	"fmt"
	"math"
	"sort"
	"time"

	"github.com/Eyevinn/mp4ff/mp4"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/mpeg4audio"

	"reel/video/fmp4"
)

const (
	aacParameters = "streamtype=5;profile-level-id=1;mode=AAC-hbr;sizelength=13;indexlength=3;indexdeltalength=3"
	// maxAudioPacket is the most that AAC's 13-bit size field can state.
	maxAudioPacket = 1<<13 - 1
)

// newClipSound loops a track in step with video that starts at start. It is nil unless the track is
// AAC (sent by RFC 3640) or mono or stereo Opus (RFC 7587).
func newClipSound(track mp4Track, start, loop time.Duration) *sound {
	entry, isAudio := track.entry.(*mp4.AudioSampleEntryBox)
	if !isAudio || len(track.samples) == 0 || entry.Esds != nil && entry.Esds.DecConfigDescriptor == nil {
		return nil
	}
	s, audio := &sound{payloadType: 97}, fmp4.ParseAudio(entry)
	isAAC := audio.Codec == fmp4.AAC
	switch {
	case isAAC:
		var config mpeg4audio.AudioSpecificConfig
		if config.Unmarshal(audio.Config) != nil {
			return nil
		}
		s.clockRate, s.marker = config.SampleRate, true
		s.encoding = fmt.Sprintf("MPEG4-GENERIC/%d/%d", config.SampleRate, config.ChannelCount)
		s.parameters = fmt.Sprintf("%s;config=%X", aacParameters, audio.Config)
	case audio.Codec == fmp4.Opus && audio.Channels <= 2:
		s.clockRate, s.encoding = 48000, "opus/48000/2"
		s.parameters = fmt.Sprintf("sprop-stereo=%d", audio.Channels/2)
	default:
		return nil
	}
	length := usualDuration(track.samples)
	if s.packetSamples = int(math.Round(length.Seconds() * float64(s.clockRate))); s.packetSamples < 16 {
		return nil
	}
	// A loop is rarely a whole number of packets. Packets leave evenly all the same, and each is the
	// clip's nearest, which keeps sound within half a packet of the picture for ever.
	s.appendPayload = func(buf []byte, at time.Time, t *timeline) []byte {
		position := start + time.Duration(float64(at.Sub(t.epoch))*t.speed)%loop
		following := sort.Search(len(track.samples), func(i int) bool { return track.samples[i].time > position+length/2 })
		nearest := track.samples[max(following-1, 0)]
		if (position-nearest.time).Abs() > 2*length || len(nearest.data) > maxAudioPacket {
			return buf
		}
		if isAAC {
			buf = binary.BigEndian.AppendUint16(append(buf, 0, 16), uint16(len(nearest.data))<<3)
		}
		return append(buf, nearest.data...)
	}
	return s
}
