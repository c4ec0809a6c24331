package rtpread

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"sync"
)

const (
	// MaxMessageSize bounds an RTSP message, body included.
	MaxMessageSize = 128 << 10
	// MaxBytesPerTick bounds what one camera may take of a tick: about 800 Mbit/s.
	MaxBytesPerTick = 4 << 20

	bufferSize = 2 * MaxMessageSize
)

// ErrMessageTooLarge ends a connection whose RTSP message exceeds MaxMessageSize.
var ErrMessageTooLarge = errors.New("the camera sent an RTSP message of over 128 KiB")

// Cameras share read buffers, since each needs one only while it is being read.
var buffers = sync.Pool{New: func() any { return new([bufferSize]byte) }}

// Handler receives what an RTSP connection carries. It must not keep the bytes.
type Handler interface {
	// Packet receives an interleaved RTP or RTCP packet.
	Packet(channel int, data []byte)
	// Message is shown the bytes from some other place on. It returns the size of
	// the RTSP message that starts there, 0 if that is not whole yet, or a negative
	// number if none starts there.
	Message(data []byte) int
}

// Interleaved splits an RTSP connection into packets and messages (RFC 2326, 10.12).
type Interleaved struct {
	Source  io.Reader
	Handler Handler

	unfinished []byte
}

// ReadOnce handles what one read of the source gives, and returns its size.
func (r *Interleaved) ReadOnce() (int, error) {
	pooled := buffers.Get().(*[bufferSize]byte)
	defer buffers.Put(pooled)
	held := copy(pooled[:], r.unfinished)
	n, err := r.Source.Read(pooled[held:])
	if n == 0 {
		return 0, err
	}
	r.unfinished = append(r.unfinished[:0], r.split(pooled[:held+n])...)
	if len(r.unfinished) > MaxMessageSize {
		return n, ErrMessageTooLarge
	}
	return n, err
}

// Drain handles all that a polled source holds.
func (r *Interleaved) Drain() error {
	for total := 0; total < MaxBytesPerTick; {
		n, err := r.ReadOnce()
		if errors.Is(err, ErrDrained) {
			break
		}
		if err != nil {
			return err
		}
		total += n
	}
	return nil
}

// split returns the unfinished rest of data.
func (r *Interleaved) split(data []byte) []byte {
	const headerSize = 4
	for len(data) > headerSize {
		if data[0] == '$' {
			end := headerSize + int(binary.BigEndian.Uint16(data[2:]))
			if end > len(data) {
				break
			}
			r.Handler.Packet(int(data[1]), data[headerSize:end])
			data = data[end:]
			continue
		}
		size := r.Handler.Message(data)
		if size == 0 {
			break
		}
		if size < 0 {
			// Stray bytes: look for the next thing that could start a packet or a reply.
			if size = 1 + bytes.IndexAny(data[1:], "$R"); size == 0 {
				size = len(data)
			}
		}
		data = data[size:]
	}
	return data
}
