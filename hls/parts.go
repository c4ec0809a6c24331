package hls

import (
	"cmp"
	"slices"
	"time"

	"reel/index"
	"reel/video"
)

// PartTarget is the duration of every part but a segment's last. Shorter parts
// cost more requests; longer ones would keep players over 1.5 s behind.
const PartTarget = 400 * time.Millisecond

// part is the frames that start in one slot of a segment's time. Slots are fixed
// whatever the frame rate, so under three frames a second some parts have none.
type part struct {
	begin, end  int64
	duration    time.Duration
	independent bool
}

// headers are consecutive frames without their payloads.
type headers []video.Frame

// from returns the frames from one that starts at offset, or none.
func (h headers) from(offset int64) headers {
	at, found := slices.BinarySearchFunc(h, offset, func(f video.Frame, offset int64) int { return cmp.Compare(f.Offset, offset) })
	if !found {
		return nil
	}
	return h[at:]
}

// cut returns the parts that a later frame has completed, and the one that is still open.
func (l *listing) cut(start index.Time, frames headers) (whole []part, open part) {
	lastSlot := int((l.listed(time.Hour) - 1) / PartTarget)
	open = part{begin: frames[0].Offset, end: frames[0].Offset, duration: PartTarget, independent: frames[0].Key()}
	for _, frame := range frames {
		// A B-frame's slot has passed, so it stays with the picture that it needs.
		for len(whole) < min(int(frame.Time.Sub(start)/PartTarget), lastSlot) {
			whole, open = append(whole, open), part{begin: frame.Offset, end: frame.Offset, duration: PartTarget}
		}
		open.end = frame.End
	}
	return whole, open
}

// partsOf divides a whole segment, if all of its frames are known.
func (l *listing) partsOf(s *segment, known headers) []part {
	frames := known.from(s.begin)
	last := slices.IndexFunc(frames, func(f video.Frame) bool { return f.End == s.end })
	if last < 0 {
		return nil
	}
	parts, open := l.cut(s.start, frames[:last+1])
	for left := l.listed(s.duration) - time.Duration(len(parts))*PartTarget; ; {
		open.duration = min(max(left, time.Millisecond), PartTarget)
		// What an ordinary frame overhangs the last slot by is not worth a request.
		if parts, left = append(parts, open), left-PartTarget; left < PartTarget/3 {
			return parts
		}
		open = part{begin: s.end, end: s.end}
	}
}

// partsInProgress divides what there is of the segment after the last record.
func (l *listing) partsInProgress(known headers) []part {
	frames := known.from(l.next.begin)
	if len(frames) == 0 || !frames[0].Flags.Has(index.Indexed) || frames[0].Time != l.next.start {
		return nil
	}
	// The index may not show yet that a later frame has started another segment.
	if count := slices.IndexFunc(frames[1:], func(f video.Frame) bool { return f.Flags&(index.Indexed|index.Discontinuity) != 0 }); count >= 0 {
		frames = frames[:count+1]
	}
	parts, _ := l.cut(l.next.start, frames)
	return parts
}
