package event

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/google/uuid"
)

const (
	timestampLayout = "2006-01-02T15:04:05.000Z"
	ourModule       = "reel-detect"
)

type members = map[string]any

// Encode gives a message of the full schema, which also says how large the frame
// is. The same detection always gives the same bytes, its ids included.
func Encode(d Detection) ([]byte, error) {
	id := uuid.NewSHA1(uuid.NameSpaceURL, fmt.Appendf(nil, "%s|%s|%d|%s|%v", d.Sensor, d.Object, d.Time, d.Kind, d.Box)).String()
	class := members{}
	if d.Confidence >= 0 {
		class["confidence"] = math.Round(d.Confidence*1000) / 1000
	}
	label := d.Class
	if describesObject(label) {
		label += "_"
	}
	message := members{
		"messageid":       id,
		"mdsversion":      "1.0",
		"@timestamp":      d.Time.UTC().Format(timestampLayout),
		"videoPath":       strconv.FormatUint(uint64(d.Time), 10),
		"sensor":          members{"id": d.Sensor, "type": "Camera"},
		"analyticsModule": members{"id": ourModule, "source": d.Model},
		"event":           members{"id": id, "type": d.Kind},
		"object": members{
			"id":  objectID(d),
			label: class,
			"bbox": members{
				"topleftx": round(d.Box.Left), "toplefty": round(d.Box.Top),
				"bottomrightx": round(d.Box.Right), "bottomrighty": round(d.Box.Bottom),
			},
		},
	}
	if d.Frame != (Size{}) {
		message["frame"] = d.Frame
	}
	return json.Marshal(message)
}

// EncodeMinimal gives a message of the minimal schema for the detections of one
// frame, of which there is at least one. That schema has no place for a Kind.
func EncodeMinimal(frameNumber int, frame []Detection) ([]byte, error) {
	objects := make([]string, len(frame))
	for i, d := range frame {
		objects[i] = fmt.Sprintf("%s|%g|%g|%g|%g|%s", objectID(d), d.Box.Left, d.Box.Top, d.Box.Right, d.Box.Bottom,
			strings.ReplaceAll(d.Class, "|", " "))
		if d.Confidence >= 0 {
			objects[i] += fmt.Sprintf("|#|%g", d.Confidence)
		}
	}
	return json.Marshal(members{
		"version":    "4.0",
		"id":         frameNumber,
		"@timestamp": frame[0].Time.UTC().Format(timestampLayout),
		"sensorId":   frame[0].Sensor,
		"objects":    objects,
	})
}

func objectID(d Detection) string {
	if d.Object == "" {
		return "-1"
	}
	return d.Object
}
