package hls

import (
	"bytes"
	"fmt"
	"strconv"
	"time"

	"github.com/grafov/m3u8"
)

// EXT-X-MAP needs version 6 in a playlist of ordinary segments.
const version = 6

// Players stay 0.9 s behind the live edge, so each part has half a second to arrive. The standard requires two parts and advises three.
var lowLatencyTags = tag(fmt.Sprintf("#EXT-X-SERVER-CONTROL:CAN-BLOCK-RELOAD=YES,PART-HOLD-BACK=%.3f\n#EXT-X-PART-INF:PART-TARGET=%.3f",
	(9 * PartTarget / 4).Seconds(), PartTarget.Seconds()))

// listed is a duration that rounds to no more than the target. The times are
// exact, so a player recovers from one that had to be shortened.
func (l *listing) listed(duration time.Duration) time.Duration {
	return min(max(duration, time.Millisecond), l.target+400*time.Millisecond)
}

func (l *listing) encode(query string) ([]byte, error) {
	playlist, err := m3u8.NewMediaPlaylist(0, uint(len(l.segments)))
	if err != nil {
		return nil, err
	}
	suffix := ".mp4"
	if l.transportStream {
		suffix = ".ts"
	}
	if query != "" {
		suffix += "?" + query
	}
	for i := range l.segments {
		s := &l.segments[i]
		entry := &m3u8.MediaSegment{
			URI: s.mediaPath() + suffix, Duration: l.listed(s.duration).Seconds(), Discontinuity: s.discontinuous && i > 0,
			Custom: map[string]m3u8.CustomTag{"": tag(s.tags(suffix))},
		}
		if (s.discontinuous || i == 0) && !l.transportStream {
			entry.Map = &m3u8.Map{URI: s.initPath() + suffix}
		}
		if err := playlist.AppendSegment(entry); err != nil {
			return nil, err
		}
	}
	playlist.SetVersion(version)
	playlist.SeqNo, playlist.DiscontinuitySeq = uint64(l.segments[0].sequence), uint64(l.segments[0].discontinuities)
	playlist.TargetDuration, playlist.Closed = l.target.Seconds(), l.closed
	if l.fromStart {
		playlist.StartTime = 0.001 // some parsers take 0 for a missing offset
	}
	if l.lowLatency {
		playlist.SetCustomTag(lowLatencyTags)
	}
	text := playlist.Encode()
	if l.lowLatency && !l.closed {
		l.next.encodeInProgress(text, suffix)
	}
	return text.Bytes(), nil
}

func (s *segment) encodeInProgress(to *bytes.Buffer, suffix string) {
	if len(s.parts) > 0 {
		if s.discontinuous {
			fmt.Fprintf(to, "#EXT-X-DISCONTINUITY\n#EXT-X-MAP:URI=\"%s%s\"\n", s.initPath(), suffix)
		}
		to.WriteString(s.tags(suffix) + "\n")
	}
	fmt.Fprintf(to, "#EXT-X-PRELOAD-HINT:TYPE=PART,URI=\"%s%s\"\n", s.partPath(len(s.parts)), suffix)
}

// tags are the segment's time, with all nine decimals, and its parts.
func (s *segment) tags(suffix string) string {
	text := "#EXT-X-PROGRAM-DATE-TIME:" + s.start.String()
	for n, p := range s.parts {
		text += fmt.Sprintf("\n#EXT-X-PART:DURATION=%.3f,URI=\"%s%s\"", p.duration.Seconds(), s.partPath(n), suffix)
		if p.independent {
			text += ",INDEPENDENT=YES"
		}
	}
	return text
}

func (s *segment) mediaPath() string {
	if s.blue {
		return "gap/" + strconv.Itoa(int(s.run.Outages))
	}
	return "media/" + strconv.FormatInt(s.begin, 10) + "-" + strconv.FormatInt(s.end, 10)
}

func (s *segment) initPath() string {
	if s.blue {
		return "gap-init/" + strconv.Itoa(int(s.run.Outages))
	}
	return "init/" + strconv.Itoa(int(s.run.Breaks))
}

func (s *segment) partPath(number int) string { return fmt.Sprintf("part/%d-%d", s.sequence, number) }

// tag is text that the playlist library does not write as needed.
type tag string

func (t tag) TagName() string       { return string(t) }
func (t tag) String() string        { return string(t) }
func (t tag) Encode() *bytes.Buffer { return bytes.NewBufferString(string(t)) }
