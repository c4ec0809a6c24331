package event

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"reel/index"
)

// ErrMalformed marks a message that is in neither schema.
var ErrMalformed = errors.New("malformed event")

// Limits on a message, past which it is malformed.
const (
	maxMessageSize = 1 << 20
	maxNameLength  = 256
)

// message has the members of both schemas.
type message struct {
	Timestamp string `json:"@timestamp"`
	VideoPath scalar `json:"videoPath"`
	Frame     Size   `json:"frame"`

	Sensor struct {
		ID scalar `json:"id"`
	} `json:"sensor"`
	Module struct {
		Source     string `json:"source"`
		Confidence scalar `json:"confidence"`
	} `json:"analyticsModule"`
	Event struct {
		Type Kind `json:"type"`
	} `json:"event"`
	Object map[string]json.RawMessage `json:"object"`

	SensorID scalar   `json:"sensorId"`
	Objects  []string `json:"objects"`
}

// scalar is a string or a number, as writers differ on which they quote.
type scalar string

func (s *scalar) UnmarshalJSON(text []byte) error {
	if text[0] == '"' {
		return json.Unmarshal(text, (*string)(s))
	}
	return json.Unmarshal(text, (*json.Number)(s))
}

// Parse returns the detections of a message in either schema. There may be none.
func Parse(text []byte) ([]Detection, error) {
	detections, err := parse(text)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
	return detections, nil
}

func parse(text []byte) ([]Detection, error) {
	if len(text) > maxMessageSize {
		return nil, fmt.Errorf("it has %d bytes, and may have %d", len(text), maxMessageSize)
	}
	// C programs often count the string's terminator.
	text = bytes.TrimRight(bytes.TrimPrefix(text, []byte("\ufeff")), "\x00")
	var m message
	if err := json.Unmarshal(text, &m); err != nil {
		return nil, err
	}
	at, err := frameTime(string(m.VideoPath), m.Timestamp)
	if err != nil {
		return nil, err
	}
	frame := Detection{Time: at, Frame: m.Frame, Kind: Moving, Confidence: NoConfidence}
	switch {
	case m.Objects != nil:
		frame.Sensor = string(m.SensorID)
		return parseMinimal(frame, m.Objects)
	case m.Event.Type == Empty || m.Event.Type == Reset:
		return nil, nil
	case m.Object != nil:
		frame.Sensor, frame.Model = string(m.Sensor.ID), m.Module.Source
		frame.Confidence = confidence(string(m.Module.Confidence))
		if m.Event.Type != "" {
			frame.Kind = m.Event.Type
		}
		return parseFull(frame, m.Object)
	}
	return nil, errors.New(`it has neither "object" nor "objects"`)
}

// frameTime prefers videoPath's TAI nanoseconds, which name the very frame. Other
// programs put a path or a small number there.
func frameTime(videoPath, timestamp string) (index.Time, error) {
	const earliest = 1e17 // 1973
	if tai, err := strconv.ParseInt(videoPath, 10, 64); err == nil && tai >= earliest {
		return index.Time(tai), nil
	}
	at, err := index.ParseTime(timestamp)
	if err == nil && (at == 0 || at > math.MaxInt64) {
		err = fmt.Errorf("%s is not between 1970 and 2262", timestamp)
	}
	return at, err
}

// describesObject tells the members of "object" that are not its class.
func describesObject(key string) bool {
	switch key {
	case "id", "speed", "direction", "orientation", "bbox", "location", "coordinate", "signature",
		"pose", "embedding", "bbox3d", "maskoutline":
		return true
	}
	return false
}

func parseFull(d Detection, object map[string]json.RawMessage) ([]Detection, error) {
	var box struct{ TopLeftX, TopLeftY, BottomRightX, BottomRightY scalar }
	err := json.Unmarshal(object["bbox"], &box)
	if err == nil {
		d.Box, err = parseBox([]string{string(box.TopLeftX), string(box.TopLeftY), string(box.BottomRightX), string(box.BottomRightY)})
	}
	if err != nil {
		return nil, fmt.Errorf("object.bbox: %w", err)
	}
	var id scalar
	if text, found := object["id"]; found {
		if err := json.Unmarshal(text, &id); err != nil {
			return nil, fmt.Errorf("object.id: %w", err)
		}
	}
	d.Object = trackID(string(id))
	for key, text := range object {
		var class struct{ Confidence scalar }
		if describesObject(key) || text[0] != '{' || d.Class != "" && d.Class < key || json.Unmarshal(text, &class) != nil {
			continue
		}
		if d.Class = key; class.Confidence != "" {
			d.Confidence = confidence(string(class.Confidence))
		}
	}
	err = finish(&d)
	return []Detection{d}, err
}

func parseMinimal(frame Detection, objects []string) ([]Detection, error) {
	detections := make([]Detection, len(objects))
	for i, text := range objects {
		fields := strings.Split(text, "|")
		if len(fields) < 6 {
			return nil, fmt.Errorf("object %.80q is not id|left|top|right|bottom|label", text)
		}
		box, err := parseBox(fields[1:5])
		if err != nil {
			return nil, fmt.Errorf("object %.80q: %w", text, err)
		}
		d := frame
		d.Object, d.Box, d.Class = trackID(fields[0]), box, fields[5]
		if len(fields) > 7 && fields[6] == "#" {
			d.Confidence = confidence(fields[len(fields)-1])
		}
		if err := finish(&d); err != nil {
			return nil, err
		}
		detections[i] = d
	}
	return detections, nil
}

// finish gives a class one spelling, as the schemas write "Vehicle" and "vehicle".
func finish(d *Detection) error {
	if d.Class = strings.ToLower(strings.TrimSpace(d.Class)); d.Class == "" {
		d.Class = "unknown"
	}
	if max(len(d.Class), len(d.Sensor), len(d.Object)) > maxNameLength {
		return fmt.Errorf("a class, sensor or object id may have %d bytes", maxNameLength)
	}
	if min(d.Frame.Width, d.Frame.Height) <= 0 || max(d.Frame.Width, d.Frame.Height) > math.MaxUint16 {
		d.Frame = Size{}
	}
	return nil
}

func parseBox(edges []string) (Box, error) {
	var values [4]float64
	for i, text := range edges {
		value, err := strconv.ParseFloat(text, 64)
		if err != nil || !(math.Abs(value) < 1e6) {
			return Box{}, fmt.Errorf("%.20q is not a number of pixels", text)
		}
		values[i] = value
	}
	if values[0] > values[2] || values[1] > values[3] {
		return Box{}, errors.New("its corners are the wrong way round")
	}
	return Box{values[0], values[1], values[2], values[3]}, nil
}

// trackID drops the id of an untracked object, which is -1, signed or not.
func trackID(id string) string {
	if strings.HasPrefix(id, "-") || id == "18446744073709551615" {
		return ""
	}
	return id
}

// confidence reads -0.1, which DeepStream's tracker gives when it has none, as NoConfidence.
func confidence(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || !(value >= 0 && value <= 1) {
		return NoConfidence
	}
	return value
}
