package event_test

import (
	"bytes"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/deepstream/event"
	"reel/index"
)

// These are laid out as nvmsgconv writes them.
const (
	full = `{
  "messageid" : "0b7c6f1e-3f0a-4d55-9c57-1d2f8a6b4e10",
  "mdsversion" : "1.0",
  "@timestamp" : "2024-01-15T09:00:00.250+01:00",
  "place" : { "id" : "1", "name" : "Depot", "type" : "garage", "location" : { "lat" : 0.0, "lon" : 0.0, "alt" : 0.0 } },
  "sensor" : { "id" : "gate", "type" : "Camera", "description" : "North gate" },
  "analyticsModule" : { "id" : "lpr", "source" : "Plates", "version" : "1.0", "confidence" : 0.5 },
  "object" : {
    "id" : "17", "speed" : 0.0, "direction" : 0.0, "orientation" : 0.0,
    "vehicle" : { "type" : "sedan", "color" : "blue", "license" : "AB123", "confidence" : 0.75 },
    "bbox" : { "topleftx" : 10, "toplefty" : 20, "bottomrightx" : 110, "bottomrighty" : 90 },
    "location" : { "lat" : 0.0, "lon" : 0.0, "alt" : 0.0 },
    "coordinate" : { "x" : 0.0, "y" : 0.0, "z" : 0.0 }
  },
  "event" : { "id" : "5d0e2a44-7b1c-4f3e-8a90-6c5b4d3e2f1a", "type" : "moving" },
  "videoPath" : ""
}`
	minimal = `{
  "version" : "4.0", "id" : "42", "@timestamp" : "2024-01-15T08:00:00.250Z", "sensorId" : "gate",
  "objects" : [
    "17|10|20|110|90|Vehicle|#|sedan|make|model|blue|AB123|CA|0.75",
    "18446744073709551615|1.5|2.5|3.5|4.5|Person|#|male|45|black|none|formal|-0.1",
    "-1|0|0|8|8|RoadSign"
  ]
}`
)

var (
	moment = index.FromUTC(time.Date(2024, 1, 15, 8, 0, 0, 250e6, time.UTC))
	car    = event.Detection{Time: moment, Sensor: "gate", Object: "17", Class: "vehicle", Confidence: 0.75, Kind: event.Moving, Box: event.Box{Left: 10, Top: 20, Right: 110, Bottom: 90}}
)

func parse(t require.TestingT, text string) []event.Detection {
	detections, err := event.Parse([]byte(text))
	require.NoError(t, err, text)
	return detections
}

func TestBothSchemasAsDeepStreamWritesThem(t *testing.T) {
	assert.Equal(t, []event.Detection{
		car,
		{Time: moment, Sensor: "gate", Class: "person", Confidence: event.NoConfidence, Kind: event.Moving, Box: event.Box{Left: 1.5, Top: 2.5, Right: 3.5, Bottom: 4.5}},
		{Time: moment, Sensor: "gate", Class: "roadsign", Confidence: event.NoConfidence, Kind: event.Moving, Box: event.Box{Right: 8, Bottom: 8}},
	}, parse(t, minimal))

	for name, variant := range map[string]struct {
		old, new string
		change   func(*event.Detection)
	}{
		"as it is":                {"", "", func(*event.Detection) {}},
		"a BOM":                   {"{", "\ufeff{", func(*event.Detection) {}},
		"a terminator":            {"\n}", "\r\n}\x00", func(*event.Detection) {}},
		"a bare id":               {`"17"`, "17", func(*event.Detection) {}},
		"a quoted edge":           {"110", `"110"`, func(*event.Detection) {}},
		"a path":                  {`Path" : ""`, `Path" : "/video/7"`, func(*event.Detection) {}},
		"the frame's TAI":         {`Path" : ""`, `Path" : "1705305637250000001"`, func(d *event.Detection) { d.Time++ }},
		"the module's confidence": {`, "confidence" : 0.75`, "", func(d *event.Detection) { d.Confidence = 0.5 }},
		"a label":                 {`"vehicle"`, `"Fork Lift"`, func(d *event.Detection) { d.Class = "fork lift" }},
		"an exit":                 {"moving", "exit", func(d *event.Detection) { d.Kind = event.Leaving }},
	} {
		expected := car
		expected.Model = "Plates"
		variant.change(&expected)
		assert.Equal(t, []event.Detection{expected}, parse(t, strings.Replace(full, variant.old, variant.new, 1)), name)
	}
	assert.Empty(t, parse(t, strings.Replace(full, "moving", "empty", 1)))
}

