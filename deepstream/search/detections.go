package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"reel/deepstream/event"
	"reel/index"
	"reel/store"
)

// MaxDetections bounds an answer of Detections.
const MaxDetections = 50_000

// Detection is one object in one frame, as answers give it.
type Detection struct {
	Camera string     `json:"camera"`
	Stream string     `json:"stream"`
	Time   index.Time `json:"time"`
	// Object is absent if it is not tracked.
	Object     string     `json:"object,omitempty"`
	Class      string     `json:"class"`
	Confidence *float64   `json:"confidence,omitempty"`
	Kind       event.Kind `json:"kind"`
	Box        event.Box  `json:"box"`
	// Frame is absent if the event does not give it, and it is that of the camera's recording.
	Frame event.Size `json:"frame,omitzero"`
	// Until is when a still object's stay ends, as far as is known.
	Until index.Time `json:"until,omitzero"`
}

func (r *row) detection(camera, stream, object, class string) Detection {
	d := Detection{
		Camera: camera, Stream: stream, Time: timeOf(r.time), Object: object, Class: class, Kind: kinds[r.kind], Frame: r.frame(),
		Box: event.Box{Left: float64(r.box[0]), Top: float64(r.box[1]), Right: float64(r.box[2]), Bottom: float64(r.box[3])},
	}
	if r.confidence >= 0 {
		d.Confidence = new(float64(r.confidence) / confidenceScale)
	}
	return d
}

// detection is a span's best. An object that came to rest before the query's range is dated to its start.
func (s *scanner) detection(found *span) Detection {
	d := found.best.detection(s.camera, s.source.stream.Stream, string(found.object), string(found.class))
	d.Time = max(d.Time, s.query.Begin)
	return s.source.framed(d, s.recorded)
}

// Detections is every matching detection, the earliest first.
type Detections struct {
	Detections []Detection `json:"detections"`
	Coverage
}

// Detections lists what is to be drawn over a stretch of video.
func (l *Library) Detections(ctx context.Context, scope string, q Query) (answer *Detections, err error) {
	answer = &Detections{}
	found := []Detection{}
	answer.Coverage, err = l.eachSensor(ctx, scope, &q, func(s *scanner) error {
		err := s.scan(0, func(each *span) {
			if len(found) > MaxDetections {
				return
			}
			d := s.detection(each)
			if each.best.still() {
				d.Until = timeOf(each.until)
			}
			found = append(found, d)
		}, func(int64) bool { return len(found) <= MaxDetections })
		if len(found) > MaxDetections {
			return fmt.Errorf("the answer is %w: over %d detections match, so ask for a shorter time", store.ErrTooLarge, MaxDetections)
		}
		return err
	})
	slices.Reverse(found)
	slices.SortStableFunc(found, func(a, b Detection) int {
		return cmp.Or(cmp.Compare(a.Time, b.Time), cmp.Compare(a.Camera, b.Camera), cmp.Compare(a.Stream, b.Stream))
	})
	answer.Detections = found
	return answer, err
}
