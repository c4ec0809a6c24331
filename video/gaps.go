package video

import (
	"context"

	"reel/index"
)

// Interval is a stretch of time, with End exclusive.
type Interval struct {
	Begin index.Time `json:"begin"`
	End   index.Time `json:"end"`
}

// Gaps lists the stretches without video that touch the interval, inside the view.
func (v *View) Gaps(ctx context.Context, within Interval) ([]Interval, error) {
	if v.Empty() {
		return nil, nil
	}
	start, err := v.AtOrBefore(ctx, within.Begin)
	if err != nil {
		return nil, err
	}
	var gaps []Interval
	for run, err := range v.Runs(ctx, start.Number) {
		if err != nil {
			return nil, err
		}
		if run.Gap() > 0 && run.Record > start.Number && run.PreviousEnd < within.End && run.Start > within.Begin {
			gaps = append(gaps, Interval{run.PreviousEnd, run.Start})
		}
		if run.Start >= within.End {
			break
		}
	}
	return gaps, nil
}
