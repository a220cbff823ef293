package store

import (
	"context"
	"database/sql"
)

// maxPrepared is well above what steady work uses. Past it, the set starts afresh.
const maxPrepared = 512

// prepared keeps the writer's statements parsed. The SQLite driver's own cache leaves out every
// write while foreign keys are on, and parsing a batch's INSERT costs as much as running it.
// Only the writer's goroutine uses it.
type prepared struct {
	// statements holds nil for one that was seen once.
	statements map[string]*sql.Stmt
	wanted     []string
}

// catchUp prepares the statements that came a second time. It needs the write connection free.
func (p *prepared) catchUp(pool *sql.DB) {
	if len(p.statements) > maxPrepared {
		for _, statement := range p.statements {
			if statement != nil {
				_ = statement.Close()
			}
		}
		clear(p.statements)
	}
	for _, query := range p.wanted {
		if p.statements[query] == nil {
			// One that cannot be prepared goes on running as text, and fails there.
			p.statements[query], _ = pool.Prepare(query)
		}
	}
	p.wanted = p.wanted[:0]
}

// preparedTx is a transaction that uses the prepared statements.
type preparedTx struct {
	*sql.Tx
	*prepared
}

func (t preparedTx) statement(ctx context.Context, query string, args []any) *sql.Stmt {
	statement, seen := t.statements[query]
	switch {
	case statement != nil:
		return t.StmtContext(ctx, statement)
	case len(args) == 0:
	case seen:
		t.wanted = append(t.wanted, query)
	default:
		t.statements[query] = nil
	}
	return nil
}

func (t preparedTx) ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error) {
	if statement := t.statement(ctx, query, args); statement != nil {
		return statement.ExecContext(ctx, args...)
	}
	return t.Tx.ExecContext(ctx, query, args...)
}

func (t preparedTx) QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error) {
	if statement := t.statement(ctx, query, args); statement != nil {
		return statement.QueryContext(ctx, args...)
	}
	return t.Tx.QueryContext(ctx, query, args...)
}
