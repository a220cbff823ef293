package store

import (
	"context"
	"slices"

	"gorm.io/gorm"

	"rouse/internal/core"
)

// Reader runs queries, on the read pool or inside a transaction.
type Reader struct {
	store   *Store
	ctx     context.Context
	tx      *Tx
	version int64
}

// Read gives a reader of what is committed.
func (s *Store) Read(ctx context.Context) Reader {
	return Reader{store: s, ctx: ctx, version: s.version.Load()}
}

// Reads counts the queries that were made outside transactions.
func (s *Store) Reads() int64 { return s.queries.Load() }

// Version is the version of the configuration that this reader is sure to see.
func (r Reader) Version() int64 { return r.version }

func (s *Store) keyed(ctx context.Context) context.Context {
	return context.WithValue(ctx, keyringKey{}, s.keys)
}

func (r Reader) db() *gorm.DB {
	if r.tx == nil {
		r.store.queries.Add(1)
		return r.store.reads.WithContext(r.store.keyed(r.ctx))
	}
	r.tx.flush()
	if r.tx.err == nil {
		return r.tx.conn
	}
	failed := r.tx.conn.Session(&gorm.Session{})
	failed.Error = r.tx.err
	return failed
}

func find[T any](query *gorm.DB) ([]*T, error) {
	rows := []*T{}
	err := query.Find(&rows).Error
	return rows, err
}

func first[T any](query *gorm.DB) (*T, error) {
	rows, err := find[T](query.Limit(1))
	if len(rows) == 0 {
		return nil, err
	}
	return rows[0], err
}

// Get gives the row with this id, or nil.
func Get[T any](r Reader, id core.ID) (*T, error) { return first[T](r.db().Where("id = ?", id)) }

// All gives every row of a noun, oldest first.
func All[T any](r Reader) ([]*T, error) { return find[T](r.db().Order("id")) }

// maxListed keeps an IN list within what both databases take.
const maxListed = 10_000

// among makes a query for the rows whose column is one of some ids.
func (r Reader) among(column, order string) func([]core.ID) *gorm.DB {
	return func(some []core.ID) *gorm.DB { return r.db().Where(column+" IN ?", some).Order(order) }
}

// grouped gives the rows that query finds for ids, under the key of each.
func grouped[T any](ids []core.ID, key func(*T) core.ID, query func([]core.ID) *gorm.DB) (map[core.ID][]*T, error) {
	groups := make(map[core.ID][]*T, len(ids))
	for some := range slices.Chunk(ids, maxListed) {
		rows, err := find[T](query(some))
		if err != nil {
			return nil, err
		}
		for _, row := range rows {
			groups[key(row)] = append(groups[key(row)], row)
		}
	}
	return groups, nil
}

// Window selects a page of a list that runs newest first.
type Window struct {
	Limit int
	// Before is the id that the page starts below, or 0 for the newest.
	Before core.ID
}

// Page is a part of a list.
type Page[T any] struct {
	Items []*T
	// Cursor is the next page's Window.Before, or 0 on the last page.
	Cursor core.ID
	count  func() *gorm.DB
}

// Total counts the whole list.
func (p *Page[T]) Total() (int, error) {
	var total int64
	err := p.count().Count(&total).Error
	return int(total), err
}

// page cuts a window from the ids that list selects in column, and loads their rows.
func page[T any](r Reader, window Window, column string, within span, list func() *gorm.DB) (*Page[T], error) {
	query := within.below(window.Before).narrow(list(), column).Order(column + " DESC").Limit(window.Limit + 1)
	var ids []core.ID
	if err := query.Pluck(column, &ids).Error; err != nil {
		return nil, err
	}
	p := &Page[T]{count: func() *gorm.DB { return within.narrow(list(), column) }}
	if len(ids) > window.Limit {
		ids, p.Cursor = ids[:window.Limit], ids[window.Limit-1]
	}
	var err error
	p.Items, err = find[T](r.db().Where("id IN ?", ids).Order("id DESC"))
	return p, err
}

// Newest gives a noun's highest id, or 0.
func Newest[T any](r Reader) (id core.ID, err error) {
	err = r.db().Model(new(T)).Select("max(id)").Row().Scan(&id)
	return id, err
}

// Context is the context that the reader was made with.
func (r Reader) Context() context.Context { return r.ctx }

// condition is a part of a WHERE clause that a filter may want.
type condition struct {
	wanted bool
	text   string
	value  any
}

func where(query *gorm.DB, conditions []condition) *gorm.DB {
	for _, c := range conditions {
		if c.wanted {
			query = query.Where(c.text, c.value)
		}
	}
	return query
}
