package deliver

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestATargetThatHangsKeepsFewWorkers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ls := lanes{to: map[string]*lane{}}
		var leaves []func()
		for range laneWidth {
			leave, _ := ls.enter(t.Context(), "stuck")
			leaves = append(leaves, leave)
		}
		began := time.Now()
		for i := range 1000 {
			leave, wait := ls.enter(t.Context(), "stuck")
			require.Nil(t, leave)
			require.Equal(t, patience+time.Duration(i+1)*returnEvery, wait)
		}
		leave, _ := ls.enter(t.Context(), "healthy")
		assert.Equal(t, patience, time.Since(began), "only the first waits")
		for _, leave := range append(leaves, leave) {
			leave()
		}
		assert.Empty(t, ls.to)
	})
}

func TestATargetThatAnswersTurnsNoReplyAway(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ls, sent := lanes{to: map[string]*lane{}}, make(chan bool)
		for range 10 * laneWidth {
			go func() {
				leave, _ := ls.enter(t.Context(), "busy")
				if leave != nil {
					<-time.After(patience * 4 / 5)
					leave()
				}
				sent <- leave != nil
			}()
		}
		for range 10 * laneWidth {
			assert.True(t, <-sent)
		}
	})
}
