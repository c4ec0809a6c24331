// Package motion tells when a scene has changed enough to be worth the model's time.
package motion

import (
	"encoding/binary"
	"slices"
	"time"

	"reel/deepstream/event"
	"reel/index"
)

const (
	columns, rows = 80, 60
	cells         = columns * rows
	// probes is how many pixels are read along each side of a cell.
	probes = 6
	// noise is the change in a cell's brightness, of 255, that means nothing.
	noise = 10

	// A cell that keeps changing with no object moving in it, such as a digit of the
	// camera's clock, is restless. While those are few, they cause a look only now and then.
	falseAlarm, restlessFrom, mostRestless = 4, 7, 32
	fewCells                               = cells / 100
	restlessInterval                       = 30 * time.Second
)

// Plane is a picture's brightness. Samples of more than 8 bits take two bytes, the low one first.
type Plane struct {
	Width, Height, Stride, Depth int
	Data                         []byte
}

// Thumbnail is the mean brightness of each cell of a grid over a picture.
type Thumbnail []byte

// Shrink reads the same number of pixels whatever the picture's size.
func Shrink(plane Plane) Thumbnail {
	var offsets [columns * probes]int
	for i := range offsets {
		offsets[i] = (2*i + 1) * plane.Width / (2 * len(offsets))
	}
	thumbnail := make(Thumbnail, 0, cells)
	for row := range rows {
		var sums [columns]int
		for y := row * probes; y < (row+1)*probes; y++ {
			line := plane.Data[(2*y+1)*plane.Height/(2*rows*probes)*plane.Stride:]
			for i, x := range &offsets {
				if plane.Depth > 8 {
					sums[i/probes] += int(binary.LittleEndian.Uint16(line[2*x:]) >> (plane.Depth - 8))
				} else {
					sums[i/probes] += int(line[x])
				}
			}
		}
		for _, sum := range sums {
			thumbnail = append(thumbnail, byte(sum/(probes*probes)))
		}
	}
	return thumbnail
}

// Gate compares pictures with the last one that the model looked at, so slow
// changes add up. Its fields are all of its state.
type Gate struct {
	Reference Thumbnail
	Time      index.Time
	// Unrest rises for each false alarm in a cell, and falls otherwise.
	Unrest []byte
}

// Open reports whether the model should look at a picture.
func (g *Gate) Open(at index.Time, picture Thumbnail) bool {
	if len(g.Reference) != cells {
		return true
	}
	changed := g.changes(picture)
	if len(changed) == 0 {
		return false
	}
	return len(changed) > fewCells || at.Sub(g.Time) >= restlessInterval || g.restlessCells() > fewCells ||
		slices.ContainsFunc(changed, func(cell int) bool { return !g.restless(cell) })
}

func (g *Gate) restlessCells() (count int) {
	for _, unrest := range g.Unrest {
		if unrest >= restlessFrom {
			count++
		}
	}
	return count
}

// restless goes by a cell's neighbours too, as each digit of a clock changes other cells of one patch.
func (g *Gate) restless(cell int) bool {
	row, column := cell/columns, cell%columns
	for y := max(row-1, 0); y < min(row+2, rows); y++ {
		if slices.Max(g.Unrest[y*columns:][max(column-1, 0):min(column+2, columns)]) >= restlessFrom {
			return true
		}
	}
	return false
}

func (g *Gate) changes(picture Thumbnail) (changed []int) {
	for cell, level := range picture {
		if former := g.Reference[cell]; max(level, former)-min(level, former) > noise {
			changed = append(changed, cell)
		}
	}
	return changed
}

// Looked makes a picture the reference. Moving is what was found to be moving in it.
func (g *Gate) Looked(at index.Time, picture Thumbnail, moving []event.Detection) {
	unrest := make([]byte, cells)
	// Whatever was restless would have caused a look sooner, if it still were.
	if len(g.Reference) == cells && at.Sub(g.Time) < 2*restlessInterval {
		for cell, former := range g.Unrest {
			unrest[cell] = max(former, 1) - 1
		}
		changed := g.changes(picture)
		if len(changed) > fewCells {
			changed = nil // light or weather, which says nothing of any one cell
		}
		for _, cell := range changed {
			unrest[cell] = min(g.Unrest[cell]+falseAlarm, mostRestless)
			if slices.ContainsFunc(moving, func(d event.Detection) bool { return covers(d, cell) }) {
				unrest[cell] = 0
			}
		}
	}
	*g = Gate{Reference: picture, Time: at, Unrest: unrest}
}

func covers(d event.Detection, cell int) bool {
	width, height := float64(d.Frame.Width)/columns, float64(d.Frame.Height)/rows
	left, top := float64(cell%columns)*width, float64(cell/columns)*height
	return d.Box.Left < left+width && d.Box.Right > left && d.Box.Top < top+height && d.Box.Bottom > top
}
