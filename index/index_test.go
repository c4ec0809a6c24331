package index

import (
	"bytes"
	"context"
	"encoding/hex"
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"reel/store"
)

func TestTimeFollowsLeapSeconds(t *testing.T) {
	for text, want := range map[string]Time{
		"2024-01-01T00:00:00Z":        1704067237_000000000,
		"2024-01-01T01:00:00.5+01:00": 1704067237_500000000,
		"2001-02-03T04:00:00Z":        981172832_000000000,
		"2016-12-31T23:59:59Z":        1483228835_000000000,
		"2017-01-01T00:00:00Z":        1483228837_000000000,
		"1970-01-01T00:00:00Z":        10_000000000,
		"1900-01-01T00:00:00Z":        0,
		"9999-01-01T00:00:00Z":        MaxTime,
	} {
		got, err := ParseTime(text)
		require.NoError(t, err)
		require.Equal(t, want, got, text)
	}
	require.Equal(t, "2016-12-31T23:59:59.999999999Z", Time(1483228836_500000000).String(), "inside the leap second")
	_, err := ParseTime("2024-01-01 08:00")
	require.ErrorContains(t, err, "RFC 3339")
}

func TestKnownLeapsMatchTheSystemList(t *testing.T) {
	list, err := os.ReadFile(systemLeapFile)
	require.NoError(t, err, "tzdata is missing: run make test")
	known := knownLeaps()
	require.Equal(t, known, leapTable{{offset: 10}}.extendedBy(string(list))[:len(known)])
}

func TestFutureLeapsAreLearned(t *testing.T) {
	table := knownLeaps().extendedBy("# comment\r\n4102444800\t38\t# 1 Jan 2030\r\n4133980800 99\n")
	require.EqualValues(t, 37, table.offsetAtUnix(1893455999))
	require.EqualValues(t, 38, table.offsetAtUnix(1893456000))
	require.EqualValues(t, 38, table.offsetAtUnix(2000000000), "an absurd step is ignored")
}

func TestTimeRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		nearLeap := rapid.SampledFrom(knownLeaps()[1:]).Draw(t, "leap").unix + rapid.Int64Range(-40, 40).Draw(t, "delta")
		seconds := rapid.OneOf(rapid.Just(nearLeap), rapid.Int64Range(0, 18e9)).Draw(t, "seconds")
		utc := time.Unix(seconds, rapid.Int64Range(0, 1e9-1).Draw(t, "nanos")).UTC()
		tai := FromUTC(utc)
		require.Equal(t, utc, tai.UTC())
		require.False(t, tai.Add(time.Second).UTC().Before(utc))
		ticks := tai.Ticks(90000)
		require.Equal(t, ticks, FromTicks(ticks, 90000).Ticks(90000))
		next := tai.NextTick(90000)
		require.True(t, FromTicks(next-1, 90000) < tai && tai <= FromTicks(next, 90000))
	})
}

func TestRecordBytes(t *testing.T) {
	record := Record{Flags: RandomAccess | Discontinuity, Time: 1704067237000000000, Offset: 46}
	require.Equal(t, "0000000617a6101f9ec43200000000000000002e", hex.EncodeToString(record.Append(nil)))
	for _, bad := range []Record{{Flags: Indexed, Time: 1}, {Flags: 8, Time: 1}, {}, {Time: 1, Offset: -1}} {
		_, err := ParseRecord(bad.Append(nil))
		require.ErrorIs(t, err, store.ErrCorrupt)
	}
}

type memoryReader struct {
	store.Reader
	content []byte
	reads   int
}

func (m *memoryReader) ReadAt(_ context.Context, p []byte, offset int64) (int, error) {
	m.reads++
	return copy(p, m.content[offset:]), nil
}

