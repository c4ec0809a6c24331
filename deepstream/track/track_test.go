package track

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/deepstream/event"
	"reel/index"
)

const epoch = index.Time(1_700_000_000 * time.Second)

func seen(class string, left, width, confidence float64) event.Detection {
	return event.Detection{
		Class: class, Confidence: confidence, Frame: event.Size{Width: 2000, Height: 500},
		Box: event.Box{Left: left, Top: 100, Right: left + width, Bottom: 200},
	}
}

// follow shows a tracker a scene, a picture at each step.
func follow(length, step time.Duration, scene func(seconds float64) []event.Detection) (events []event.Detection) {
	var tracker Tracker
	var ids IDs
	for at := time.Duration(0); at < length; at += step {
		events = append(events, tracker.Update(epoch.Add(at), scene(at.Seconds()), 0.6, &ids)...)
	}
	return append(events, tracker.Flush()...)
}

// story lists the events that are not steps.
func story(events []event.Detection) (told []string) {
	for _, d := range events {
		if d.Kind != event.Moving {
			told = append(told, fmt.Sprintf("%s %s %s %v", d.Class, d.Object, d.Kind, d.Time.Sub(epoch)))
		}
	}
	return told
}

func TestAParkedCarIsOneEventHoweverTheModelWavers(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		events := follow(4*time.Minute, time.Second, func(seconds float64) []event.Detection {
			left := 500 + rapid.Float64Range(-4, 4).Draw(t, "jitter")
			car := seen("car", left, 200, 0.9)
			if seconds < 30 || int(seconds)%20 == 0 {
				return []event.Detection{car}
			}
			return rapid.SampledFrom([][]event.Detection{
				{car}, {car}, {seen("car", left, 200, 0.4)}, {seen("truck", left, 200, 0.8)},
				{seen("truck", left, 200, 0.7), car}, {seen("car", left, 90, 0.7)}, {car, seen("bus", left, 330, 0.9)}, nil,
			}).Draw(t, "picture")
		})
		require.Len(t, events, 1)
		require.Equal(t, []string{"car 1 parked 0s"}, story(events))
	})
}

func TestACarComesStaysAndGoes(t *testing.T) {
	events := follow(13*time.Minute, time.Second/2, func(seconds float64) []event.Detection {
		left := 100*min(seconds, 5) + 100*max(seconds-700, 0)
		if hidden := seconds > 100 && seconds < 160; hidden || left > 1000 {
			return nil
		}
		return []event.Detection{seen("car", left, 200, 0.9)}
	})
	assert.Equal(t, []string{"car 1 entry 0s", "car 1 stopped 7s", "car 1 parked 5m7s", "car 1 parked 10m7s", "car 1 exit 11m45.5s"}, story(events))
}

func TestPeopleWhoCrossKeepTheirIDsEvenAtOnePictureASecond(t *testing.T) {
	for _, step := range []time.Duration{time.Second / 5, time.Second} {
		events := follow(10*time.Second, step, func(seconds float64) []event.Detection {
			return []event.Detection{seen("person", 90*seconds, 40, 0.9), seen("person", 985-90*seconds, 40, 0.8)}
		})
		assert.Equal(t, []string{"person 1 entry 0s", "person 2 entry 0s"}, story(events))
		for _, d := range events {
			assert.Equal(t, d.Object == "1", d.Confidence == 0.9)
		}
	}
}

func TestTwoWhoWalkSideBySideAreTwoThoughTheModelBoxesTheirHalves(t *testing.T) {
	events := follow(6*time.Second, time.Second/5, func(seconds float64) []event.Detection {
		left := 100 + 60*seconds
		found := []event.Detection{seen("person", left, 40, 0.9), seen("person", left+45, 40, 0.9)}
		if seconds >= 2 {
			found = append(found, seen("person", left+22, 40, 0.8))
		}
		if seconds >= 4 {
			found = append(found, seen("person", left+75, 40, 0.8), seen("bag", left+5, 20, 0.8))
		}
		return found
	})
	assert.Equal(t, []string{"person 1 entry 0s", "person 2 entry 0s", "person 3 entry 4s", "bag 4 entry 4s"}, story(events))
}

func TestParkedCarsThatHideMostOfOneAnotherAllCount(t *testing.T) {
	events := follow(4*time.Second, time.Second/5, func(float64) []event.Detection {
		return []event.Detection{seen("car", 100, 200, 0.9), seen("car", 180, 200, 0.8), seen("car", 260, 200, 0.7)}
	})
	assert.Len(t, events, 3)
}

func TestAWalkerWhoPassesBehindSomethingIsTheSameAfterwards(t *testing.T) {
	events := follow(10*time.Second, time.Second/5, func(seconds float64) []event.Detection {
		if seconds > 3 && seconds < 7 {
			return nil
		}
		return []event.Detection{seen("person", 100+60*seconds, 40, 0.9)}
	})
	assert.Equal(t, []string{"person 1 entry 0s"}, story(events))
}

func TestAGlimpseIsReportedUnlessTheNextMomentBeliesIt(t *testing.T) {
	glimpse := func(seconds float64) []event.Detection {
		if seconds == 1 {
			return []event.Detection{seen("car", 1900, 200, 0.9), seen("dog", 0, 50, 0.5)}
		}
		return nil
	}
	assert.Empty(t, follow(5*time.Second, time.Second/5, glimpse))
	assert.Empty(t, follow(1500*time.Millisecond, time.Second/5, glimpse), "the video ends before it is given up")
	events := follow(5*time.Second, time.Second, glimpse)
	assert.Equal(t, []string{"car 1 entry 1s", "car 1 exit 2s"}, story(events))
	assert.Equal(t, 2000.0, events[0].Box.Right)
}

func TestEachObjectBeginsOnceAndIsSilentAfterItsExit(t *testing.T) {
	object := rapid.Custom(func(t *rapid.T) event.Detection {
		return seen(rapid.SampledFrom([]string{"car", "person"}).Draw(t, "class"), float64(rapid.IntRange(-100, 400).Draw(t, "left")),
			float64(rapid.IntRange(0, 200).Draw(t, "width")), rapid.Float64Range(0.4, 1).Draw(t, "confidence"))
	})
	rapid.Check(t, func(t *rapid.T) {
		last := map[string]event.Detection{}
		for _, d := range follow(20*time.Second, time.Second/2, func(float64) []event.Detection { return rapid.SliceOfN(object, 0, 3).Draw(t, "picture") }) {
			before, known := last[d.Object]
			require.Equal(t, !known, d.Kind == event.Entry || d.Kind == event.Parked)
			require.True(t, !known || before.Kind != event.Exit && before.Time < d.Time && before.Class == d.Class, "%+v after %+v", d, before)
			require.Positive(t, area(d.Box))
			last[d.Object] = d
		}
	})
}

func TestAStillSceneIsLookedAtOnlyToSettleAndToRestate(t *testing.T) {
	var tracker Tracker
	var ids IDs
	var looks []int
	for second := range 620 {
		if at := epoch.Add(time.Duration(second) * time.Second); second == 0 || tracker.Curious(at) {
			tracker.Update(at, []event.Detection{seen("car", 0, 200, 0.9)}, 0.6, &ids)
			looks = append(looks, second)
		}
	}
	assert.Equal(t, []int{0, 1, 2, 300, 600}, looks)
}
