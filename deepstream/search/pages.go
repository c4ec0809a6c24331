package search

import (
	"encoding/binary"
	"errors"
	"slices"

	"go.etcd.io/bbolt"
)

// The buckets of an index file.
var (
	// These three have a bucket for each sensor, which maps a minute to a part of its page.
	outlinesBucket, summariesBucket, rowsBucket = []byte("outlines"), []byte("summaries"), []byte("rows")
	// arrivalsBucket has the key | offset | minute | sensor | for the first event of each
	// page, and | offset | alone for each event that was skipped. Truncation goes by it.
	arrivalsBucket = []byte("arrivals")
	progressBucket = []byte("progress")
)

// pageID is a sensor and the number of a minute.
type pageID struct {
	sensor string
	minute int64
}

// pages is an index file during a transaction.
type pages struct{ *bbolt.Tx }

func numberKey(number int64) []byte { return binary.BigEndian.AppendUint64(nil, uint64(number)) }
func keyNumber(key []byte) int64    { return int64(binary.BigEndian.Uint64(key)) }

// sensorKey has a prefix, as a sensor's id may be empty and a key may not.
func sensorKey(sensor string) []byte { return []byte("=" + sensor) }

func (p pages) clear() error {
	for _, name := range [][]byte{outlinesBucket, summariesBucket, rowsBucket, arrivalsBucket, progressBucket} {
		if p.Bucket(name) != nil {
			if err := p.DeleteBucket(name); err != nil {
				return err
			}
		}
		if _, err := p.CreateBucket(name); err != nil {
			return err
		}
	}
	return nil
}

func (p pages) sensors() (sensors []string) {
	cursor := p.Bucket(summariesBucket).Cursor()
	for key, _ := cursor.First(); key != nil; key, _ = cursor.Next() {
		sensors = append(sensors, string(key[1:]))
	}
	return sensors
}

// of gives nil for a sensor that has no page.
func (p pages) of(sensor string) (outlines, summaries, rows *bbolt.Bucket) {
	key := sensorKey(sensor)
	return p.Bucket(outlinesBucket).Bucket(key), p.Bucket(summariesBucket).Bucket(key), p.Bucket(rowsBucket).Bucket(key)
}

func (p pages) read(id pageID) []entry {
	_, summaries, rows := p.of(id.sensor)
	if summaries == nil {
		return nil
	}
	return decodePage(summaries.Get(numberKey(id.minute)), rows.Get(numberKey(id.minute)))
}

// write replaces a page, or deletes it if there are no entries.
func (p pages) write(id pageID, entries []entry) error {
	summary, rows := encodePage(entries)
	sketch, remove := bytesOf([]outline{outlineOf(readSummary(summary))}), len(entries) == 0
	return errors.Join(p.put(outlinesBucket, id, sketch, remove), p.put(summariesBucket, id, summary, remove), p.put(rowsBucket, id, rows, remove))
}

func (p pages) put(part []byte, id pageID, value []byte, remove bool) error {
	bucket, err := p.Bucket(part).CreateBucketIfNotExists(sensorKey(id.sensor))
	if err != nil {
		return err
	}
	if bucket.FillPercent = 0.95; !remove { // minutes mostly come in order
		return bucket.Put(numberKey(id.minute), value)
	}
	if err := bucket.Delete(numberKey(id.minute)); err != nil {
		return err
	}
	if first, _ := bucket.Cursor().First(); first == nil {
		return p.Bucket(part).DeleteBucket(sensorKey(id.sensor))
	}
	return nil
}

func arrivalKey(id pageID, entries []entry) []byte {
	first := entries[0].offset
	for i := range entries {
		first = min(first, entries[i].offset)
	}
	return slices.Concat(numberKey(first), numberKey(id.minute), []byte(id.sensor))
}

// dropBefore takes out the events below an offset, or as many as suit one transaction.
func (p pages) dropBefore(head int64) (skipped int, done bool, err error) {
	const pageCost = 64
	arrivals := p.Bucket(arrivalsBucket)
	var keys [][]byte
	cursor := arrivals.Cursor()
	for key, _ := cursor.First(); key != nil && keyNumber(key) < head && len(keys) < batchRows; key, _ = cursor.Next() {
		keys = append(keys, slices.Clone(key))
	}
	for i, work := 0, 0; i < len(keys) && work < 8*batchRows && err == nil; i++ {
		if err = arrivals.Delete(keys[i]); len(keys[i]) == 8 {
			skipped++
			continue
		}
		id := pageID{string(keys[i][16:]), keyNumber(keys[i][8:])}
		entries := p.read(id)
		work += len(entries) + pageCost
		if entries = slices.DeleteFunc(entries, func(e entry) bool { return e.offset < head }); len(entries) > 0 {
			err = errors.Join(err, arrivals.Put(arrivalKey(id, entries), nil))
		}
		err = errors.Join(err, p.write(id, entries))
	}
	return skipped, len(keys) == 0, err
}
