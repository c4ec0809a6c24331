// Package track follows objects from picture to picture, and decides which
// sightings are events: all those of a moving object, and one of an object at rest.
package track

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"reel/deepstream/event"
	"reel/index"
)

// Doubt is the share of the threshold at which a detection still continues a track.
const Doubt = 0.6

const (
	// An object is at rest once it has stayed within a share of its size for restAfter.
	restAfter               = 2 * time.Second
	movingShare, leaveShare = 0.1, 0.2
	// An object is gone once it has been missed twice and for lostAfter. One at rest may
	// be hidden for as long as it has rested, up to longestHidden.
	lostAfter, longestHidden = 2 * time.Second, 2 * time.Minute
	// What was seen once, and not in a picture that soon after, was the model's mistake.
	flicker = 500 * time.Millisecond
	// mostTracks bounds the work and the state, whatever a model reports.
	mostTracks = 300
)

type state int

const (
	// fresh objects have no event yet, as it is not known whether they move.
	fresh state = iota
	moving
	still
)

// Track is one object.
type Track struct {
	State state
	// Last is the latest sighting. Anchor is the first since the object last moved.
	Last, Anchor event.Detection
	// The speed is in pixels a second.
	SpeedX, SpeedY float64
	// Misses counts the pictures without it since Last, and Missed is the time of the first.
	Misses int
	Missed index.Time
	// Told is the time of its latest event.
	Told index.Time
}

// Tracker follows one camera's objects. Its fields are all of its state.
type Tracker struct {
	Tracks []Track
	// Time is that of the last picture.
	Time index.Time
}

// IDs counts a camera's objects, so that no two have one id.
type IDs uint64

func (i *IDs) next() string {
	*i++
	return strconv.FormatUint(uint64(*i), 10)
}

// Update takes what was found in the next picture, down to Doubt times the
// threshold, and returns the events that follow. An object's first event has the
// time of its first sighting, and its exit that of the first picture without it,
// so both come late.
func (t *Tracker) Update(at index.Time, found []event.Detection, threshold float64, ids *IDs) (events []event.Detection) {
	found = distinct(found)
	for i := range found {
		found[i].Time = at
	}
	for i := 0; i < len(t.Tracks) && len(found) > 0; i++ {
		t.Tracks[i].rescale(found[0].Frame)
	}
	matches := match(t.Tracks, found, threshold)
	var kept []Track
	for i, track := range t.Tracks {
		if matches[i] >= 0 {
			events = append(events, track.sighted(found[matches[i]])...)
		} else if track.missed(at) {
			events = append(events, track.leave()...)
			continue
		}
		kept = append(kept, track)
	}
	for i, d := range found {
		if d.Confidence >= threshold && !slices.Contains(matches, i) && !explained(d, kept) && len(kept) < mostTracks {
			d.Object = ids.next()
			kept = append(kept, Track{Last: d, Anchor: d})
		}
	}
	t.Tracks, t.Time = kept, at
	slices.SortStableFunc(events, func(a, b event.Detection) int { return cmp.Compare(a.Time, b.Time) })
	return events
}

// Curious reports whether a picture is needed even if it is like the last: to learn
// that an object has come to rest, is gone, or is still there.
func (t *Tracker) Curious(at index.Time) bool {
	waited := at.Sub(t.Time)
	return slices.ContainsFunc(t.Tracks, func(track Track) bool {
		switch {
		case track.State != still:
			return waited >= restAfter/2
		case track.Misses > 0:
			return waited >= restAfter/2 && at.Sub(track.Last.Time) >= track.patience()
		}
		return at.Sub(track.Told) >= event.RestateEvery
	})
}

// Flush returns the first events that are still owed, for when the video ends.
func (t *Tracker) Flush() (events []event.Detection) {
	for i := range t.Tracks {
		if !t.Tracks[i].flickered() {
			events = append(events, t.Tracks[i].enter()...)
		}
	}
	return events
}

// rescale follows a change of the camera's resolution.
func (t *Track) rescale(frame event.Size) {
	for _, d := range []*event.Detection{&t.Last, &t.Anchor} {
		if d.Frame != frame {
			d.Box, d.Frame, t.SpeedX, t.SpeedY = scaled(d.Box, d.Frame, frame), frame, 0, 0
		}
	}
}

func (t *Track) sighted(d event.Detection) (events []event.Detection) {
	d.Object, d.Class = t.Last.Object, t.Last.Class
	share := movingShare
	if t.State == still {
		share = leaveShare
	}
	x, y := offset(t.Last.Box, d.Box)
	seconds, weight := d.Time.Sub(t.Last.Time).Seconds(), 1.0
	if t.State == moving {
		weight = 0.5
	}
	t.Last, t.Misses = d, 0
	if displaced(t.Anchor.Box, d.Box, share) {
		events = t.enter()
		t.State, t.Anchor = moving, d
	}
	switch rested := d.Time.Sub(t.Anchor.Time) >= restAfter; {
	case t.State == moving && !rested:
		t.SpeedX, t.SpeedY = t.SpeedX+weight*(x/seconds-t.SpeedX), t.SpeedY+weight*(y/seconds-t.SpeedY)
		return append(events, t.tell(d, event.Moving))
	case t.State == moving:
		t.State, t.SpeedX, t.SpeedY = still, 0, 0
		return append(events, t.tell(d, event.Stopped))
	case t.State == fresh && rested:
		t.State = still
		return append(events, t.tell(t.Anchor, event.Parked))
	case t.State == still && d.Time.Sub(t.Told) >= event.RestateEvery:
		return append(events, t.tell(d, event.Parked))
	}
	return events
}

// enter gives a fresh object its first event.
func (t *Track) enter() []event.Detection {
	if t.State != fresh {
		return nil
	}
	t.State = moving
	return []event.Detection{t.tell(t.Anchor, event.Entry)}
}

func (t *Track) patience() time.Duration {
	switch {
	case t.State == still:
		return min(max(t.Last.Time.Sub(t.Anchor.Time), lostAfter), longestHidden)
	case t.State == moving && !nearEdge(t.Last.Box, t.Last.Frame):
		return longestLeap // it cannot have left the picture, and so is behind something
	}
	return lostAfter
}

// missed reports whether the object is now given up.
func (t *Track) missed(at index.Time) bool {
	if t.Misses++; t.Misses == 1 {
		t.Missed = at
	}
	return t.Misses >= 2 && at.Sub(t.Last.Time) >= t.patience()
}

func (t *Track) flickered() bool {
	return t.State == fresh && t.Misses > 0 && t.Last.Time == t.Anchor.Time && t.Missed.Sub(t.Last.Time) < flicker
}

func (t *Track) leave() []event.Detection {
	if t.flickered() {
		return nil
	}
	gone := t.Last
	gone.Time = t.Missed
	return append(t.enter(), t.tell(gone, event.Exit))
}

func (t *Track) tell(d event.Detection, kind event.Kind) event.Detection {
	d.Kind, t.Told = kind, d.Time
	return d
}
