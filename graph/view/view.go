// Package view gives the nouns the shape that the schema has for them.
//
// The rows of one list share their loaders. The first field that needs related rows fetches them for
// the whole list, so a page costs a fixed number of queries, with no waiting for a batch to fill.
package view

import (
	"sync"

	"rouse/internal/core"
	"rouse/internal/manage"
	"rouse/internal/store"
)

// List makes the views of some rows, which then load related rows together.
type List[Row, View any] func(store.Reader, []*Row) []*View

// One gives the view of a row that an operation returned. A nil row gives nil.
func (list List[Row, View]) One(r store.Reader) func(*Row, error) (*View, error) {
	return func(row *Row, err error) (*View, error) {
		if row == nil || err != nil {
			return nil, err
		}
		return list(r, []*Row{row})[0], nil
	}
}

// Find gives the view of the row with this id, or nil.
func (list List[Row, View]) Find(r store.Reader, id string) (*View, error) {
	return list.One(r)(manage.Lookup[Row](r, id))
}

// Many gives the views of rows that an operation returned.
func (list List[Row, View]) Many(r store.Reader) func([]*Row, error) ([]*View, error) {
	return func(rows []*Row, err error) ([]*View, error) {
		if err != nil {
			return nil, err
		}
		return list(r, rows), nil
	}
}

func asTheyAre[Row any](_ store.Reader, rows []*Row) []*Row { return rows }

func lazily[V any](load func([]core.ID) (V, error), ids []core.ID) func() (V, error) {
	return sync.OnceValues(func() (V, error) { return load(ids) })
}

func each[From, To any](from []From, convert func(From) To) []To {
	to := make([]To, len(from))
	for i, item := range from {
		to[i] = convert(item)
	}
	return to
}

// Page is a part of a list.
type Page[View any] struct {
	Items  []*View
	Cursor core.ID
	total  func() (int, error)
}

// Total counts the whole list, only if it is asked for.
func (p *Page[View]) Total() (int, error) { return p.total() }

// Page gives the view of a page that an operation returned.
func (list List[Row, View]) Page(r store.Reader) func(*store.Page[Row], error) (*Page[View], error) {
	return func(page *store.Page[Row], err error) (*Page[View], error) {
		if err != nil {
			return nil, err
		}
		return &Page[View]{list(r, page.Items), page.Cursor, page.Total}, nil
	}
}