func TestMalformedEventsSayWhy(t *testing.T) {
	for text, why := range map[string]string{
		"":                                       "not JSON",
		full[:200]:                               "not JSON",
		strings.Repeat("[", 10_000):              "not JSON",
		strings.Repeat(" ", 2<<20):               "may have",
		"[]":                                     "@timestamp",
		`{"@timestamp": "2024-01-15T08:00:00Z"}`: "neither",
		strings.Replace(full, "2024", "9024", 1): "between",
		strings.Replace(full, "topleftx", "x", 1):                     "object.bbox",
		strings.Replace(full, ": 110", ": 5", 1):                      "wrong way round",
		strings.Replace(minimal, "|8|8|", "|8|NaN|", 1):               "not a number",
		strings.Replace(minimal, "|8|8|", "|", 1):                     "id|left",
		strings.Replace(minimal, "Road", strings.Repeat("x", 300), 1): "255 bytes",
	} {
		_, err := event.Parse([]byte(text))
		require.ErrorIs(t, err, event.ErrMalformed, "%.100s", text)
		assert.ErrorContains(t, err, why)
	}
}

func schemaChecker(t *testing.T) func(text []byte) error {
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(event.Schema))
	require.NoError(t, err)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	require.NoError(t, compiler.AddResource("event.schema.json", document))
	schema := compiler.MustCompile("event.schema.json")
	return func(text []byte) error {
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(text))
		require.NoError(t, err)
		return schema.Validate(value)
	}
}

func TestTheSchemaTellsEventsFromOtherJSON(t *testing.T) {
	check := schemaChecker(t)
	assert.NoError(t, check([]byte(full)))
	assert.NoError(t, check([]byte(minimal)))
	for _, text := range []string{"{}", strings.Replace(full, "topleftx", "x", 1), strings.Replace(full, "2024-", "", 1), strings.Replace(minimal, "|8|8|", "|", 1)} {
		assert.Error(t, check([]byte(text)), text)
	}
}

func TestWhatIsWrittenFitsTheSchemaAndReadsBack(t *testing.T) {
	check := schemaChecker(t)
	rapid.Check(t, func(t *rapid.T) {
		left, top := float64(rapid.IntRange(-10, 4000).Draw(t, "left")), float64(rapid.IntRange(-10, 4000).Draw(t, "top"))
		d := event.Detection{
			Time:   moment + index.Time(rapid.Int64Range(0, 1e18).Draw(t, "time")),
			Sensor: rapid.StringN(0, 20, -1).Draw(t, "sensor"), Object: rapid.StringMatching(`[0-9a-f]{0,8}`).Draw(t, "object"),
			Class:      rapid.SampledFrom([]string{"person", "traffic light", `"quoted"`, "vélo"}).Draw(t, "class"),
			Confidence: rapid.SampledFrom([]float64{event.NoConfidence, 0, 0.123, 1}).Draw(t, "confidence"),
			Kind:       rapid.SampledFrom([]event.Kind{event.Entry, event.Moving, event.Stopped, event.Parked, event.Exit}).Draw(t, "kind"),
			Box:        event.Box{Left: left, Top: top, Right: left + 30, Bottom: top + 70},
			Frame:      rapid.SampledFrom([]event.Size{{}, {Width: 1920, Height: 1080}}).Draw(t, "frame"), Model: "a/model",
		}
		text, err := event.Encode(d)
		require.NoError(t, err)
		require.NoError(t, check(text))
		require.Equal(t, []event.Detection{d}, parse(t, string(text)))

		text, err = event.EncodeMinimal(7, []event.Detection{d, d})
		require.NoError(t, err)
		require.NoError(t, check(text))
		d.Time, d.Kind, d.Frame, d.Model = d.Time/1e6*1e6, event.Moving, event.Size{}, ""
		require.Equal(t, []event.Detection{d, d}, parse(t, string(text)))
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(full))
	f.Add([]byte(minimal))
	f.Fuzz(func(t *testing.T, text []byte) {
		detections, err := event.Parse(text)
		if err != nil {
			require.ErrorIs(t, err, event.ErrMalformed)
		}
		for _, d := range detections {
			require.True(t, d.Time > 0 && d.Time < math.MaxInt64 && d.Class != "" && len(d.Class) <= math.MaxUint8, "%+v", d)
			require.True(t, d.Box.Left <= d.Box.Right && d.Box.Top <= d.Box.Bottom && d.Confidence <= 1, "%+v", d)
		}
	})
}
