package auth

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTokenInSteadyUseIsNeverWaitedForNorExpired(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const life = 10 * time.Minute
		var fetches atomic.Int64
		token := &Token{Fetch: func(context.Context) (string, time.Duration, error) {
			expiry := time.Now().Add(life)
			time.Sleep(5 * time.Second)
			if fetches.Add(1)%2 == 0 {
				return "", 0, errors.New("every second fetch fails")
			}
			return expiry.Format(time.RFC3339), life, nil
		}}
		_, err := token.Get(t.Context())
		require.NoError(t, err)
		for range 3600 {
			time.Sleep(time.Second)
			value, ready := token.Peek()
			require.True(t, ready)
			require.Greater(t, value, time.Now().Format(time.RFC3339))
		}
		require.Less(t, fetches.Load(), int64(30))

		time.Sleep(2 * life)
		_, ready := token.Peek()
		require.False(t, ready, "after a long rest")
	})
}

func jwt(claims string) string {
	return "e30." + base64.RawURLEncoding.EncodeToString([]byte(claims)) + ".signature"
}

func TestLifetimeIgnoresThisMachinesClockIfItCan(t *testing.T) {
	require.Equal(t, 599*time.Second, Lifetime(jwt(`{"iat": 1000, "exp": 1600}`)))
	require.InDelta(t, time.Hour, Lifetime(jwt(fmt.Sprintf(`{"exp": %d}`, time.Now().Unix()+3600))), float64(time.Minute))
	require.Equal(t, forever, Lifetime(""))
}

func FuzzLifetime(f *testing.F) {
	f.Add(`{"iat": -9223372036854775808, "exp": 9223372036854775807}`)
	f.Fuzz(func(t *testing.T, claims string) {
		require.GreaterOrEqual(t, Lifetime(jwt(claims)), time.Duration(0))
	})
}
