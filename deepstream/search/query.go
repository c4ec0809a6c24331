package search

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"reel/deepstream/event"
	"reel/index"
	"reel/store"
)

// Limits on a query.
const (
	DefaultLimit = 100
	MaxLimit     = 10_000
	maxNames     = 256
)

// Query says which detections are wanted. What is left zero does not restrict them.
type Query struct {
	// Cameras are recordings' names within the scope, or the sensor ids of a topic.
	Cameras []string
	// Streams are the event streams to look in.
	Streams []string
	// End is exclusive.
	Begin, End index.Time
	Classes    []string
	// Confidence is the least that a detection must have.
	Confidence float64
	// Region is what a box must touch: in fractions of the frame if no edge is over 1, else in pixels.
	Region *event.Box

	// Limit and After page through sightings.
	Limit int
	After string
	// Window is the length of time that objects are counted in.
	Window time.Duration

	// narrowed is how much later Begin is than the start of the first window.
	narrowed time.Duration
}

// Narrow moves Begin later, and leaves the windows where they were.
func (q *Query) Narrow(begin index.Time) {
	q.narrowed, q.Begin = time.Duration(nanos(begin)-q.origin()), begin
}

func (q *Query) origin() int64 { return nanos(q.Begin) - int64(q.narrowed) }

// ParseQuery reads a query from a URL's parameters. Its errors are store.ErrInvalid.
func ParseQuery(values url.Values) (Query, error) {
	var q Query
	var problems []error
	for name, texts := range values {
		for _, text := range texts {
			if text = strings.TrimSpace(text); text == "" {
				continue
			}
			if err := q.set(name, text); err != nil {
				problems = append(problems, fmt.Errorf("%w %.40s %.60q: %w", store.ErrInvalid, name, text, err))
			}
		}
	}
	if q.End != 0 && q.Begin >= q.End {
		problems = append(problems, fmt.Errorf("%w range: begin is not before end", store.ErrInvalid))
	}
	if max(len(q.Cameras), len(q.Streams), len(q.Classes)) > maxNames {
		problems = append(problems, fmt.Errorf("%w query: give at most %d cameras, streams or classes", store.ErrInvalid, maxNames))
	}
	return q, cmp.Or(problems...)
}

func (q *Query) set(name, text string) (err error) {
	switch name {
	case "camera":
		q.Cameras = append(q.Cameras, text)
	case "stream":
		q.Streams = append(q.Streams, text)
	case "class":
		for class := range strings.SplitSeq(strings.ToLower(text), ",") {
			q.Classes = append(q.Classes, strings.TrimSpace(class))
		}
	case "begin":
		q.Begin, err = parseTime(text)
	case "end":
		q.End, err = parseTime(text)
	case "confidence":
		if q.Confidence, err = strconv.ParseFloat(text, 64); err != nil || !(q.Confidence >= 0 && q.Confidence <= 1) {
			return errors.New("use a number from 0 to 1")
		}
	case "region":
		q.Region, err = parseRegion(text)
	case "limit":
		if q.Limit, err = strconv.Atoi(text); err != nil || q.Limit < 1 || q.Limit > MaxLimit {
			return fmt.Errorf("use a whole number from 1 to %d", MaxLimit)
		}
	case "after":
		q.After = text
		_, err = parseRank(text)
	case "window":
		if q.Window, err = time.ParseDuration(text); err != nil || q.Window < time.Second {
			return errors.New("use a length of a second or more, such as 30s, 15m or 24h")
		}
	default:
		return errors.New("there is no such parameter: use camera, stream, class, begin, end, confidence, region, limit, after or window")
	}
	return err
}

// parseTime allows for an unescaped + in an offset, which arrives as a space.
func parseTime(text string) (index.Time, error) {
	t, err := index.ParseTime(strings.Replace(text, " ", "+", 1))
	if err != nil {
		return 0, errors.New("use an RFC 3339 time such as 2024-01-01T08:00:00Z")
	}
	return max(t, 1), nil
}

func parseRegion(text string) (*event.Box, error) {
	var edges []float64
	for field := range strings.SplitSeq(text, ",") {
		edge, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || !(edge >= 0 && edge <= math.MaxInt16) {
			edges = nil
			break
		}
		edges = append(edges, edge)
	}
	if len(edges) != 4 || edges[0] >= edges[2] || edges[1] >= edges[3] {
		return nil, errors.New("use left,top,right,bottom, as fractions of the frame (0,0.5,1,1 is its lower half) or as pixels")
	}
	return &event.Box{Left: edges[0], Top: edges[1], Right: edges[2], Bottom: edges[3]}, nil
}

func (q *Query) wantsClass(class string) bool {
	return len(q.Classes) == 0 || slices.Contains(q.Classes, class)
}

// leastConfidence is the Confidence as the index stores one.
func (q *Query) leastConfidence() int16 {
	if q.Confidence == 0 {
		return event.NoConfidence
	}
	return storedConfidence(q.Confidence)
}

func (q *Query) regionIsRelative() bool {
	return q.Region != nil && max(q.Region.Right, q.Region.Bottom) <= 1
}

// regionIn is the Region in pixels. A frame of unknown size is as large as the camera's recording.
func (q *Query) regionIn(frame event.Size, recorded func() (event.Size, error)) (_ pixels, err error) {
	if q.Region == nil {
		return pixels{math.MinInt16, math.MinInt16, math.MaxInt16, math.MaxInt16}, nil
	}
	if !q.regionIsRelative() {
		return pixelsOf(*q.Region), nil
	}
	if frame == (event.Size{}) {
		frame, err = recorded()
	}
	width, height, r := float64(frame.Width), float64(frame.Height), q.Region
	return pixelsOf(event.Box{Left: r.Left * width, Top: r.Top * height, Right: r.Right * width, Bottom: r.Bottom * height}), err
}

// nanos is a time as the index stores it: in UTC, so that windows line up with the clock.
func nanos(t index.Time) int64 { return max(0, min(t, 9.1e18).UTC().UnixNano()) }

func timeOf(nanos int64) index.Time { return index.FromUTC(time.Unix(0, nanos)) }

func (q *Query) bounds() (begin, end int64) {
	return nanos(q.Begin), nanos(cmp.Or(q.End, index.MaxTime))
}
