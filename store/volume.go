package store

// Volume is a store that lives on one local disk.
type Volume interface {
	// Space returns the disk's free and total bytes.
	Space() (free, total int64, err error)
}
