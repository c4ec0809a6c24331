package rtspout

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/bluenviron/gortsplib/v4"
	"github.com/bluenviron/gortsplib/v4/pkg/description"
	"github.com/bluenviron/gortsplib/v4/pkg/format"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/mpeg4audio"
	"github.com/pion/rtcp"
	"github.com/pion/rtp"

	"reel/index"
	"reel/video"
	"reel/video/export"
	"reel/video/fmp4"
)

const videoPayloadType, audioPayloadType = 96, 97

// track packs one track's samples into RTP.
type track struct {
	id, timescale uint32
	media         *description.Media
	// One of these is set.
	packUnits  func(units [][]byte) ([]*rtp.Packet, error)
	packSample func(sample []byte) ([]*rtp.Packet, error)

	units           [][]byte
	timeBase, ssrc  uint32
	packets, octets uint32
	reportDue       time.Duration
}

// newTracks returns the video, and then any sound that RTP can carry.
func newTracks(init *fmp4.Init) ([]*track, error) {
	picture, err := newVideoTrack(init.Main())
	if err != nil {
		return nil, err
	}
	tracks := []*track{picture}
	for i := range init.Tracks {
		if sound := newAudioTrack(&init.Tracks[i]); sound != nil && len(tracks) == 1 {
			tracks = append(tracks, sound)
		}
	}
	return tracks, nil
}

func newTrack(stored *fmp4.Track, kind description.MediaType, f format.Format) *track {
	return &track{id: stored.ID, timescale: stored.Timescale, timeBase: rand.Uint32(), media: &description.Media{Type: kind, Formats: []format.Format{f}}}
}

func setsOf(stored *fmp4.Track) (fmp4.Video, bool) {
	return fmp4.ParseVideo(stored.Box.Mdia.Minf.Stbl.Stsd.Children[0])
}

func newVideoTrack(stored *fmp4.Track) (*track, error) {
	sets, known := setsOf(stored)
	if !known {
		return nil, fmt.Errorf("%w: RTSP needs H.264 or H.265, not %s", video.ErrUnsupported, stored.Codec)
	}
	first := func(units [][]byte) []byte { return slices.Concat(units[:min(1, len(units))]...) }
	if sets.Codec == fmp4.H265 {
		f := &format.H265{PayloadTyp: videoPayloadType, VPS: first(sets.VPS), SPS: first(sets.SPS), PPS: first(sets.PPS)}
		t := newTrack(stored, description.MediaTypeVideo, f)
		encoder, err := f.CreateEncoder()
		t.packUnits = encoder.Encode
		return t, err
	}
	f := &format.H264{PayloadTyp: videoPayloadType, PacketizationMode: 1, SPS: first(sets.SPS), PPS: first(sets.PPS)}
	t := newTrack(stored, description.MediaTypeVideo, f)
	encoder, err := f.CreateEncoder()
	t.packUnits = encoder.Encode
	return t, err
}

// newAudioTrack returns nil for what it cannot send, as a bad track never stops a good one.
func newAudioTrack(stored *fmp4.Track) (t *track) {
	var err error
	switch audio := stored.Audio; stored.Codec {
	case fmp4.AAC:
		f := &format.MPEG4Audio{PayloadTyp: audioPayloadType, Config: &mpeg4audio.AudioSpecificConfig{}, SizeLength: 13, IndexLength: 3, IndexDeltaLength: 3}
		encoder, encoderErr := f.CreateEncoder()
		t, err = newTrack(stored, description.MediaTypeAudio, f), cmp.Or(encoderErr, f.Config.Unmarshal(audio.Config))
		t.packSample = func(sample []byte) ([]*rtp.Packet, error) { return encoder.Encode([][]byte{sample}) }
	case fmp4.Opus:
		f := &format.Opus{PayloadTyp: audioPayloadType, ChannelCount: audio.Channels}
		encoder, encoderErr := f.CreateEncoder()
		t, err = newTrack(stored, description.MediaTypeAudio, f), encoderErr
		t.packSample = func(sample []byte) ([]*rtp.Packet, error) {
			packet, err := encoder.Encode(sample)
			return []*rtp.Packet{packet}, err
		}
	case fmp4.FLAC:
		// The recorder wraps a camera's G.711 or PCM as FLAC, which RTP has no format for.
		f := &format.LPCM{PayloadTyp: audioPayloadType, BitDepth: 16, SampleRate: int(audio.SampleRate), ChannelCount: max(audio.Channels, 1)}
		encoder, encoderErr := f.CreateEncoder()
		t, err = newTrack(stored, description.MediaTypeAudio, f), encoderErr
		t.packSample = func(sample []byte) ([]*rtp.Packet, error) {
			if pcm, ours := fmp4.AppendFLACSamples(nil, sample, f.ChannelCount); ours {
				return encoder.Encode(pcm)
			}
			return nil, nil
		}
	}
	if err != nil {
		return nil
	}
	return t
}

// send takes the sample's time as the viewer will count it, and the time at which it was recorded.
func (t *track) send(stream *gortsplib.ServerStream, fragment *export.Fragment, sample *fmp4.Located, at time.Duration, recorded index.Time) error {
	timestamp := t.timeBase + uint32(fmp4.Rescale(int64(at), 1e9, uint32(t.media.Formats[0].ClockRate())))
	for _, packet := range t.pack(fragment, sample) {
		packet.Timestamp += timestamp
		if err := stream.WritePacketRTP(t.media, packet); err != nil && t.packUnits != nil {
			return err
		}
		t.ssrc, t.packets, t.octets = packet.SSRC, t.packets+1, t.octets+uint32(len(packet.Payload))
	}
	if t.packets == 0 || at < t.reportDue {
		return nil
	}
	t.reportDue = at + reportInterval
	utc := recorded.UTC()
	return stream.WritePacketRTCP(t.media, &rtcp.SenderReport{
		SSRC: t.ssrc, RTPTime: timestamp, PacketCount: t.packets, OctetCount: t.octets,
		NTPTime: uint64(utc.Unix()+index.NTPEpochOffset)<<32 | uint64(utc.Nanosecond())<<32/1e9,
	})
}

// pack gives no packets for a sample that is malformed.
func (t *track) pack(fragment *export.Fragment, sample *fmp4.Located) (packets []*rtp.Packet) {
	var err error
	if t.packSample != nil {
		packets, err = t.packSample(fragment.Bytes(sample))
	} else if t.units, err = fmp4.SplitUnits(t.units[:0], fragment.Bytes(sample)); err == nil {
		units := slices.DeleteFunc(t.units, func(unit []byte) bool { return len(unit) < 2 })
		if sample.Key {
			// Other tools keep the parameter sets only in the init segment, and they may have changed since DESCRIBE.
			sets, _ := setsOf(fragment.Init.Main())
			units = sets.With(units).Lead(units)
		}
		if len(units) > 0 {
			packets, err = t.packUnits(units)
		}
	}
	if err != nil {
		return nil
	}
	return packets
}
