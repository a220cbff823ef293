package inflow_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"rouse/internal/inflow"
)

const (
	limit   = 1 << 20
	unknown = -1
)

func read(budget *inflow.Budget, body io.Reader, announced int) ([]byte, func(), error) {
	r := httptest.NewRequest(http.MethodPost, "/", body)
	r.ContentLength = int64(announced)
	return budget.Read(httptest.NewRecorder(), r, limit)
}

func text(size int) string { return strings.Repeat("0123456", size/7+1)[:size] }

// roomForOne holds one body of the largest size, so that any bytes that are not given back show.
func roomForOne() *inflow.Budget { return inflow.New(limit + 20<<10) }

func TestBodiesArriveWhole(t *testing.T) {
	budget := roomForOne()
	for _, size := range []int{0, 1, 32<<10 - 1, 32 << 10, 32<<10 + 1, 128 << 10, limit} {
		for _, announced := range []int{size, unknown} {
			for _, wrap := range []func(io.Reader) io.Reader{iotest.HalfReader, iotest.DataErrReader} {
				body, release, err := read(budget, wrap(strings.NewReader(text(size))), announced)
				require.NoError(t, err)
				assert.True(t, string(body) == text(size), "%d bytes, announced as %d", size, announced)
				release()
			}
		}
	}
}

func TestARefusalGivesItsMemoryBack(t *testing.T) {
	budget := roomForOne()
	for _, c := range []struct {
		body              io.Reader
		announced, status int
	}{
		{iotest.ErrReader(io.ErrClosedPipe), limit + 1, http.StatusRequestEntityTooLarge},
		{strings.NewReader(text(limit + 1)), unknown, http.StatusRequestEntityTooLarge},
		{io.MultiReader(strings.NewReader(text(100<<10)), iotest.ErrReader(io.ErrUnexpectedEOF)), limit, http.StatusBadRequest},
	} {
		_, _, err := read(budget, c.body, c.announced)
		var refusal *inflow.Refusal
		require.ErrorAs(t, err, &refusal)
		assert.Equal(t, c.status, refusal.Status)
		_, release, err := read(budget, strings.NewReader(text(limit)), limit)
		require.NoError(t, err)
		release()
	}
}

func TestAFullBudgetAsksForARetry(t *testing.T) {
	budget := roomForOne()
	_, release, err := read(budget, strings.NewReader(text(limit)), limit)
	require.NoError(t, err)
	_, small, err := read(budget, strings.NewReader("x"), 1)
	require.NoError(t, err, "large bodies cannot shut out a small one")
	small()
	for _, announced := range []int{limit, unknown} {
		body := strings.NewReader(text(limit))
		_, _, err = read(budget, body, announced)
		var refusal *inflow.Refusal
		require.ErrorAs(t, err, &refusal)
		w := httptest.NewRecorder()
		assert.Equal(t, http.StatusServiceUnavailable, refusal.SetHeaders(w))
		assert.NotEmpty(t, w.Header().Get("Retry-After"))
		assert.Equal(t, announced == limit, body.Len() == limit, "a body is refused unread if its size is known")
	}

	release()
	_, _, err = read(budget, strings.NewReader(text(limit)), limit)
	assert.NoError(t, err)
}

func TestAnnouncingALargeBodyHoldsLittle(t *testing.T) {
	budget := roomForOne()
	slow, sender := io.Pipe()
	failed := make(chan error)
	go func() {
		_, _, err := read(budget, slow, limit)
		failed <- err
	}()
	_, err := sender.Write([]byte("x"))
	require.NoError(t, err)
	_, _, err = read(budget, strings.NewReader(text(limit/2)), limit/2)
	assert.NoError(t, err)
	sender.CloseWithError(io.ErrUnexpectedEOF)
	assert.ErrorContains(t, <-failed, "did not arrive whole")
}
