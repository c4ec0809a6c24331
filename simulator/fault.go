package simulator

import (
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

// minRepeat is the shortest period of a repeating fault.
const minRepeat = 10 * time.Millisecond

// fault is a switch that is on. Its predicates take nil for one that is off.
type fault struct {
	variants []string
	knobs    map[string]float64

	// It strikes at start, lasts for length, and if every is not 0, repeats.
	start         time.Time
	length, every time.Duration
}

// faults holds a camera's faults by ID.
type faults map[string]*fault

// parseFaults reads fault=ID[:variant...][,ID...] and the parameters ID.knob.
func parseFaults(query url.Values, firstContact time.Time) (faults, error) {
	all := faults{}
	for entry := range strings.FieldsFuncSeq(strings.Join(query["fault"], ","), func(r rune) bool { return r == ',' || r == ' ' }) {
		if err := all.add(strings.Split(entry, ":")); err != nil {
			return nil, err
		}
	}
	for name := range query {
		id, knobName, dotted := strings.Cut(name, ".")
		spec, isFault := catalogue[id]
		switch {
		case !dotted || !isFault:
		case all[id] == nil:
			return nil, fmt.Errorf("%q is set, but fault %s is not on", name, id)
		case !slices.ContainsFunc(spec.knobs, func(k knob) bool { return k.name == knobName }):
			return nil, fmt.Errorf("fault %s has no parameter %q", id, knobName)
		}
	}
	for id, f := range all {
		if err := f.tune(id, query, firstContact); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (all faults) add(words []string) error {
	id, variants := words[0], words[1:]
	spec, known := catalogue[id]
	if !known {
		return fmt.Errorf("unknown fault %q; there are %s", id, strings.Join(slices.Sorted(maps.Keys(catalogue)), ", "))
	}
	if len(variants) == 0 {
		variants = spec.variants[:1]
	}
	if all[id] == nil {
		all[id] = &fault{knobs: map[string]float64{}}
	}
	for _, variant := range variants {
		if !slices.Contains(spec.variants, variant) {
			return fmt.Errorf("fault %s has no variant %q; there are %s", id, variant, strings.Join(spec.variants, ", "))
		}
		if !all[id].is(variant) {
			all[id].variants = append(all[id].variants, variant)
		}
	}
	return nil
}

// tune reads each knob from ID.knob, or else from the bare name, which all faults share.
func (f *fault) tune(id string, query url.Values, firstContact time.Time) error {
	for _, k := range catalogue[id].knobs {
		f.knobs[k.name] = k.usual
		for _, name := range []string{k.name, id + "." + k.name} {
			// A bare fps is the camera's own rate.
			if !query.Has(name) || name == "fps" {
				continue
			}
			value, err := k.parse(strings.TrimSpace(query.Get(name)))
			if err != nil {
				return fmt.Errorf("%s %w", name, err)
			}
			f.knobs[k.name] = value
		}
	}
	f.start, f.length, f.every = firstContact.Add(f.duration("after")), f.duration("for"), f.duration("every")
	if f.every != 0 && (f.every < minRepeat || f.every <= f.length) {
		return fmt.Errorf("fault %s: every must be at least %v, and longer than for", id, minRepeat)
	}
	return nil
}

func (k knob) parse(text string) (float64, error) {
	if k.isDuration {
		d, err := time.ParseDuration(text)
		if err != nil || float64(d) < k.least || float64(d) > k.most {
			return 0, fmt.Errorf("must be a duration from %v to %v, not %q", time.Duration(k.least), time.Duration(k.most), text)
		}
		return float64(d), nil
	}
	value, err := strconv.ParseFloat(text, 64)
	if err != nil || math.IsNaN(value) || value < k.least || value > k.most {
		return 0, fmt.Errorf("must be a number from %.0f to %.0f, not %q", k.least, k.most, text)
	}
	return value, nil
}

// clockSpeed is how fast the clock of the "video" or "audio" track runs against true time.
func (all faults) clockSpeed(medium string) float64 {
	if f := all[clockDrift]; f.is("all") || f.is(medium) {
		return 1 + f.knob("ppm")/1e6
	}
	return 1
}

func (f *fault) is(variant string) bool { return f != nil && slices.Contains(f.variants, variant) }

func (f *fault) knob(name string) float64 { return f.knobs[name] }

func (f *fault) duration(name string) time.Duration { return time.Duration(f.knobs[name]) }

// strikes counts how often the fault has struck by a time.
func (f *fault) strikes(at time.Time) int64 {
	switch {
	case f == nil || at.Before(f.start):
		return 0
	case f.every == 0:
		return 1
	}
	return 1 + int64(at.Sub(f.start)/f.every)
}

// nextStrike is the first strike after a time, if there is one.
func (f *fault) nextStrike(at time.Time) (time.Time, bool) {
	if f == nil {
		return time.Time{}, false
	}
	next := f.start.Add(time.Duration(f.strikes(at)) * f.every)
	return next, next.After(at)
}

// end is when the latest strike by a time wears off.
func (f *fault) end(at time.Time) time.Time {
	return f.start.Add(time.Duration(f.strikes(at)-1)*f.every + f.length)
}

func (f *fault) active(at time.Time) bool { return f.strikes(at) > 0 && at.Before(f.end(at)) }

// stretch tells when something planned for a time happens, if things take factor times as long while
// the fault is active.
func (f *fault) stretch(planned time.Time, factor float64) time.Time {
	rest := float64(planned.Sub(f.start))
	if rest <= 0 {
		return planned
	}
	slowPart, cycles := float64(f.length)/factor, 0.0
	if f.every > 0 {
		cycle := float64(f.every-f.length) + slowPart
		cycles = math.Floor(rest / cycle)
		rest -= cycles * cycle
	}
	return f.start.Add(time.Duration(cycles*float64(f.every) + min(rest, slowPart)*factor + max(0, rest-slowPart)))
}
