package track

import (
	"math"

	"reel/deepstream/event"
)

func width(b event.Box) float64  { return b.Right - b.Left }
func height(b event.Box) float64 { return b.Bottom - b.Top }
func area(b event.Box) float64   { return max(0, width(b)) * max(0, height(b)) }

func intersection(a, b event.Box) event.Box {
	return event.Box{Left: max(a.Left, b.Left), Top: max(a.Top, b.Top), Right: min(a.Right, b.Right), Bottom: min(a.Bottom, b.Bottom)}
}

// overlap is the intersection over the union.
func overlap(a, b event.Box) float64 {
	shared := area(intersection(a, b))
	return shared / (area(a) + area(b) - shared)
}

// nearEdge reports whether a box is within half its width of leaving the frame.
func nearEdge(b event.Box, frame event.Size) bool {
	return min(b.Left, b.Top, float64(frame.Width)-b.Right, float64(frame.Height)-b.Bottom) <= width(b)/2
}

// offset leads from one centre to the other.
func offset(from, to event.Box) (x, y float64) {
	return (to.Left + to.Right - from.Left - from.Right) / 2, (to.Top + to.Bottom - from.Top - from.Bottom) / 2
}

func shifted(b event.Box, x, y float64) event.Box {
	return event.Box{Left: b.Left + x, Top: b.Top + y, Right: b.Right + x, Bottom: b.Bottom + y}
}

func scaled(b event.Box, from, to event.Size) event.Box {
	x, y := float64(to.Width)/float64(from.Width), float64(to.Height)/float64(from.Height)
	return event.Box{Left: b.Left * x, Top: b.Top * y, Right: b.Right * x, Bottom: b.Bottom * y}
}

// displaced reports whether a box has moved by a share of its size. Opposite edges must
// both have moved, so an object that another partly hides stays where it is.
func displaced(from, to event.Box, share float64) bool {
	const jitter = 2 // pixels
	both := func(a, b, side float64) bool { return min(math.Abs(a), math.Abs(b)) > max(share*side, jitter) }
	return both(to.Left-from.Left, to.Right-from.Right, width(from)) || both(to.Top-from.Top, to.Bottom-from.Bottom, height(from))
}
