package pyenv

import (
	"bytes"
	"io"
	"testing"
)

func TestAPlayedProbeIsUnderstood(t *testing.T) {
	for ranCode, want := range map[bool]Outcome{true: Ran, false: Raised} {
		p := NewProbe("", "")
		out := bytes.NewBufferString("noise with no line end")
		if err := PlayProbe(p.Args, bytes.NewReader(p.Stdin), out, ranCode); err != nil {
			t.Fatal(err)
		}
		out.WriteString("more noise")
		if got := p.Reply(out.Bytes(), nil); got.Outcome != want {
			t.Errorf("got %+v, want %s", got, want)
		}
		if got := NewProbe("", "").Reply(out.Bytes(), nil); got.Outcome != Silent {
			t.Errorf("another probe took it for its own: %+v", got)
		}
	}
	if PlayProbe([]string{"agent.py"}, nil, io.Discard, true) == nil {
		t.Error("it answered what was no probe")
	}
}
