package store

import (
	"context"
	"database/sql/driver"
	"fmt"
	"math/bits"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gorm.io/gorm/schema"

	"rouse/internal/core"
)

// maxChunk is the most rows in one INSERT. Chunks are powers of two, so that few statements are prepared.
const maxChunk = 128

// table is what GORM knows about a noun, with the INSERT statements made from that.
type table struct {
	name    string
	fields  []*schema.Field
	zeros   []string
	inserts sync.Map
}

var tables, schemas sync.Map

func tableOf[T any]() *table {
	key := reflect.TypeFor[T]()
	if known, ok := tables.Load(key); ok {
		return known.(*table)
	}
	parsed, err := schema.Parse(new(T), &schemas, schema.NamingStrategy{})
	if err != nil {
		panic(err)
	}
	t := &table{name: parsed.Table}
	for _, name := range parsed.DBNames {
		t.fields, t.zeros = append(t.fields, parsed.FieldsByDBName[name]), append(t.zeros, zeroOf(parsed.FieldsByDBName[name]))
	}
	known, _ := tables.LoadOrStore(key, t)
	return known.(*table)
}

// buffered lists the tables whose rows wait for the next query, parents before children.
var buffered = sync.OnceValue(func() []*table {
	return []*table{
		tableOf[core.Event](), tableOf[body](), tableOf[core.Decision](),
		tableOf[core.Session](), tableOf[core.Run](), tableOf[core.Step](), tableOf[core.Attachment](),
	}
})

func buffer[T any](tx *Tx, row *T) {
	t := tableOf[T]()
	tx.rows[t] = append(tx.rows[t], row)
}

func (tx *Tx) flush() {
	if len(tx.rows) == 0 {
		return
	}
	for _, t := range buffered() {
		if tx.err == nil {
			_, tx.err = tx.insert(t, tx.rows[t], "")
		}
	}
	clear(tx.rows)
}

// insert stores rows and counts those that went in. It does the work of GORM's Create without
// building each statement anew, which is most of what Create costs.
func (tx *Tx) insert(t *table, rows []any, onConflict string) (stored int, err error) {
	var args []any
	for len(rows) > 0 {
		n := min(maxChunk, 1<<(bits.Len(uint(len(rows)))-1))
		used := t.used(tx.ctx, rows[:n])
		args = slices.Grow(args[:0], n*bits.OnesCount64(used))
		for _, row := range rows[:n] {
			value := reflect.ValueOf(row).Elem()
			for i, field := range t.fields {
				if used&(1<<i) == 0 {
					continue
				}
				arg, err := tx.column(field, value)
				if err != nil {
					return stored, err
				}
				args = append(args, arg)
			}
		}
		result, err := tx.conn.Statement.ConnPool.ExecContext(tx.ctx, t.insertSQL(n, used, tx.store.postgres, onConflict), args...)
		if err != nil {
			return stored, fmt.Errorf("store %s: %w", t.name, err)
		}
		affected, err := result.RowsAffected()
		if err != nil {
			return stored, err
		}
		stored, rows = stored+int(affected), rows[n:]
	}
	return stored, nil
}

// allColumns is the set of every column, of which no table has more than 64.
const allColumns = ^uint64(0)

// used gives the set of columns that need a parameter. The others are zero in every row, as half of a
// new run's are, and are written into the statement: each parameter costs a call into C.
func (t *table) used(ctx context.Context, rows []any) (used uint64) {
	for i, field := range t.fields {
		if t.zeros[i] == "" || slices.ContainsFunc(rows, func(row any) bool { return !field.ReflectValueOf(ctx, reflect.ValueOf(row)).IsZero() }) {
			used |= 1 << i
		}
	}
	return used
}

// zeroOf spells a field's zero value in SQL, or gives "" if it is not that simple.
func zeroOf(field *schema.Field) string {
	switch kind := field.FieldType.Kind(); {
	case field.Serializer != nil:
		return ""
	case kind == reflect.Pointer || field.FieldType == reflect.TypeFor[core.ID]() || field.FieldType == reflect.TypeFor[core.Time]():
		return "NULL"
	default:
		return map[reflect.Kind]string{reflect.String: "''", reflect.Bool: "FALSE", reflect.Int: "0", reflect.Int64: "0", reflect.Float64: "0"}[kind]
	}
}

func (tx *Tx) column(field *schema.Field, row reflect.Value) (any, error) {
	if field.Serializer == nil {
		switch value := field.ReflectValueOf(tx.ctx, row); value.Kind() {
		case reflect.String:
			return core.CleanText(value.String()), nil
		case reflect.Int, reflect.Int64:
			if n := value.Int(); n != 0 {
				return n, nil
			}
		}
	}
	value, _ := field.ValueOf(tx.ctx, row)
	if valuer, ok := value.(driver.Valuer); ok {
		return valuer.Value()
	}
	return value, nil
}

func (t *table) insertSQL(rows int, used uint64, postgres bool, onConflict string) string {
	type shape struct {
		rows       int
		used       uint64
		postgres   bool
		onConflict string
	}
	key := shape{rows, used, postgres, onConflict}
	if known, ok := t.inserts.Load(key); ok {
		return known.(string)
	}
	columns, tuples := make([]string, len(t.fields)), make([]string, rows)
	parameters := 0
	for row := range tuples {
		for i := range columns {
			if used&(1<<i) == 0 {
				columns[i] = t.zeros[i]
			} else if parameters++; postgres {
				columns[i] = "$" + strconv.Itoa(parameters)
			} else {
				columns[i] = "?"
			}
		}
		tuples[row] = "(" + strings.Join(columns, ",") + ")"
	}
	for i, field := range t.fields {
		columns[i] = strconv.Quote(field.DBName)
	}
	text := fmt.Sprintf("INSERT INTO %s (%s) VALUES %s %s", t.name, strings.Join(columns, ","), strings.Join(tuples, ","), onConflict)
	t.inserts.Store(key, text)
	return text
}
