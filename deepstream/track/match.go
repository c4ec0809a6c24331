package track

import (
	"cmp"
	"math"
	"slices"
	"time"

	"reel/deepstream/event"
)

// Overlaps, as intersection over union.
const (
	// Two boxes of one picture are one object from here on: if they are of one class, and if not.
	twins, twinsAcrossClasses = 0.7, 0.85
	// A box continues a track from here on. Models waver between classes such as car and truck.
	continues, continuesAcrossClasses = 0.3, 0.6
	// A box that continues no track starts none either if it lies this much on other objects.
	echo = 0.5
)

// longestLeap is how long after a sighting a box that does not overlap it can be the same object.
const longestLeap = 5 * time.Second

// distinct clips boxes to their frame, and keeps only the likeliest box of each object.
func distinct(found []event.Detection) (kept []event.Detection) {
	found = slices.SortedStableFunc(slices.Values(found), func(a, b event.Detection) int { return cmp.Compare(b.Confidence, a.Confidence) })
	for _, d := range found {
		d.Box = intersection(d.Box, event.Box{Right: float64(d.Frame.Width), Bottom: float64(d.Frame.Height)})
		isTwin := func(other event.Detection) bool {
			shared := overlap(d.Box, other.Box)
			return shared > twinsAcrossClasses || shared > twins && d.Class == other.Class
		}
		if area(d.Box) > 0 && !slices.ContainsFunc(kept, isTwin) {
			kept = append(kept, d)
		}
	}
	return kept
}

// explained reports whether a box that continues no track is likely one more for objects that have theirs.
// Models give boxes to parts of an object, and to the halves of two that are side by side.
func explained(d event.Detection, tracks []Track) bool {
	var covered float64
	for _, t := range tracks {
		if t.State == still && overlap(t.Anchor.Box, d.Box) > echo {
			return true
		}
		// Objects at rest do not count, as parked cars may hide most of one another for good.
		if t.State == moving && t.Misses == 0 && t.Last.Class == d.Class {
			covered += area(intersection(t.Last.Box, d.Box))
		}
	}
	return covered > echo*area(d.Box)
}

// match pairs tracks with detections, the best pairs first. It returns each track's detection or -1.
func match(tracks []Track, found []event.Detection, threshold float64) []int {
	type pair struct {
		track, detection int
		affinity         float64
	}
	var pairs []pair
	for i := range tracks {
		for j, d := range found {
			if affinity := tracks[i].affinity(d, d.Confidence >= threshold); affinity > 0 {
				pairs = append(pairs, pair{i, j, affinity})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b pair) int { return cmp.Compare(b.affinity, a.affinity) })
	matches, taken := slices.Repeat([]int{-1}, len(tracks)), make([]bool, len(found))
	for _, p := range pairs {
		if matches[p.track] < 0 && !taken[p.detection] {
			matches[p.track], taken[p.detection] = p.detection, true
		}
	}
	return matches
}

// affinity is zero if a detection cannot be the track's object. Its whole part ranks the kinds of evidence.
func (t *Track) affinity(d event.Detection, confident bool) float64 {
	elapsed := d.Time.Sub(t.Last.Time)
	ahead := min(elapsed, lostAfter).Seconds()
	expected := shifted(t.Last.Box, t.SpeedX*ahead, t.SpeedY*ahead)
	shared, sameClass := overlap(expected, d.Box), d.Class == t.Last.Class
	if t.State == still {
		shared = max(shared, overlap(t.Anchor.Box, d.Box)) // it may have been half hidden last time
	}
	if shared > continuesAcrossClasses || sameClass && shared > continues {
		switch {
		case confident:
			return 3 + shared
		case t.State == still:
			return 2 + shared
		}
		return shared
	}
	growth := area(d.Box) / area(expected)
	if !confident || !sameClass || elapsed > longestLeap || growth > 3 || growth < 1.0/3 || t.State == still && t.Misses > 0 {
		return 0
	}
	// How far it may be from where it was expected, in its own lengths.
	reach := 0.5 + ahead/2
	if t.State == fresh {
		reach = 1.5 + ahead // its speed is not known yet
	}
	if distance := math.Hypot(offset(expected, d.Box)) / max(width(expected), height(expected)); distance < reach {
		return 2 - distance/reach
	}
	return 0
}
