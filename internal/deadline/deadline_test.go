package deadline

import (
	"errors"
	"io"
	"strings"
	"testing"
	"testing/synctest"
)

func TestAReadThatHangsIsGivenUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r, w := io.Pipe()
		go func() { _, _ = w.Write([]byte("so far")) }()
		bounded := Reader(t.Context(), r)
		got, err := io.ReadAll(bounded)
		if string(got) != "so far" || !errors.Is(err, ErrTimedOut) {
			t.Errorf("got %q, %v", got, err)
		}
		_ = bounded.Close()
	})
}

func TestAPanicBecomesAnError(t *testing.T) {
	_, err := Call(t.Context(), Limit, func() (int, error) { panic("boom") })
	if err == nil || !strings.Contains(err.Error(), "boom") {
		t.Errorf("got %v", err)
	}
}
