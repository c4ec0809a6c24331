package playback

import (
	"io"
	"net/http"
	"sync"
	"time"
)

// A client that takes nothing for this long is dropped, which frees its buffers and any place among the exports.
const stallTime = time.Minute

var bulkBuffers = sync.Pool{New: func() any { return new([256 << 10]byte) }}

// bulkWriter gives each write a deadline. It also makes http.ServeContent write in
// large pieces, and keeps the error that that drops.
type bulkWriter struct {
	http.ResponseWriter
	control *http.ResponseController
	err     error
}

func newBulkWriter(w http.ResponseWriter) *bulkWriter {
	return &bulkWriter{ResponseWriter: w, control: http.NewResponseController(w)}
}

func (w *bulkWriter) Write(p []byte) (int, error) {
	_ = w.control.SetWriteDeadline(time.Now().Add(stallTime)) // a failure shows in the write
	return w.ResponseWriter.Write(p)
}

func (w *bulkWriter) ReadFrom(content io.Reader) (n int64, err error) {
	buffer := bulkBuffers.Get().(*[256 << 10]byte)
	defer bulkBuffers.Put(buffer)
	n, w.err = io.CopyBuffer(struct{ io.Writer }{w}, content, buffer[:])
	return n, w.err
}
