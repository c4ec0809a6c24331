package event

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/valyala/fastjson"

	"reel/video/journal"
)

// ErrMalformed marks a message that is in neither schema.
var ErrMalformed = errors.New("malformed event")

// Limits on a message, past which it is malformed.
const (
	maxMessageSize = 1 << 20
	maxNameLength  = 255
)

var parsers fastjson.ParserPool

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
	parser := parsers.Get()
	defer parsers.Put(parser)
	message, err := parser.ParseBytes(journal.JSON(text))
	if err != nil {
		return nil, errors.New("it is not JSON")
	}
	at, err := journal.FrameTime(message)
	if err != nil {
		return nil, fmt.Errorf("@timestamp: %w", err)
	}
	frame := Detection{Time: at, Kind: Kind(cmp.Or(scalar(message.Get("event", "type")), string(Moving))), Confidence: NoConfidence}
	if size := (Size{message.GetInt("frame", "width"), message.GetInt("frame", "height")}); size.valid() {
		frame.Frame = size
	}
	if objects := message.Get("objects"); objects != nil && objects.Type() == fastjson.TypeArray {
		frame.Sensor = scalar(message.Get("sensorId"))
		return parseMinimal(frame, objects.GetArray())
	}
	if frame.Kind == Empty || frame.Kind == Reset {
		return nil, nil
	}
	return parseFull(frame, message)
}

// scalar gives a string or a number as text, as writers differ on which they quote.
func scalar(value *fastjson.Value) string {
	if value != nil && value.Type() == fastjson.TypeNumber {
		var digits [32]byte
		return string(value.MarshalTo(digits[:0]))
	}
	return string(value.GetStringBytes())
}

func (s Size) valid() bool {
	return min(s.Width, s.Height) > 0 && max(s.Width, s.Height) <= math.MaxInt16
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

func parseFull(d Detection, message *fastjson.Value) (_ []Detection, err error) {
	object, module := message.GetObject("object"), message.Get("analyticsModule")
	if object == nil {
		return nil, errors.New(`it has neither "object" nor "objects"`)
	}
	var edges [4]string
	for i, name := range [...]string{"topleftx", "toplefty", "bottomrightx", "bottomrighty"} {
		edges[i] = scalar(object.Get("bbox").Get(name))
	}
	if d.Box, err = parseBox(edges[:]); err != nil {
		return nil, fmt.Errorf("object.bbox: %w", err)
	}
	d.Sensor, d.Model, d.Object = scalar(message.Get("sensor", "id")), scalar(module.Get("source")), trackID(scalar(object.Get("id")))
	if d.Kind == Exit && scalar(module.Get("id")) != ourModule {
		d.Kind = Leaving
	}
	stated := module.Get("confidence")
	object.Visit(func(key []byte, class *fastjson.Value) {
		if d.Class == "" && class.Type() == fastjson.TypeObject && !describesObject(string(key)) {
			d.Class, stated = string(key), cmp.Or(class.Get("confidence"), stated)
		}
	})
	d.Confidence = confidence(scalar(stated))
	err = finish(&d)
	return []Detection{d}, err
}

func parseMinimal(frame Detection, objects []*fastjson.Value) ([]Detection, error) {
	detections := make([]Detection, len(objects))
	for i, object := range objects {
		text := scalar(object)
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
