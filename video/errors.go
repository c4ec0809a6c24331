package video

import "errors"

var (
	// ErrNoVideo means that a recording, or the range asked for, has nothing to play.
	ErrNoVideo = errors.New("no video")
	// ErrUnsupported means that the payloads are in a format that cannot serve the purpose.
	ErrUnsupported = errors.New("unsupported format")
	// ErrTimeOrder refuses a frame that would make the index run backwards.
	ErrTimeOrder = errors.New("time runs backwards")
	// ErrMisaligned means that an offset is not the start of a frame.
	ErrMisaligned = errors.New("not the start of a frame")
	// ErrTornFrame accompanies store.ErrCorrupt when the data ends inside a frame.
	ErrTornFrame = errors.New("the data ends inside a frame")

	errClosed = errors.New("closed")
)
