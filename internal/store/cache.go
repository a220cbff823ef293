package store

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/singleflight"
)

// Cache keeps values that are made from the configuration, until any of it changes.
// Its values are shared, so nobody may alter them.
type Cache[K comparable, V any] struct {
	load    func(Reader, K) (*V, error)
	current atomic.Pointer[generation]
}

type generation struct {
	version int64
	values  sync.Map
	loads   singleflight.Group
}

// NewCache makes a cache. A nil value is never kept, so made-up keys take no memory.
func NewCache[K comparable, V any](load func(Reader, K) (*V, error)) *Cache[K, V] {
	c := &Cache[K, V]{load: load}
	c.current.Store(&generation{})
	return c
}

// Get gives the value for key as of the reader's version, or newer.
func (c *Cache[K, V]) Get(r Reader, key K) (*V, error) {
	if r.tx != nil && r.tx.memo != nil {
		return c.uncommitted(r, key)
	}
	gen := c.current.Load()
	for gen.version < r.version {
		c.current.CompareAndSwap(gen, &generation{version: r.version})
		gen = c.current.Load()
	}
	if value, ok := gen.values.Load(key); ok {
		return value.(*V), nil
	}
	// The writer does not wait for a reader, who may be waiting for a connection.
	if r.tx != nil {
		return c.fill(r, gen, key)
	}
	// After a change, all the requests in flight miss at once. One loads for them all, even if its own client hangs up.
	value, err, _ := gen.loads.Do(fmt.Sprint(key), func() (any, error) {
		var cancel context.CancelFunc
		r.ctx, cancel = context.WithTimeout(context.WithoutCancel(r.ctx), txTimeout)
		defer cancel()
		return c.fill(r, gen, key)
	})
	return value.(*V), err
}

func (c *Cache[K, V]) fill(r Reader, gen *generation, key K) (*V, error) {
	if value, ok := gen.values.Load(key); ok {
		return value.(*V), nil
	}
	value, err := c.load(r, key)
	if value != nil && err == nil {
		gen.values.Store(key, value)
	}
	return value, err
}

func (c *Cache[K, V]) uncommitted(r Reader, key K) (*V, error) {
	slot := [2]any{c, key}
	if value, ok := r.tx.memo[slot]; ok {
		return value.(*V), nil
	}
	value, err := c.load(r, key)
	if err == nil {
		r.tx.memo[slot] = value
	}
	return value, err
}
