// Package checkpoint is the logic of pravegatc and of a pravegasink's part in it.
//
// A checkpoint names a place in the input, and is saved only when every output
// holds all that precedes it durably. A restarted pipeline goes back to that
// place, and each output passes over what it turns out to hold already.
package checkpoint

import (
	"fmt"

	"github.com/fxamacker/cbor/v2"

	"reel/store"
)

const keyText = "pravegatc.PersistentState"

// Key is the table key of the State: keyText as CBOR.
var Key = append([]byte{0x78, byte(len(keyText))}, keyText...)

// State is a checkpoint. Other implementations know only its first two fields.
type State struct {
	// ResumeAt is a TAI time before which all has been processed.
	ResumeAt uint64 `cbor:"resume_at_pts"`
	// ResumeCount counts the starts since the checkpoint last moved.
	ResumeCount uint64 `cbor:"resume_count"`
	// Source is set while the outputs get the frames of one stream unchanged.
	Source *Source `cbor:"source,omitempty"`
	// Marks has the outputs' places, by stream.
	Marks map[string]Mark `cbor:"sinks,omitempty"`
}

// Source names a frame. Every output holds the frames before it.
type Source struct {
	Stream string `cbor:"stream"`
	Frame  int64  `cbor:"frame"`
}

// Mark is an output's place at a checkpoint.
type Mark struct {
	// Offset is where the output's frames that a restart produces again begin.
	Offset int64 `cbor:"offset"`
	// Copied is the offset in the source that Offset corresponds to, or zero.
	Copied int64 `cbor:"copied,omitempty"`
	// Initial says that the pipeline wrote nothing before Offset.
	Initial bool `cbor:"initial,omitempty"`
}

// Encode gives the table's value.
func (s State) Encode() ([]byte, error) { return cbor.Marshal(s) }

// Decode reads what Encode, or another implementation, wrote.
func Decode(value []byte) (State, error) {
	var state State
	var required struct {
		ResumeAt *uint64 `cbor:"resume_at_pts"`
	}
	err := cbor.Unmarshal(value, &state)
	if err == nil {
		err = cbor.Unmarshal(value, &required)
	}
	if err != nil {
		return State{}, fmt.Errorf("%w in the checkpoint: %w", store.ErrCorrupt, err)
	}
	valid := required.ResumeAt != nil && (state.Source == nil || state.Source.Frame >= 0)
	for _, mark := range state.Marks {
		valid = valid && mark.Offset >= 0
	}
	if !valid {
		return State{}, fmt.Errorf("%w in the checkpoint: it lacks resume_at_pts, or has a negative offset", store.ErrCorrupt)
	}
	return state, nil
}
