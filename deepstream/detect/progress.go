package detect

import (
	"cmp"
	"slices"

	"reel/deepstream/motion"
	"reel/deepstream/track"
	"reel/index"
)

// progress is all that a camera's next run needs. It is committed with the events.
type progress struct {
	Recording string
	// Resume is where the last run without an end began, and so where one without a beginning does.
	Resume index.Time
	IDs    track.IDs
	// Done is the video that has been analysed, in order of time.
	Done []*span
}

// span is a time from Begin up to but without End.
type span struct {
	Begin, End index.Time
	// Scene is how things stood at End. It is nil once that has been forgotten.
	Scene *scene
}

type scene struct {
	Gate    motion.Gate
	Tracker track.Tracker
	// Sampled is the time of the last picture that was considered.
	Sampled index.Time
}

// undone lists the parts of a time that have not been analysed.
func (p *progress) undone(begin, end index.Time) (parts []span) {
	for _, done := range p.Done {
		if until := min(done.Begin, end); begin < until {
			parts = append(parts, span{Begin: begin, End: until})
		}
		begin = max(begin, done.End)
	}
	if begin < end {
		parts = append(parts, span{Begin: begin, End: end})
	}
	return parts
}

// extend returns the span that ends at a time, which is a new one if there is none.
// Only that and the latest keep their scenes, so that the checkpoint stays small.
func (p *progress) extend(from index.Time) *span {
	p.merge()
	at := slices.IndexFunc(p.Done, func(s *span) bool { return s.End == from })
	if at < 0 {
		at, _ = slices.BinarySearchFunc(p.Done, from, func(s *span, t index.Time) int { return cmp.Compare(s.Begin, t) })
		p.Done = slices.Insert(p.Done, at, &span{Begin: from, End: from})
	}
	for i, other := range p.Done[:len(p.Done)-1] {
		if i != at {
			other.Scene = nil
		}
	}
	p.Done[at].Scene = cmp.Or(p.Done[at].Scene, &scene{})
	return p.Done[at]
}

// merge joins spans that touch, and drops empty ones.
func (p *progress) merge() {
	var merged []*span
	for _, s := range p.Done {
		if last := len(merged) - 1; s.Begin == s.End {
			continue
		} else if last >= 0 && merged[last].End == s.Begin {
			merged[last].End, merged[last].Scene = s.End, s.Scene
		} else {
			merged = append(merged, s)
		}
	}
	p.Done = merged
}
