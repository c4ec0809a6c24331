package search

import "reel/deepstream/event"

// outline is enough of a page to rule it out. Outlines lie together in the file,
// so a search for something rare reads little else, however long the history.
type outline struct {
	// classes has the classBits of each class in the page.
	classes uint64
	bounds  pixels
	// The frames' size. The width is mixedFrames if they differ.
	width, height int16
	// confidence is the best.
	confidence int16
}

const mixedFrames = -1

func classBits(class string) uint64 {
	sum := hash(class)
	return 1<<(sum%64) | 1<<(sum/64%64)
}

func outlineOf(s summary) (o outline) {
	for i := range s.runs {
		r := &s.runs[i]
		if i == 0 {
			o.bounds, o.width, o.height, o.confidence = r.bounds, r.best.width, r.best.height, r.best.confidence
		}
		o.classes |= classBits(string(s.class(r)))
		o.bounds, o.confidence = o.bounds.union(r.bounds), max(o.confidence, r.best.confidence)
		if r.best.width != o.width || r.best.height != o.height {
			o.width = mixedFrames
		}
	}
	return o
}

// rulesOut reports whether nothing in a page can match.
func (s *scanner) rulesOut(o *outline) bool {
	hasClass := len(s.classBits) == 0
	for _, bits := range s.classBits {
		hasClass = hasClass || o.classes&bits == bits
	}
	if !hasClass || o.confidence < s.least {
		return true
	}
	// A frame of unknown size is an error only if a row that otherwise matches has it.
	return o.width != mixedFrames && s.placeRegion(event.Size{Width: int(o.width), Height: int(o.height)}) == nil && !o.bounds.touches(s.region)
}
