package storetest

import (
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"rouse/internal/store"
)

// Contents gives the rows of every table, in a form that is the same on both databases.
func Contents(t testing.TB, place store.Options) map[string][]string {
	t.Helper()
	db, list := Connect(t, place), "SELECT name FROM sqlite_master WHERE type = 'table'"
	if place.URL != "" {
		list = "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"
	}
	contents := map[string][]string{}
	for _, table := range rowsOf(t, db, list) {
		name := table[0].String
		for _, row := range rowsOf(t, db, "SELECT * FROM "+strconv.Quote(name)) {
			contents[name] = append(contents[name], fmt.Sprint(row))
		}
		slices.Sort(contents[name])
	}
	return contents
}

func rowsOf(t testing.TB, db *sql.DB, query string) (all [][]sql.NullString) {
	rows, err := db.Query(query)
	require.NoError(t, err)
	defer rows.Close()
	columns, err := rows.Columns()
	require.NoError(t, err)
	for rows.Next() {
		row, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range row {
			targets[i] = &row[i]
		}
		require.NoError(t, rows.Scan(targets...))
		all = append(all, row)
	}
	require.NoError(t, rows.Err())
	return all
}
