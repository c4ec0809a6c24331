// Package sound turns a camera's audio track into packets that browsers play
// from MP4. AAC and Opus pass through; G.711 and linear PCM become FLAC.
package sound

import (
	"cmp"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/bluenviron/gortsplib/v4/pkg/format/rtpmpeg4audio"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/g711"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/mpeg4audio"
	"github.com/bluenviron/mediacommon/v2/pkg/codecs/opus"
	"github.com/pion/rtp"

	"reel/recorder/rtpread"
	"reel/recorder/rtsp"
	"reel/video/fmp4"
)

// Emit receives one packet, and must not keep it. Timestamp and duration count samples.
type Emit func(timestamp, duration uint32, packet []byte)

// Decoder unpacks one audio track.
type Decoder struct {
	Format *fmp4.Audio
	// Description says what the camera sends and what is stored.
	Description string
	// Push takes the next packet. One that is malformed is passed over.
	Push func(packet *rtpread.Packet, emit Emit)
}

// NewDecoder says why, if the track cannot be recorded.
func NewDecoder(track rtsp.Track) (*Decoder, error) {
	const lowestRate, highestRate = 4000, 192000
	d := &Decoder{Format: &fmp4.Audio{SampleRate: track.ClockRate, Channels: track.Channels}}
	var err error
	switch track.Encoding {
	case "MPEG4-GENERIC":
		err = d.useAAC(track.Parameters)
	case "OPUS":
		d.useOpus()
	case "PCMA", "PCMU", "L16":
		d.usePCM(track.Encoding)
	default:
		err = fmt.Errorf("browsers cannot play %.20s; set the camera to AAC, Opus or G.711", cmp.Or(track.Encoding, "this format"))
	}
	if err != nil {
		return nil, err
	}
	if silence, _ := d.Format.Silence(track.ClockRate); silence == nil || track.ClockRate < lowestRate || track.ClockRate > highestRate {
		return nil, fmt.Errorf("%s with %d channels at %d Hz is not supported", d.Format.Codec, d.Format.Channels, track.ClockRate)
	}
	return d, nil
}

func (d *Decoder) useAAC(parameters map[string]string) error {
	var config mpeg4audio.AudioSpecificConfig
	encoded, err := hex.DecodeString(parameters["config"])
	if err != nil || config.Unmarshal(encoded) != nil {
		return errors.New("the AAC track has no usable config")
	}
	bits := func(name string, usual int) int {
		if value, err := strconv.ParseUint(parameters[name], 10, 4); err == nil {
			return int(value)
		}
		return usual
	}
	unpacker := &rtpmpeg4audio.Decoder{
		SizeLength: max(1, bits("sizelength", 13)), IndexLength: bits("indexlength", 3), IndexDeltaLength: bits("indexdeltalength", 3),
	}
	if err := unpacker.Init(); err != nil {
		return err
	}
	d.Format.Codec, d.Format.Config, d.Format.Channels, d.Description = fmp4.AAC, encoded, config.ChannelCount, "AAC"
	_, duration := d.Format.Silence(d.Format.SampleRate)
	d.Push = func(packet *rtpread.Packet, emit Emit) {
		// The unpacker keeps fragments, so it gets a copy.
		units, _ := unpacker.Decode(&rtp.Packet{
			Header:  rtp.Header{Marker: packet.Marker, SequenceNumber: packet.Sequence},
			Payload: slices.Clone(packet.Payload),
		})
		for i, unit := range units {
			emit(packet.Timestamp+uint32(i)*duration, duration, unit)
		}
	}
	return nil
}

func (d *Decoder) useOpus() {
	d.Format.Codec, d.Format.SampleRate, d.Format.Channels, d.Description = fmp4.Opus, 48000, 2, "Opus"
	d.Push = func(packet *rtpread.Packet, emit Emit) {
		if duration := opus.PacketDuration2(packet.Payload); duration > 0 {
			emit(packet.Timestamp, uint32(duration), packet.Payload)
		}
	}
}

func (d *Decoder) usePCM(encoding string) {
	d.Format.Codec, d.Description = fmp4.FLAC, encoding+", stored as FLAC"
	var frame []byte
	d.Push = func(packet *rtpread.Packet, emit Emit) {
		pcm := packet.Payload
		switch encoding {
		case "PCMA":
			(*g711.Alaw)(&pcm).Unmarshal(packet.Payload)
		case "PCMU":
			(*g711.Mulaw)(&pcm).Unmarshal(packet.Payload)
		}
		stride := 2 * d.Format.Channels
		for timestamp := packet.Timestamp; len(pcm)/stride >= fmp4.MinFLACBlock; {
			count := min(len(pcm)/stride, fmp4.MaxFLACBlock)
			frame = fmp4.AppendFLACFrame(frame[:0], pcm[:count*stride], d.Format.Channels)
			emit(timestamp, uint32(count), frame)
			pcm, timestamp = pcm[count*stride:], timestamp+uint32(count)
		}
	}
}
