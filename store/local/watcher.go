package local

import (
	"errors"
	"fmt"
	"os"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"
)

// watcher wakes the readers of a stream folder when any process changes it. It
// keys watches by inode, as the kernel does, so a stream that is deleted and
// made again is not mistaken for its predecessor.
type watcher struct {
	mutex   sync.Mutex
	fd      int
	events  *os.File
	watches map[int32]*watch
}

type watch struct {
	id      int32
	readers int
	changed chan struct{} // nil while nobody waits
}

func (w *watcher) add(folder string) (*watch, error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.events == nil {
		fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
		if err != nil {
			return nil, fmt.Errorf("cannot wait for data (is fs.inotify.max_user_instances reached?): %w", err)
		}
		w.fd, w.events, w.watches = fd, os.NewFile(uintptr(fd), "inotify"), map[int32]*watch{}
		go w.run(w.events)
	}
	id, err := unix.InotifyAddWatch(w.fd, folder, unix.IN_MODIFY|unix.IN_ATTRIB|unix.IN_MOVE_SELF)
	if errors.Is(err, unix.ENOSPC) {
		return nil, errors.New("cannot wait for data: fs.inotify.max_user_watches is reached")
	}
	if err != nil {
		return nil, err
	}
	entry := w.watches[int32(id)]
	if entry == nil {
		entry = &watch{id: int32(id)}
		w.watches[entry.id] = entry
	}
	entry.readers++
	return entry, nil
}

func (w *watcher) remove(entry *watch) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if entry.readers--; entry.readers == 0 && w.events != nil {
		delete(w.watches, entry.id)
		_, _ = unix.InotifyRmWatch(w.fd, uint32(entry.id)) // fails only if the folder is gone
	}
}

func (w *watcher) nextChange(entry *watch) <-chan struct{} {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if entry.changed == nil {
		entry.changed = make(chan struct{})
	}
	return entry.changed
}

func (w *watcher) run(events *os.File) {
	buffer := make([]byte, 16<<10)
	for {
		n, err := events.Read(buffer)
		if err != nil {
			return
		}
		w.mutex.Lock()
		for at := 0; at < n; {
			event := (*unix.InotifyEvent)(unsafe.Pointer(&buffer[at]))
			at += unix.SizeofInotifyEvent + int(event.Len)
			w.watches[event.Wd].wake()
			if event.Mask&unix.IN_Q_OVERFLOW != 0 {
				for _, entry := range w.watches {
					entry.wake()
				}
			}
		}
		w.mutex.Unlock()
	}
}

func (entry *watch) wake() {
	if entry != nil && entry.changed != nil {
		close(entry.changed)
		entry.changed = nil
	}
}

func (w *watcher) close() error {
	w.mutex.Lock()
	events := w.events
	w.events = nil
	w.mutex.Unlock()
	if events == nil {
		return nil
	}
	return events.Close()
}
