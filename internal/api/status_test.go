package api

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestDaysUntilFullAllowsForRetention(t *testing.T) {
	endless := growth{bytesPerDay: 10, room: math.Inf(1)}
	assert.Equal(t, new(10.0), daysUntilFull(100, []growth{endless}))
	assert.Equal(t, new(8.0), daysUntilFull(100, []growth{endless, {bytesPerDay: 10, room: 20}}))
	assert.Equal(t, new(5.0), daysUntilFull(100, []growth{endless, {bytesPerDay: 10, room: 70}}))
	assert.Equal(t, new(0.0), daysUntilFull(-1, nil))
	assert.Nil(t, daysUntilFull(100, []growth{{bytesPerDay: 1000, room: 99}}))
	assert.Nil(t, daysUntilFull(100, nil))
}
