package store

import "context"

// PageRows is how many rows the paged changes of one transaction may touch, so that intake goes on between them.
const PageRows = 1000

// Pager makes a change to up to limit more rows, and counts them.
type Pager func(tx *Tx, limit int) (done int, err error)

// Paged makes as much of a change as this transaction has room for, and leaves the rest to FinishPaged.
// A later change with the same key replaces it. A crash forgets it.
func (tx *Tx) Paged(key any, page Pager) (more bool, err error) {
	if limit := PageRows - tx.paged; limit > 0 {
		done, err := page(tx, limit)
		if err != nil {
			return false, err
		}
		tx.paged += done
	}
	more = tx.paged >= PageRows
	if tx.pagers == nil {
		tx.pagers = map[any]bool{}
	}
	if tx.pagers[key] = more; more {
		tx.AfterCommit(func() { tx.store.pagers.Store(key, page) })
	} else {
		tx.AfterCommit(func() { tx.store.pagers.Delete(key) })
	}
	return more, nil
}

// unfinished yields the keys of the paged changes that have more to do, as this transaction stands.
func (tx *Tx) unfinished(yield func(key any) bool) {
	for key, more := range tx.pagers {
		if more && !yield(key) {
			return
		}
	}
	for key := range tx.store.pagers.Range {
		if _, touched := tx.pagers[key]; !touched && !yield(key) {
			return
		}
	}
}

// LeftPages reports whether the transaction may have left work to FinishPaged.
func (tx *Tx) LeftPages() bool { return tx.paged >= PageRows }

// FinishPaged returns once no paged change of this process is left unfinished.
func (s *Store) FinishPaged(ctx context.Context) error {
	for s.pagesLeft() {
		err := s.Write(ctx, func(tx *Tx) error {
			for key, page := range s.pagers.Range {
				if more, err := tx.Paged(key, page.(Pager)); more || err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) pagesLeft() bool {
	for range s.pagers.Range {
		return true
	}
	return false
}