func TestSearchAgreesWithAScan(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ctx := t.Context()
		count := rapid.IntRange(0, 3000).Draw(t, "count")
		head := rapid.IntRange(0, count).Draw(t, "head")
		damaged := rapid.SliceOfN(rapid.IntRange(0, count), 0, 20).Draw(t, "damaged")
		reader := &memoryReader{}
		var sound []Entry
		for n := range count {
			record := Record{Time: Time(10 + n/2*3), Offset: int64(n)}
			if slices.Contains(damaged, n) {
				record = Record{}
			} else if n >= head {
				sound = append(sound, Entry{record, int64(n)})
			}
			reader.content = record.Append(reader.content)
		}
		list := NewRecords(reader, store.Info{Head: int64(head) * RecordSize, Tail: int64(count)*RecordSize + 7})
		goal := Time(rapid.IntRange(0, 2*count+20).Draw(t, "goal"))
		number, err := list.Search(ctx, func(e Entry) bool { return e.Time >= goal })
		require.NoError(t, err)
		require.LessOrEqual(t, reader.reads, 5)
		if len(sound) > 0 && rapid.Bool().Draw(t, "hinted") {
			hint := float64(rapid.OneOf(rapid.Just(int(goal)), rapid.IntRange(0, 2*count)).Draw(t, "hint"))
			number, err = list.SearchToward(ctx, func(e Entry) bool { return e.Time >= goal },
				Slope[Entry]{Past: func(e Entry) float64 { return float64(e.Time) - hint }, First: sound[0], Last: sound[len(sound)-1]})
			require.NoError(t, err)
		}

		var before, after []Entry
		for entry, err := range list.Before(ctx, number) {
			require.NoError(t, err)
			require.Less(t, entry.Time, goal)
			before = append(before, entry)
		}
		for entry, err := range list.From(ctx, number) {
			require.NoError(t, err)
			require.GreaterOrEqual(t, entry.Time, goal)
			after = append(after, entry)
		}
		slices.Reverse(before)
		require.True(t, slices.Equal(sound, append(before, after...)))
	})
}

func TestSearchingByTimeTakesFewReadsOfALongIndex(t *testing.T) {
	const count, searches = 1 << 20, 200
	random, reader := rand.New(rand.NewPCG(1, 2)), &memoryReader{}
	first, last := Entry{Record: Record{Time: 1e18}}, Entry{Record: Record{Time: 1e18}}
	for range count {
		reader.content = last.Append(reader.content)
		if last.Time += 2e9; random.IntN(250) == 0 {
			last.Time += Time(random.Int64N(600e9))
		}
	}
	list := NewRecords(reader, store.Info{Tail: count * RecordSize})
	for range searches {
		goal := first.Time + Time(random.Int64N(int64(last.Time-first.Time)))
		_, err := list.SearchToward(t.Context(), func(e Entry) bool { return e.Time >= goal },
			Slope[Entry]{Past: func(e Entry) float64 { return float64(e.Time) - float64(goal) }, First: first, Last: last})
		require.NoError(t, err)
	}
	require.Less(t, reader.reads, 4*searches, "bisecting takes 12 each")
}

func FuzzParseRecord(f *testing.F) {
	f.Add(Record{Flags: RandomAccess, Time: 1, Offset: 2}.Append(nil))
	f.Fuzz(func(t *testing.T, stored []byte) {
		if record, err := ParseRecord(stored); err == nil {
			require.True(t, bytes.HasPrefix(stored, record.Append(nil)))
		}
	})
}

func FuzzLeapList(f *testing.F) {
	f.Add("4102444800 38\n4133980800 37\n", int64(1893456000))
	f.Fuzz(func(t *testing.T, list string, unix int64) {
		table := knownLeaps().extendedBy(list)
		unix %= 1 << 35
		require.LessOrEqual(t, unix+table.offsetAtUnix(unix), unix+1+table.offsetAtUnix(unix+1))
	})
}

func TestSearchLooksPastDamageOfAnyLength(t *testing.T) {
	const count = 3000
	rapid.Check(t, func(t *rapid.T) {
		from := 100 * rapid.IntRange(0, count/100).Draw(t, "hundreds before the damage")
		length := rapid.SampledFrom([]int{count, 700, 205, 204, 203, 1}).Draw(t, "damaged")
		reader := &memoryReader{}
		var sound []Entry
		for n := range count {
			var record Record
			if n < from || n >= from+length {
				record.Time = Time(n + 1)
				sound = append(sound, Entry{record, int64(n)})
			}
			reader.content = record.Append(reader.content)
		}
		list := NewRecords(reader, store.Info{Tail: count * RecordSize})
		for goal := Time(1); goal <= count+1; goal += 100 {
			reached := func(e Entry) bool { return e.Time >= goal }
			number, err := list.Search(t.Context(), reached)
			require.NoError(t, err)
			require.Equal(t, slices.IndexFunc(sound, reached), slices.IndexFunc(sound, func(e Entry) bool { return e.Number >= number }), "goal %d", goal)
		}
	})
}
