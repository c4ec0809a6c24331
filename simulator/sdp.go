package simulator

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bluenviron/gortsplib/v4/pkg/base"

	"reel/video/synth"
)

// Track IDs. The last three are declared by sdp-malformed, and send nothing.
const (
	videoTrack = iota
	audioTrack
	brokenAACTrack
	metadataTrack
	talkBackTrack
	trackCount
)

const (
	videoPayloadType = 96
	videoClockRate   = 90000

	// privateHost stands for an address behind NAT. It is a closed loopback port, so that a client
	// which follows it bothers nobody.
	privateHost  = "127.0.0.2:1"
	controlToken = "token=reel"
)

func (c *connection) describe(request *base.Request) error {
	c.stayAlive()
	if c.fault(endless).is("reply") {
		return c.sendEndless(request)
	}
	contentBase := request.URL.CloneWithoutCredentials()
	if c.fault(rtspQuirks).is("private") {
		contentBase.Host = privateHost
	}
	c.announced = c.camera.source.parameterSets(time.Now())
	d := description{camera: c.camera, base: strings.TrimSuffix(contentBase.String(), "/") + "/", parameterSets: c.announced}
	answer := success()
	answer.add("Content-Base", d.base)
	answer.add("Content-Type", "application/sdp")
	answer.body = d.String()
	return c.send(request, answer)
}

// description is a camera's SDP (RFC 8866).
type description struct {
	camera        *camera
	base          string
	parameterSets [][]byte
}

func (d description) String() string {
	malformed := d.camera.faults[sdpMalformed]
	origin, address := "o=- 1 1 IN IP4 127.0.0.1", "c=IN IP4 0.0.0.0"
	if malformed.is("origin") {
		origin = "o=- 1"
	}
	if malformed.is("connection") {
		address = "c=IN"
	}
	lines := []string{"v=0", origin, "s=Reel simulator", address, "t=0 0", "a=range:npt=now-"}
	if !d.camera.faults[rtspQuirks].is("no-control") {
		lines = append(lines, "a=control:*")
	}
	if f := d.camera.faults[huge]; f.is("reply") {
		padding := "a=x-padding:" + strings.Repeat("x", 86)
		lines = append(lines, slices.Repeat([]string{padding}, int(f.knob("bytes"))/len(padding+"\r\n"))...)
	}
	// Metadata comes first, to catch clients that take the first track for the video.
	for _, id := range []int{metadataTrack, videoTrack, audioTrack, brokenAACTrack, talkBackTrack} {
		if d.camera.hasTrack(id) {
			lines = slices.Concat(lines, d.media(id), d.control(id))
		}
	}
	return strings.Join(lines, "\r\n") + "\r\n"
}

func (c *camera) hasTrack(id int) bool {
	malformed := c.faults[sdpMalformed]
	return id == videoTrack || id == audioTrack && c.sound != nil ||
		id == brokenAACTrack && malformed.is("aac-config") ||
		id == metadataTrack && malformed.is("metadata") ||
		id == talkBackTrack && malformed.is("talk-back")
}

func (d description) media(id int) []string {
	switch id {
	case audioTrack:
		s := d.camera.sound
		return mediaLines("audio", s.payloadType, s.encoding, s.parameters)
	case brokenAACTrack:
		return mediaLines("audio", 104, "MPEG4-GENERIC/16000/1", aacParameters)
	case metadataTrack:
		return mediaLines("application", 107, "vnd.onvif.metadata/90000", "")
	case talkBackTrack:
		return append(mediaLines("audio", 0, "PCMU/8000", ""), "a=sendonly")
	}
	t := d.camera.source.traits()
	lines := mediaLines("video", videoPayloadType, fmt.Sprintf("%s/%d", t.codec, videoClockRate), d.videoParameters(t.codec))
	lines = append(lines, fmt.Sprintf("a=framerate:%.4g", t.fps))
	if d.camera.faults[sdpMalformed].is("send-only") {
		lines = append(lines, "a=sendonly")
	}
	return lines
}

func mediaLines(medium string, payloadType byte, encoding, parameters string) []string {
	lines := []string{fmt.Sprintf("m=%s 0 RTP/AVP %d", medium, payloadType), fmt.Sprintf("a=rtpmap:%d %s", payloadType, encoding)}
	if parameters != "" {
		lines = append(lines, fmt.Sprintf("a=fmtp:%d %s", payloadType, parameters))
	}
	return lines
}

func (d description) control(id int) []string {
	quirks := d.camera.faults[rtspQuirks]
	if quirks.is("no-control") && id == videoTrack {
		return nil
	}
	control := fmt.Sprintf("trackID=%d", id)
	if quirks.is("absolute") || quirks.is("private") {
		control = d.base + control
	}
	if quirks.is("query") {
		control += "?" + controlToken
	}
	return []string{"a=control:" + control}
}

// videoParameters is the fmtp line of RFC 6184 or RFC 7798.
func (d description) videoParameters(codec Codec) string {
	f, sets := d.camera.faults[sdpParams], d.parameterSets
	if f.is("outdated") {
		sets = outdated(codec, sets)
	}
	list := func(roles ...role) string {
		var encoded []string
		for _, set := range sets {
			if f.is("empty") || !slices.Contains(roles, codec.role(set)) {
				continue
			}
			if f.is("garbage") {
				set = slices.Concat(set[:codec.headerSize()], []byte{0xff, 0, 0, 0})
			}
			encoded = append(encoded, base64.StdEncoding.EncodeToString(set))
		}
		return strings.Join(encoded, ",")
	}
	switch {
	case codec == H265 && f.is("absent"):
		return ""
	case codec == H265:
		return fmt.Sprintf("sprop-vps=%s;sprop-sps=%s;sprop-pps=%s", list(roleVPS), list(roleSPS), list(rolePPS))
	case f.is("absent"):
		return "packetization-mode=1"
	}
	return fmt.Sprintf("packetization-mode=1;profile-level-id=%X;sprop-parameter-sets=%s", sets[0][1:4], list(roleSPS, rolePPS))
}

// outdated makes valid parameter sets that differ from the stream's: in size for H.264, in level for H.265.
func outdated(codec Codec, sets [][]byte) [][]byte {
	if codec == H264 {
		old := synth.Format{Width: 704, Height: 480, AlternatePPS: true}
		return [][]byte{old.SPS(), old.PPS()}
	}
	sets = slices.Clone(sets)
	for i, set := range sets {
		level := 14 // the offset of general_level_idc, before escaping
		for at := 0; at <= level && at < len(set); at++ {
			if bytes.HasSuffix(set[:at+1], []byte{0, 0, 3}) {
				level++
			}
		}
		if codec.role(set) == roleSPS && level < len(set) {
			sets[i] = slices.Clone(set)
			sets[i][level] += 30
		}
	}
	return sets
}
