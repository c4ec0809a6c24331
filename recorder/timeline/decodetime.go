package timeline

import "slices"

const maxDepth = 16

// DecodeClock derives rising decode times from presentation times, as each frame
// comes. With reordering of depth d, a frame's decode time is the presentation
// time that is due d frames earlier. That needs nothing from the slices, so no
// oddity in them can make it fail.
type DecodeClock struct {
	// Last is the latest decode time. Later ones exceed it, also across runs.
	Last int64

	waiting []int64 // presentation times, sorted
	shown   int64
	learned int
	// The latest two steps, of which the shorter is the better guess at the next.
	steps [2]int64
	fresh bool
}

// Restart begins a run at a key frame. Step is a guess at the time per frame.
func (c *DecodeClock) Restart(presentation int64, declaredDepth int, step int64) {
	if c.steps[0] == 0 {
		c.steps = [2]int64{step, step}
	}
	c.waiting, c.shown, c.fresh = c.waiting[:0], 0, true
	for k := max(declaredDepth, c.learned); k > 0; k-- {
		c.waiting = append(c.waiting, presentation-int64(k)*c.Step())
	}
}

// Next returns a frame's decode time. It exceeds the presentation time only
// while reordering that the stream did not declare is being learned.
func (c *DecodeClock) Next(presentation int64) int64 {
	if presentation < c.shown && len(c.waiting) < maxDepth {
		c.insert(c.shown)
		c.learned = len(c.waiting)
	}
	c.insert(presentation)
	due := c.waiting[0]
	c.waiting, c.shown = slices.Delete(c.waiting, 0, 1), max(c.shown, due)
	if due > c.Last && !c.fresh {
		c.NoteStep(due - c.Last)
	}
	c.Last, c.fresh = max(due, c.Last+1), false
	return c.Last
}

func (c *DecodeClock) insert(presentation int64) {
	at, _ := slices.BinarySearch(c.waiting, presentation)
	c.waiting = slices.Insert(c.waiting, at, presentation)
}

// NoteStep records the time between two frames.
func (c *DecodeClock) NoteStep(step int64) { c.steps = [2]int64{step, c.steps[0]} }

// Step estimates the duration of the latest frame.
func (c *DecodeClock) Step() int64 { return max(1, min(c.steps[0], c.steps[1])) }
