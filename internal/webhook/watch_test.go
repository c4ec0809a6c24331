package webhook

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestOnlyLastingTroubleIsToldAndOnlyOnce(t *testing.T) {
	gate := Subject{"camera", "yard", "gate"}
	good, bad, starting := &Condition{Healthy: true}, &Condition{Reason: "no route"}, &Condition{Starting: true}
	monitor, start := Monitor{Delay: 10 * time.Second}, time.Now()
	for _, step := range []struct {
		second    int
		condition *Condition
		want      string
	}{
		{0, starting, ""}, {30, starting, ""}, {31, good, ""},
		{40, bad, ""}, {49, good, ""},
		{50, bad, ""}, {60, bad, "Reel: camera yard/gate failed: no route"}, {90, bad, ""}, {91, starting, ""},
		{92, good, "Reel: camera yard/gate recovered"}, {93, good, ""},
		{100, starting, ""}, {170, starting, "Reel: camera yard/gate failed"}, {171, nil, "Reel: camera yard/gate stopped"},
		{180, bad, ""}, {181, nil, ""},
	} {
		conditions := map[Subject]Condition{}
		if step.condition != nil {
			conditions[gate] = *step.condition
		}
		told := ""
		for _, event := range monitor.Step(start.Add(time.Duration(step.second)*time.Second), conditions) {
			told += event.Text
		}
		assert.Equal(t, step.want, told, "second %d", step.second)
	}
}
