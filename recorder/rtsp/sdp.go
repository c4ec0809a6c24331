package rtsp

import (
	"strconv"
	"strings"
)

const maxTracks = 32

// Track is one format that a camera offers.
type Track struct {
	// Media is "video", "audio" or another word of the camera's.
	Media       string
	PayloadType uint8
	// Encoding is in upper case, and empty if the camera did not say.
	Encoding  string
	ClockRate uint32
	Channels  int
	// Parameters are the fmtp attribute's, with names in lower case.
	Parameters map[string]string
	// SendOnly marks a talk-back channel, or a camera that has the direction backwards.
	SendOnly bool

	control string
}

// The static payload types of RFC 3551 that cameras use.
var staticFormats = map[uint8]string{0: "PCMU/8000", 2: "G726-32/8000", 8: "PCMA/8000", 9: "G722/8000", 14: "MPA/90000", 26: "JPEG/90000", 33: "MP2T/90000"}

// parseSDP reads only the lines that matter for recording, so damage to the others does no harm.
func parseSDP(text string) (control string, tracks []Track) {
	section := -1 // the first of the current m= line's tracks
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if media, found := strings.CutPrefix(line, "m="); found {
			section = len(tracks)
			tracks = append(tracks, mediaTracks(media, maxTracks-len(tracks))...)
			continue
		}
		attribute, found := strings.CutPrefix(line, "a=")
		if !found {
			continue
		}
		name, value, _ := strings.Cut(attribute, ":")
		name, value = strings.ToLower(name), strings.TrimSpace(value)
		if section >= 0 {
			for i := range tracks[section:] {
				tracks[section+i].apply(name, value, len(tracks)-section == 1)
			}
		} else if name == "control" {
			control = value
		}
	}
	return control, tracks
}

func mediaTracks(line string, room int) (tracks []Track) {
	const firstFormat = 3
	fields := strings.Fields(line)
	for i := firstFormat; i < len(fields) && len(tracks) < room; i++ {
		payloadType, _ := strconv.ParseUint(fields[i], 10, 7)
		track := Track{Media: strings.ToLower(fields[0]), PayloadType: uint8(payloadType)}
		if fields[i] == strconv.Itoa(int(payloadType)) {
			track.setFormat(staticFormats[track.PayloadType])
		}
		tracks = append(tracks, track)
	}
	return tracks
}

// apply takes an attribute. A section's only format takes it even under the wrong payload type.
func (t *Track) apply(name, value string, only bool) {
	payloadType, rest, _ := strings.Cut(value, " ")
	mine := only || payloadType == strconv.Itoa(int(t.PayloadType))
	switch {
	case name == "control":
		t.control = value
	case name == "sendonly":
		t.SendOnly = true
	case name == "rtpmap" && mine:
		t.setFormat(strings.TrimSpace(rest))
	case name == "fmtp" && mine:
		t.Parameters = parameters(rest)
	}
}

func (t *Track) setFormat(format string) {
	parts := append(strings.Split(format, "/"), "", "")
	rate, _ := strconv.ParseUint(parts[1], 10, 24)
	channels, _ := strconv.ParseUint(parts[2], 10, 8)
	t.Encoding, t.ClockRate, t.Channels = strings.ToUpper(parts[0]), uint32(rate), max(1, int(channels))
}
