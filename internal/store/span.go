package store

import (
	"cmp"
	"maps"
	"math"

	"gorm.io/gorm"

	"rouse/internal/core"
)

// spanStep rounds a span outward, so that few transactions have to widen it.
const spanStep = 256

// span bounds the ids of a table's rows that have a time in one hour. It stands in for an index on that time,
// which every insert would pay for, and holds whatever the clock does.
type span struct{ low, high core.ID }

type spanKey struct {
	table string
	hour  int64
}

type knownSpans map[spanKey]span

// noteTime says that a row can be listed under a time.
func noteTime[T any](tx *Tx, id core.ID, at core.Time) {
	key := spanKey{tableOf[T]().name, int64(at) / microsPerHour}
	known, ok := tx.spans[key]
	if !ok {
		known, ok = tx.store.spans[key]
	}
	if ok && known.low <= id && id <= known.high {
		return
	}
	wider := span{id / spanStep * spanStep, (id/spanStep + 1) * spanStep}
	if ok {
		wider = span{min(known.low, wider.low), max(known.high, wider.high)}
	}
	if tx.spans == nil {
		tx.spans = knownSpans{}
	}
	tx.spans[key] = wider
}

func (tx *Tx) flushSpans() error {
	for key, s := range tx.spans {
		err := tx.db().Exec(`INSERT INTO spans VALUES (?, ?, ?, ?) ON CONFLICT (noun, hour) DO UPDATE SET
			low = CASE WHEN excluded.low < spans.low THEN excluded.low ELSE spans.low END,
			high = CASE WHEN excluded.high > spans.high THEN excluded.high ELSE spans.high END`, key.table, key.hour, int64(s.low), int64(s.high)).Error
		if err != nil {
			return err
		}
		tx.AfterCommit(func() {
			maps.DeleteFunc(tx.store.spans, func(old spanKey, _ span) bool { return old.table == key.table })
			tx.store.spans[key] = s
		})
	}
	return nil
}

// everyID is the span that leaves nothing out.
var everyID = span{0, math.MaxInt64}

// spanOf bounds the ids of a noun's rows between two times, of which either may be 0.
func spanOf[T any](r Reader, from, to core.Time) (s span, err error) {
	if from == 0 && to == 0 {
		return everyID, nil
	}
	err = r.db().Raw("SELECT min(low), max(high) FROM spans WHERE noun = ? AND hour BETWEEN ? AND ?",
		tableOf[T]().name, int64(from)/microsPerHour, cmp.Or(int64(to), math.MaxInt64)/microsPerHour).Row().Scan(&s.low, &s.high)
	return s, err
}

// below cuts off what a page's cursor has passed. SQLite would seek by only one of two upper bounds.
func (s span) below(before core.ID) span {
	if before != 0 {
		s.high = min(s.high, before-1)
	}
	return s
}

func (s span) narrow(query *gorm.DB, column string) *gorm.DB {
	return where(query, []condition{{s.low != everyID.low, column + " >= ?", int64(s.low)}, {s.high != everyID.high, column + " <= ?", int64(s.high)}})
}
