package recorder

import (
	"time"

	"reel/index"
	"reel/recorder/picture"
)

// State is a recorder's condition in one word.
type State string

// Only Recording is healthy.
const (
	Connecting State = "connecting"
	Recording  State = "recording"
	// Stalled is a camera that is connected but gives no usable pictures.
	Stalled     State = "stalled"
	CameraError State = "camera-error"
	StoreError  State = "store-error"
	Stopped     State = "stopped"
)

// The losses that happen after a picture was received whole.
const (
	BufferOverflow picture.Loss = "buffer overflow"
	StoreFailure   picture.Loss = "store failure"
)

// Status is a recorder's health at one moment.
type Status struct {
	State State `json:"state"`
	// Reason explains any state but Recording, in plain words.
	Reason string    `json:"reason,omitempty"`
	Since  time.Time `json:"since"`
	// Warnings are what deserves attention although it does not stop the recording.
	Warnings []string `json:"warnings,omitempty"`

	// Stream is where the video goes.
	Stream string `json:"stream"`
	Codec  string `json:"codec,omitempty"`
	Width  int    `json:"width,omitempty"`
	Height int    `json:"height,omitempty"`
	// Audio says what is recorded, or why nothing is. It is empty if none was asked for.
	Audio         string `json:"audio,omitempty"`
	BitsPerSecond int64  `json:"bitsPerSecond"`
	// CameraClockOffset is how far the camera's clock is ahead of the host's, if it has told.
	CameraClockOffset *float64 `json:"cameraClockOffsetSeconds,omitempty"`

	// LastFrame is the time of the latest stored frame, and LastStored when it was stored.
	LastFrame  index.Time `json:"lastFrame,omitempty"`
	LastStored time.Time  `json:"lastStored,omitzero"`
	Frames     int64      `json:"frames"`
	Bytes      int64      `json:"bytes"`
	// Lost counts the frames that were not stored, by cause.
	Lost          map[picture.Loss]int64 `json:"lost,omitempty"`
	Connections   int64                  `json:"connections"`
	BufferedBytes int64                  `json:"bufferedBytes"`
}
